#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/os/terminal.hpp"

namespace tapibench::cli {

/// The user's terminal. It takes standard output for itself, and sends whatever a library prints there to
/// standard error.
class Console {
 public:
  Console();

  /// Data. Throws InputError if it cannot be written, and returns false if its reader has gone.
  bool out(const std::string& text);
  /// Data, to a file or to standard output if `path` is "-".
  bool write(const std::string& path, const std::string& text);
  /// Text for people. A failed write does not stop the run, whose result must still be saved; `lost_output`
  /// tells of it.
  void show(const std::string& text);
  /// From now on standard output is for data alone, and `show` uses standard error.
  void reserve_out() { reserved_ = true; }
  /// Why `show` could not write to standard output. A reader that has closed its pipe does not count.
  const std::optional<std::string>& lost_output() const { return lost_output_; }
  const os::File& out_file() const { return streams_.out; }

  void note(const std::string& text);
  /// Each is given once.
  void warning(const std::string& text) {
    if (warnings_.insert(text).second) note("warning: " + text);
  }
  void error(const std::string& text);
  /// A terminal shows `step` and `detail` in one line that changes. A log gets a line for each new step.
  void progress(const std::string& step, const std::string& detail);

 private:
  void clear_progress();
  void to_error(const std::string& text) const;

  os::Streams streams_;
  bool reserved_ = false;
  bool terminal_ = false;
  std::string last_progress_;
  std::set<std::string> warnings_;
  std::optional<std::string> lost_output_;
};

}  // namespace tapibench::cli
