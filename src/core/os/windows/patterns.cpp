#include <cstring>
#include <regex>

#include "core/os/paths.hpp"

namespace tapibench::os {

// Windows's own matching has no brackets and ignores case, and a pipeline must read the same files on both.
bool matches(const std::string& pattern, const std::string& name) {
  std::string expression;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (const size_t end = pattern.find(']', i + 2); c == '[' && end != std::string::npos) {
      expression +=
          pattern[i + 1] == '!' ? "[^" + pattern.substr(i + 2, end - i - 1) : pattern.substr(i, end - i + 1);
      i = end;
    } else if (c == '*' || c == '?') {
      expression += c == '*' ? ".*" : ".";
    } else {
      expression += std::string(std::strchr(".[\\^$", c) != nullptr ? "\\" : "") + c;
    }
  }
  try {
    return std::regex_match(name, std::regex(expression, std::regex::basic));
  } catch (const std::regex_error&) {
    return false;
  }
}

}  // namespace tapibench::os
