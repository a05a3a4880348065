#pragma once

#include <string>

#include "core/base/text.hpp"

namespace tapibench::spec {

/// The image files that a path stands for: itself; or those of a folder, a glob, or a pattern such as %03d,
/// in the order of their numbers. Throws InputError if there is none.
Names files_of_sequence(const std::string& path);
bool is_sequence(const std::string& path);
/// By its extension.
bool is_video(const std::string& path);

}  // namespace tapibench::spec
