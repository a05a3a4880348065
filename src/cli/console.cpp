#include "cli/console.hpp"

#include <system_error>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/output_file.hpp"
#include "core/base/text.hpp"

namespace tapibench::cli {

Console::Console()
    : streams_(os::take_streams()), terminal_(os::terminal_columns(streams_.error).has_value()) {}

void Console::to_error(const std::string& text) const {
  try {
    streams_.error.write(text);
  } catch (const std::system_error&) {
    return;  // There is nowhere left to complain.
  }
}

bool Console::out(const std::string& text) {
  clear_progress();
  try {
    streams_.out.write(text);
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
  if (reserved_) return to_error(text);
  try {
    out(text);
  } catch (const InputError& error) {
    lost_output_ = error.what();
  }
}

void Console::note(const std::string& text) {
  clear_progress();
  to_error(printable(text, true) + "\n");
}

void Console::error(const std::string& text) { note("tapibench: " + text); }

void Console::clear_progress() {
  if (terminal_ && !std::exchange(last_progress_, "").empty()) to_error("\r\x1b[K");
}

void Console::progress(const std::string& step, const std::string& detail) {
  const std::string line = printable(terminal_ ? step + ": " + detail : step);
  if (std::exchange(last_progress_, line) == line) return;
  if (!terminal_) return to_error(line + "\n");
  const size_t columns = os::terminal_columns(streams_.error).value_or(80);
  to_error("\r" + line.substr(0, columns - 1) + "\x1b[K");
}

}  // namespace tapibench::cli
