#pragma once

#include "result/machine.hpp"

namespace tapibench::device {

/// What `--device` means among these devices; nothing for Mat alone. Throws DeviceMissing.
std::optional<Info> select(const Survey& survey, const std::string& wanted);

/// The same for a value of OPENCV_OPENCL_DEVICE, which is platform:type:name, or an index for the name.
std::optional<Info> select_as_opencv(const Survey& survey, const std::string& setting);

}  // namespace tapibench::device
