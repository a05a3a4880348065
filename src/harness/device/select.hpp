#pragma once

#include "result/machine.hpp"

namespace tapibench::device {

/// What `--device` means among these devices; nothing for Mat alone. Throws DeviceMissing.
std::optional<Info> select(const Survey& survey, const std::string& wanted);

}  // namespace tapibench::device
