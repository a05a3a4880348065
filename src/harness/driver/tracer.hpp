#pragma once

#include <optional>

#include "core/base/text.hpp"
#include "core/os/process.hpp"

namespace tapibench::driver {

/// A folder for a program's logs, which only this user can enter. It goes with all that is in it.
class LogFolder {
 public:
  LogFolder();
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Runs a user's program with the taps attached and `out` as its standard output. With a `frame`, pixels are
/// kept for a recording; 0 is any. Throws InputError if it cannot start.
os::Ending trace_program(const Names& command, os::Environment environment, const os::File& out,
                         const LogFolder& logs, std::optional<int> frame);

/// Whether this system lets cvtap stand between a program and OpenCV. The tap works on any.
bool sees_opencv_calls();

}  // namespace tapibench::driver
