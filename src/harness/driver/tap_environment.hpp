#pragma once

#include "core/os/environment.hpp"

namespace tapibench::driver {

/// Puts the tap between OpenCV and the runtime that `environment` would have given it.
/// Returns false, and changes nothing, if the tap's library is missing.
bool attach_tap(os::Environment& environment);

/// Has a Python that is started with `environment` tell cvtap of its calls.
void attach_python(os::Environment& environment);

/// The path of a library that is installed with tapibench. Throws InputError if it is missing.
std::string required_companion(const std::string& library);

/// Puts an entry first in a list of paths.
void prepend(os::Environment& environment, const char* key, const std::string& entry);
void preload(os::Environment& environment, const std::string& library);

}  // namespace tapibench::driver
