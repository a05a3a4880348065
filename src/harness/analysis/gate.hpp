#pragma once

#include "result/result.hpp"

namespace tapibench::analysis {

/// One reason why a run fails its gate.
struct Breach {
  std::string lane;
  std::optional<std::string> stage;
  std::string message;
};

/// Nothing if there is no deadline, or the lane was not timed.
std::optional<bool> meets_deadline(const result::Settings& settings, const result::Lane& lane);
/// What `--fail-on` may list, beside "none".
const Names& gate_names();
/// What a case does that the run's settings forbid.
std::vector<Breach> breaches(const result::Settings& settings, const result::Case& measured);

}  // namespace tapibench::analysis
