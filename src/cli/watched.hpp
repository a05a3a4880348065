#pragma once

#include "cli/command.hpp"
#include "cli/trace_file.hpp"
#include "harness/driver/driver.hpp"
#include "harness/driver/tracer.hpp"
#include "watch/log/frames.hpp"
#include "watch/observe/totals.hpp"

namespace tapibench::cli {

/// A user's program, run to its end under the taps.
class Watched {
 public:
  /// With a `frame`, pixels are kept for a recording; 0 is any.
  Watched(const Names& command, Context& context, std::optional<int> frame = {});

  /// Throws InputError on a system where OpenCV's calls cannot be seen.
  static void require_calls(const std::string& command);

  /// As a shell reports it.
  int exit_code() const { return ending_.code; }
  /// What ended the program, if it crashed, and what could not be seen.
  Names notes() const;
  /// OpenCV's calls above OpenCL's, and the device's work.
  void draw(TraceFile& file);

  /// The first OpenCL device that the program used, if it used one and that is still listed.
  std::optional<device::Info> find_device(driver::Driver& driver) const;

  watch::Log& log() { return log_; }
  watch::Frames& frames() { return frames_; }
  const observe::Totals& totals() const { return totals_; }
  bool has_calls() const { return calls_ > 0; }

 private:
  ScratchFolder folder_;
  os::Ending ending_;
  watch::Log log_;
  watch::Frames frames_;
  observe::Totals totals_;
  uint64_t calls_ = 0;
  bool lacks_lines_ = false;
  bool has_true_clock_ = true;
};

/// A kind of file that a command writes about a program.
struct FileKind {
  const char* name;
  const char* mark;  ///< Text near the start of each such file.
};
constexpr FileKind kTraceKind{"trace", "\"traceEvents\""};

/// Throws InputError unless `path` can be written and nothing would be lost by that: a file that is there
/// must be empty or of this kind, and not named in the `command`. An empty path is no file.
void require_replaceable(const std::string& path, const FileKind& kind, const Names& command);

/// Writes such a file once the program has ended, which may have written one there meanwhile. Returns false,
/// having said why, if it cannot.
bool save_after_program(const std::string& path, const FileKind& kind, const Names& command,
                        const std::string& content, Console& console);

inline Option program_option(Names& command) {
  return {"command", "-- COMMAND...", "The program and its arguments.", into(command), true};
}

}  // namespace tapibench::cli
