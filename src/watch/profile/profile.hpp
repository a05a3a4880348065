#pragma once

#include "result/profile.hpp"
#include "watch/log/frames.hpp"
#include "watch/observe/totals.hpp"

namespace tapibench::watch {

/// Reads a log whose frames have been learnt. `totals` are those of its OpenCL calls.
result::Profile make_profile(Log& log, Frames& frames, const observe::Totals& totals);
/// The codes that a profile's findings can have.
const Names& profile_codes();

}  // namespace tapibench::watch
