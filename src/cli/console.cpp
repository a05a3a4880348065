#include "console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>
#include <utility>

#include "tapibench/base/error.hpp"
#include "tapibench/base/output_file.hpp"
#include "tapibench/base/text.hpp"

namespace tapibench::cli {
namespace {

void write_if_possible(int fd, const std::string& text) {
  try {
    write_all(fd, text);
  } catch (const std::system_error&) {
    return;  // There is nowhere left to complain.
  }
}

}  // namespace

Console::Console() {
  // A stream that was closed would be taken by the next file to be opened.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  out_ = Descriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  const char* kind = std::getenv("TERM");
  terminal_ = ::isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string(kind) != "dumb");
}

bool Console::out(const std::string& text) {
  clear_progress();
  try {
    write_all(out_.get(), text);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe)
      throw InputError("cannot write to standard output: " + error.code().message());
    return false;
  }
  return true;
}

bool Console::write(const std::string& path, const std::string& text) {
  if (path == "-") return out(text);
  write_file(path, text);
  return true;
}

void Console::show(const std::string& text) {
  clear_progress();
  if (reserved_) return write_if_possible(STDERR_FILENO, text);
  try {
    out(text);
  } catch (const InputError& error) {
    lost_output_ = error.what();
  }
}

void Console::note(const std::string& text) {
  clear_progress();
  write_if_possible(STDERR_FILENO, printable(text, true) + "\n");
}

void Console::error(const std::string& text) { note("tapibench: " + text); }

void Console::clear_progress() {
  if (terminal_ && !std::exchange(last_progress_, "").empty()) write_if_possible(STDERR_FILENO, "\r\x1b[K");
}

void Console::progress(const std::string& step, const std::string& detail) {
  const std::string line = printable(terminal_ ? step + ": " + detail : step);
  if (std::exchange(last_progress_, line) == line) return;
  if (!terminal_) return write_if_possible(STDERR_FILENO, line + "\n");
  winsize window{};
  const size_t columns =
      ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
  write_if_possible(STDERR_FILENO, "\r" + line.substr(0, columns - 1) + "\x1b[K");
}

}  // namespace tapibench::cli
