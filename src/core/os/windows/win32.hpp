#pragma once

// What this folder's sources share. They use the wide calls, since the tap runs in programs of any code page.

#include <windows.h>

#include <boost/nowide/convert.hpp>
#include <string>
#include <system_error>

#include "core/os/file.hpp"

namespace tapibench::os {

using boost::nowide::narrow;
using boost::nowide::widen;

/// An error that POSIX has too is given as that, so that it compares and reads the same on both.
inline std::error_code code_of(DWORD error) {
  if (error == ERROR_NO_DATA || error == ERROR_BROKEN_PIPE)
    return std::make_error_code(std::errc::broken_pipe);
  // "Permission denied" would hide that another program has the file open.
  if (error == ERROR_SHARING_VIOLATION) return {static_cast<int>(error), std::system_category()};
  const std::error_condition like = std::system_category().default_error_condition(static_cast<int>(error));
  return {like.value(), like.category()};
}

[[noreturn]] inline void fail(DWORD error = ::GetLastError()) { throw std::system_error(code_of(error)); }

inline void check(BOOL succeeded) {
  if (succeeded == FALSE) fail();
}

inline HANDLE handle_of(const File& file) { return reinterpret_cast<HANDLE>(file.handle()); }

/// Owns what a call that makes a handle has returned, of any kind.
inline File own(HANDLE handle) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) fail();
  return File(reinterpret_cast<File::Handle>(handle));
}

/// The text that `call` writes, given a buffer and its length. No path or variable is longer.
template <class Call>
std::string text_from(Call call) {
  std::wstring text(32768, L'\0');
  text.resize(call(text.data(), static_cast<DWORD>(text.size())));
  return narrow(text);
}

/// A function that the headers do not declare. Null if this Windows lacks it.
template <class Function>
Function* from_ntdll(const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), name)));
}

/// A name that nothing else has or can guess.
std::string unique_name();

}  // namespace tapibench::os
