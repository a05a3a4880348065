#pragma once

#include "cli/report/page.hpp"
#include "result/acceleration.hpp"

namespace tapibench::report {

/// The gain for a frame, each line that was timed or swapped, and why the others were left.
void add_acceleration(Page& page, const result::Acceleration& outcome);

}  // namespace tapibench::report
