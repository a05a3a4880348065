#pragma once

#include "result/findings.hpp"

namespace tapibench::analysis {

/// What explains a case's figures, most important first: wrong answers, then by cost.
/// It is a pure function of the result; `measured` need not be among its cases yet.
std::vector<result::Finding> find(const result::Result& run, const result::Case& measured);
/// The three or fewer of a case's findings that matter most, in that order.
std::vector<const result::Finding*> leading_findings(const result::Case& measured);

}  // namespace tapibench::analysis
