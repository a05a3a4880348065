#pragma once

#include <optional>
#include <string>

#include "result/machine.hpp"

namespace tapibench::device {

/// What Linux says of this process in /proc and /sys. `root` is put before those paths, for tests.
struct SystemFiles {
  std::string root;

  bool exist() const;
  /// Trimmed; empty if there is no such file, as on other systems.
  std::string read(const std::string& path) const;
  /// The tightest limit of its control group and of those above it, as systemd's MemoryMax sets.
  std::optional<double> memory_limit() const;
  /// A running total of the time for which a CPU quota of any of those groups has stopped them.
  std::optional<double> quota_stall_ms() const;
  /// On Arm, whose kernels give no processor's name or a generic one, it names the board.
  std::optional<std::string> cpu_name() const;
  std::vector<Devfreq> devfreq() const;
  /// The paths, without `root`, that match a pattern of the shell's, in order.
  Names matching(const std::string& pattern) const;
};

/// The value on the first "key: value" line of `text`.
std::optional<std::string> value_of(const std::string& text, const std::string& key);

}  // namespace tapibench::device
