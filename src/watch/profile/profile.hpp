#pragma once

#include "pipeline/spec/node.hpp"
#include "result/profile.hpp"
#include "watch/log/frames.hpp"
#include "watch/observe/totals.hpp"

namespace tapibench::watch {

/// Runs a pipeline of one stage on the program's device. If that falls back, it gives the changes with which
/// it does not.
using FallbackTrial = std::function<std::optional<result::Nearby>(const spec::Node& pipeline)>;

/// Reads a log whose frames have been learnt. `totals` are those of its OpenCL calls.
result::Profile make_profile(Log& log, Frames& frames, const observe::Totals& totals,
                             const FallbackTrial& try_fallback);
/// The codes that a profile's findings can have.
const Names& profile_codes();

}  // namespace tapibench::watch
