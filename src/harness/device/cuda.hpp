#pragma once

#include "result/machine.hpp"

/// CUDA's part of devices.hpp.
namespace tapibench::device::cuda {

bool is_installed();
Survey survey();
const void* address_in_driver();
void bind(int index, const std::string& name);
Info describe_bound();
bool is_lost();

}  // namespace tapibench::device::cuda
