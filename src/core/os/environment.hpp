#pragma once

#include <map>
#include <optional>
#include <string>

namespace tapibench::os {

/// Its keys are as `variable_key` gives them.
using Environment = std::map<std::string, std::string>;

/// One spelling of all those that the system takes for the same variable.
std::string variable_key(const std::string& name);
Environment current_environment();
/// Nothing if it is unset or empty.
std::optional<std::string> variable(const char* name);
void set_variable(const char* name, const char* value);

}  // namespace tapibench::os
