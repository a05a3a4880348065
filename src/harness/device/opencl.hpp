#pragma once

#include <string>

#include "result/machine.hpp"

/// These load the OpenCL driver, which may crash or hang, so only workers call them.
namespace tapibench::device {

/// `runtime` is the user's OPENCV_OPENCL_RUNTIME, if any; it helps to say why there is no device.
Survey survey(const std::string& runtime);
/// Until `bind`, no call on Mat opens a device of OpenCV's own choosing.
void keep_closed();

/// Makes UMat run on exactly this device, or throws.
void bind(int index, const std::string& name);
/// Whether the bound device's profiling clock gives a long kernel the time that the host's clock does.
bool has_true_clock();

/// What this process has loaded, once `survey` has found these devices.
Loaded describe_loaded(const Survey& found);

/// The device that OpenCV is bound to, without its index and its platform.
Info describe_bound();

}  // namespace tapibench::device
