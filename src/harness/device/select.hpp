#pragma once

#include "result/machine.hpp"

namespace tapibench::device {

/// What `--device` means among these devices; nothing for Mat alone. Of several, it takes one of the
/// `preferred` API, then a GPU, then the first. Throws DeviceMissing.
std::optional<Info> select(const Survey& survey, const std::string& wanted,
                           std::optional<Api> preferred = {});

/// The same for a value of OPENCV_OPENCL_DEVICE, which is platform:type:name, or an index for the name.
/// Without a value, a CUDA device stands in for an OpenCL GPU.
std::optional<Info> select_as_opencv(const Survey& survey, const std::string& setting);

}  // namespace tapibench::device
