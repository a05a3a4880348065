#pragma once

#include <optional>
#include <string>

#include "harness/measure/probe.hpp"

namespace tapibench::measure {

/// What a stage that OpenCV has refused would need, in a user's words; nothing if that cannot be found.
std::optional<std::string> diagnose(const Probe& probe);

}  // namespace tapibench::measure
