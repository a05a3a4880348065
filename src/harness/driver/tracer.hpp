#pragma once

#include <optional>

#include "core/base/scratch_folder.hpp"
#include "core/base/text.hpp"
#include "core/os/process.hpp"

namespace tapibench::driver {

/// Runs a user's program with the taps attached and `out` as its standard output. With a `frame`, pixels are
/// kept for a recording; 0 is any. Throws InputError if it cannot start.
os::Ending trace_program(const Names& command, os::Environment environment, const os::File& out,
                         const ScratchFolder& logs, std::optional<int> frame);

/// Whether this system lets cvtap stand between a program and OpenCV. The tap works on any.
bool sees_opencv_calls();

}  // namespace tapibench::driver
