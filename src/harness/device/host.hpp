#pragma once

#include "result/machine.hpp"

namespace tapibench::device {

Host describe_host();
/// Loads no OpenCL driver, and leaves `settings` to the caller.
OpenCv describe_opencv();
/// From OpenCV's build information, and the path of its core library.
std::optional<std::string> build_type_of(const std::string& information, const std::string& library);
/// The memory that this process could still get, from the system and its control group.
uint64_t available_memory();

}  // namespace tapibench::device
