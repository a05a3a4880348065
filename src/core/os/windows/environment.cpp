#include "core/os/environment.hpp"

#include <cstdlib>
#include <cwchar>

#include "core/os/windows/win32.hpp"

namespace tapibench::os {

std::string variable_key(const std::string& name) {
  std::string key = name;
  for (char& c : key) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return key;
}

Environment current_environment() {
  Environment environment;
  wchar_t* const block = ::GetEnvironmentStringsW();
  for (const wchar_t* entry = block; *entry != L'\0'; entry += std::wcslen(entry) + 1) {
    const std::string text = narrow(entry);
    // The variables that hold each drive's folder start with "=".
    if (const size_t equals = text.find('=', 1); equals != std::string::npos)
      environment[variable_key(text.substr(0, equals))] = text.substr(equals + 1);
  }
  ::FreeEnvironmentStringsW(block);
  return environment;
}

std::optional<std::string> variable(const char* name) {
  std::string value = text_from(
      [&](wchar_t* text, DWORD room) { return ::GetEnvironmentVariableW(widen(name).c_str(), text, room); });
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

// Through the C library, whose own copy is what OpenCV reads.
void set_variable(const char* name, const char* value) { ::_putenv_s(name, value); }

}  // namespace tapibench::os
