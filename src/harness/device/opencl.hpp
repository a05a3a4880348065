#pragma once

#include "result/machine.hpp"

/// OpenCL's part of devices.hpp.
namespace tapibench::device::opencl {

Survey survey(const std::string& runtime);
const void* address_in_driver(int index);
void bind(int index, const std::string& name);
Info describe_bound();
bool has_true_clock();

}  // namespace tapibench::device::opencl
