#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "tapibench/base/text.hpp"

namespace tapibench::driver {

using Environment = std::map<std::string, std::string>;
Environment current_environment();

/// From now on SIGINT, SIGTERM and SIGHUP only set `interrupted`, and a closed pipe only fails the write.
void catch_signals();
bool interrupted();
void forget_interrupt();
/// The latest such signal that another process sent, once; else 0. A terminal's reach a child by themselves.
int take_signal_to_pass_on();

/// A child process, which does not outlive this object or this process.
class Child {
 public:
  /// `fds` maps the child's descriptors to ours. An `isolated` child leads a process group of its own, which
  /// the terminal's Ctrl-C does not reach and which is killed whole. Throws InputError if it cannot start.
  Child(const Names& command, const Environment& environment, const std::map<int, int>& fds, bool isolated);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  /// The wait status, once it has ended. Waits for up to `wait_ms`.
  std::optional<int> poll(int wait_ms = 0);
  void signal(int number) const;
  void kill();

 private:
  pid_t pid_ = -1;
  bool isolated_;
  std::optional<int> status_;
};

/// "signal 11 (Segmentation fault)" or "exit code 1".
std::string describe_exit(int status);

}  // namespace tapibench::driver
