#pragma once

#include "harness/measure/protocol.hpp"
#include "harness/measure/timer.hpp"

namespace tapibench::measure {

/// Times two fixed loads that use no OpenCV, which tell how fast the machine itself is just now.
/// Results are compared across releases by these times, so the loads must never change.
void calibrate(Clock& clock, Report& report);

}  // namespace tapibench::measure
