#pragma once

#include "harness/measure/protocol.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::measure {

/// What the tap is to OpenCL, for the runtime's calls of CUDA's driver. Null unless this worker is to watch
/// them.
const tap::Control* cuda_watch();

/// Opens the job's device, and has that watched.
void bind_device(const Job& job);

}  // namespace tapibench::measure
