#pragma once

#include <string>

#include "result/machine.hpp"

/// These load a driver, which may crash or hang, so only workers call them.
namespace tapibench::device {

/// OpenCL's devices, and then CUDA's if those are wanted. `runtime` is the user's OPENCV_OPENCL_RUNTIME, if
/// any; it helps to say why there is no device.
Survey survey(const std::string& runtime, bool with_cuda);
/// What this process has loaded, once `survey` has found these devices.
Loaded describe_loaded(const Survey& found);

/// Until `bind`, no call on Mat opens a device of OpenCV's own choosing.
void keep_closed();
/// Makes the runtime use exactly this device, and on OpenCL UMat too; or throws.
void bind(int index, const std::string& name, std::optional<int> cuda_index = {});

/// The bound device, without its index.
Info describe_bound();
/// Whether its profiling clock gives a long kernel the time that the host's clock does.
bool has_true_clock();
/// After a kernel's fault, CUDA refuses all further work in the process.
bool is_lost();

}  // namespace tapibench::device
