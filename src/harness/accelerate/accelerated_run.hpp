#pragma once

#include <functional>

#include "core/os/process.hpp"
#include "result/acceleration.hpp"

namespace tapibench::accelerate {

struct Options {
  std::optional<std::string> opencv_device;  ///< The program's OPENCV_OPENCL_DEVICE, if that is to be set.
  std::optional<int> cuda_index;             ///< Of the device for its calls on Mat.
  bool waits = false;
  bool always = false;
};

/// Runs a user's program to its end, with `out` as its standard output, and compiles what it asks for.
/// `finishing` is told how many requests are left once it has ended, which are compiled for its next run.
/// Throws InputError if it cannot start.
result::Acceleration run_accelerated(const Names& command, const os::Environment& environment,
                                     const os::File& out, const Options& options,
                                     const std::function<void(size_t)>& finishing);

}  // namespace tapibench::accelerate
