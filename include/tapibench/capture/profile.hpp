#pragma once

#include "tapibench/capture/frames.hpp"
#include "tapibench/observe/totals.hpp"
#include "tapibench/result/profile.hpp"

namespace tapibench::capture {

/// Reads a log whose frames have been learnt. `totals` are those of its OpenCL calls.
result::Profile make_profile(Log& log, Frames& frames, const observe::Totals& totals);
/// The codes that a profile's findings can have.
const Names& profile_codes();

}  // namespace tapibench::capture
