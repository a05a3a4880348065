#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/os/environment.hpp"
#include "core/os/file.hpp"

namespace tapibench::os {

/// From now on Ctrl-C and requests to end only set `interrupted`, and a closed pipe only fails the write.
void catch_interrupts();
bool interrupted();
void forget_interrupt();

/// How a process ended.
struct Ending {
  int code = 0;                      ///< As a shell reports it.
  std::optional<std::string> crash;  ///< "signal 11 (Segmentation fault)", unless it exited.

  std::string text() const { return crash.value_or("exit code " + std::to_string(code)); }
};

/// A child process, which does not outlive this object or this process.
class Child {
 public:
  /// The streams that are not given are this process's.
  struct Files {
    const File* in = nullptr;
    const File* out = nullptr;
    const File* error = nullptr;
    std::vector<const File*> others;
  };

  /// The terminal's Ctrl-C does not reach an `isolated` child, and all that it starts ends with it.
  /// Throws std::system_error if it cannot start.
  Child(const std::vector<std::string>& command, const Environment& environment, const Files& files,
        bool isolated);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Nothing while it runs. Waits for up to `wait_ms`.
  const std::optional<Ending>& poll(int wait_ms = 0);
  /// Stops or resumes all its threads.
  void suspend(bool on);
  /// Hands on a request to end that reached only this process.
  void pass_on_interrupt() const;
  void kill();

 private:
  /// A process stuck inside a kernel driver cannot die, and must not take the run with it.
  static constexpr int kPatienceMs = 5000;

  intptr_t process_ = 0;
  File job_;                  ///< What holds it and its own children, on Windows.
  bool leads_group_ = false;  ///< And on POSIX.
  bool is_suspended_ = false;
  std::optional<Ending> ending_;
};

/// `word`, quoted if the system's shell needs that.
std::string shell_word(const std::string& word);

/// From now on, this process and those that it starts give way to others.
void lower_priority();

/// Ends this process without running any library's clean-up.
[[noreturn]] void exit_at_once(int code);

}  // namespace tapibench::os
