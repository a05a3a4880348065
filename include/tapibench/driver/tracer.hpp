#pragma once

#include <optional>

#include "tapibench/driver/process.hpp"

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

/// Runs a user's program with both taps attached and `out_fd` as its standard output, and returns its wait
/// status. With a `frame`, pixels are kept for a recording; 0 is any. Throws InputError if it cannot start.
int trace_program(const Names& command, Environment environment, int out_fd, const LogFolder& logs,
                  std::optional<int> frame);

}  // namespace tapibench::driver
