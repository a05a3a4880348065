#pragma once

#include "cli/report/formats.hpp"
#include "cli/report/page.hpp"

namespace tapibench::report {

/// For each result, "Linux" or "Windows"; or nothing, if all are of one.
Names systems_of(const Results& runs);
/// For each result, what tells its board from others: its label and device, and if need be its host's CPU and
/// system.
Names boards_of(const Results& runs);

void add_side_by_side(Page& page, const Results& runs);
void add_comparison(Page& page, const analysis::Comparison& comparison);
/// "4.61 ms", or "unknown".
std::string ms_or_unknown(const std::optional<double>& ms);
std::string to_csv(const Results& runs);
std::string to_junit(const Results& runs);
std::string to_junit(const analysis::Comparison& comparison);
std::string to_gbench(const Results& runs, bool summary);
std::string to_json(const analysis::Comparison& comparison);

}  // namespace tapibench::report
