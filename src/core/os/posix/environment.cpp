#include "core/os/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace tapibench::os {

std::string variable_key(const std::string& name) { return name; }

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      environment[std::string(*entry, equals - *entry)] = equals + 1;
  }
  return environment;
}

std::optional<std::string> variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

void set_variable(const char* name, const char* value) { ::setenv(name, value, 1); }

}  // namespace tapibench::os
