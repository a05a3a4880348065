#include "core/os/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "core/os/environment.hpp"

namespace tapibench::os {

Streams take_streams() {
  // A stream that was closed would be taken by the next file to be opened.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  const auto copy = [](int fd) { return File(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)); };
  Streams streams{copy(STDOUT_FILENO), copy(STDERR_FILENO)};
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return streams;
}

std::optional<size_t> terminal_columns(const File& stream) {
  const int fd = static_cast<int>(stream.handle());
  if (::isatty(fd) == 0 || variable("TERM") == "dumb") return std::nullopt;
  winsize window{};
  return ::ioctl(fd, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

void print_promptly() { std::setvbuf(stdout, nullptr, _IOLBF, 0); }

}  // namespace tapibench::os
