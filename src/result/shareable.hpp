#pragma once

// Results, profiles, comparisons and recordings are files that people share. A command line or an environment
// may hold a camera's password, so only these parts of them go into one.

#include <map>
#include <string>

#include "core/base/text.hpp"

namespace tapibench::result {

/// The program's name, and its script's if it has one.
Names shareable_command(const Names& command);

/// A text that the program drew, without its command's arguments or the password of an address.
std::string shareable_text(std::string text, const Names& command);

/// A line of source, without the password of an address, or its quoted text if it speaks of a key or a
/// password.
std::string shareable_source(const std::string& line);

/// Whether an environment variable is known to set speed or to choose a device, and so to hold no secret.
bool is_known_setting(const std::string& name);
/// The variables, with a placeholder for the value of each that is no known setting.
std::map<std::string, std::string> shareable_settings(std::map<std::string, std::string> variables);

}  // namespace tapibench::result
