#pragma once

#include <optional>
#include <string>

#include "core/base/error.hpp"

namespace tapibench::spec {

/// A file's bytes as UTF-8 text that yaml-cpp can read, with every line where it was.
std::string decode_source(const std::string& bytes, const std::string& source);

/// Refuses what yaml-cpp would misread or choke on: indenting tabs, unclosed quotes and deep nesting.
/// Returns the first quoted text that runs past its line, which is legal but the likely cause if parsing
/// fails.
std::optional<Location> inspect_source(const std::string& text, const std::string& source);

}  // namespace tapibench::spec
