#pragma once

#include <functional>

#include "core/os/process.hpp"
#include "result/acceleration.hpp"
#include "result/machine.hpp"

namespace tapibench::accelerate {

struct Options {
  std::optional<device::Info> device;  ///< By default, the program's OpenCV chooses.
  bool stays_on_cpu = false;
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
