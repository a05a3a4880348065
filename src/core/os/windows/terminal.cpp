#include "core/os/terminal.hpp"

#include <io.h>

#include <cstdio>

#include "core/os/platform.hpp"
#include "core/os/windows/win32.hpp"

namespace tapibench::os {
namespace {

File copy_of(DWORD stream) {
  HANDLE self = ::GetCurrentProcess();
  HANDLE original = ::GetStdHandle(stream);
  HANDLE copy = nullptr;
  const bool is_open =
      original != INVALID_HANDLE_VALUE &&
      ::DuplicateHandle(self, original, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS) != FALSE;
  return is_open ? own(copy) : File(platform().null_device, File::Mode::kWrite);
}

}  // namespace

Streams take_streams() {
  Streams streams{copy_of(STD_OUTPUT_HANDLE), copy_of(STD_ERROR_HANDLE)};
  if (::_fileno(stdout) >= 0 && ::_fileno(stderr) >= 0) ::_dup2(::_fileno(stderr), ::_fileno(stdout));
  return streams;
}

std::optional<size_t> terminal_columns(const File& stream) {
  HANDLE console = handle_of(stream);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleMode(console, &mode) == FALSE ||
      ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) == FALSE ||
      ::GetConsoleScreenBufferInfo(console, &screen) == FALSE)
    return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// This C library has no buffering by lines.
void print_promptly() {
  for (FILE* stream : {stdout, stderr}) std::setvbuf(stream, nullptr, _IONBF, 0);
}

}  // namespace tapibench::os
