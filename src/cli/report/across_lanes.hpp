#pragma once

#include "cli/report/page.hpp"
#include "result/result.hpp"

// Tables that take in all of a case's lanes. Each adds nothing if the case has no such figures.
namespace tapibench::report {

/// The ways to one picture, fastest first.
void add_variants(Page& page, const result::Case& measured, bool rough);
/// As a sentence.
std::string describe(const result::Floor& floor);
/// Each lane's distance from what the device could do.
void add_floor(Page& page, const result::Case& measured);

}  // namespace tapibench::report
