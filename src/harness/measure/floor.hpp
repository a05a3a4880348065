#pragma once

#include "harness/lanes/make.hpp"
#include "harness/measure/timer.hpp"

namespace tapibench::measure {

/// Times the device's launch, copy and transfers, on buffers as large as the largest input.
result::Floor measure_floor(const lanes::Source& source, Clock& clock, Progress& progress);

}  // namespace tapibench::measure
