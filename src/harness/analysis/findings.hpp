#pragma once

#include "result/result.hpp"

namespace tapibench::analysis {

/// What explains a case's figures, most important first: wrong answers, then by cost.
/// It is a pure function of the result; `measured` need not be among its cases yet.
std::vector<result::Finding> find(const result::Result& run, const result::Case& measured);
/// The three or fewer of a case's findings that matter most, in that order.
std::vector<const result::Finding*> leading_findings(const result::Case& measured);

/// "the kernel x failed with CL_OUT_OF_RESOURCES".
std::string describe(const result::Failure& failure, const std::optional<device::Info>& device);

std::string code_of(const result::Failure& failure);
std::map<std::string, Plain> evidence_of(const result::Failure& failure,
                                         const std::optional<device::Info>& device);

/// A cost below this share of a frame is not worth a user's attention.
constexpr double kMaterialShare = 0.05;
/// A desktop GPU's driver takes a third of this.
constexpr double kSlowStartupMs = 1000;
std::string describe_slow_startup(double ms);

}  // namespace tapibench::analysis
