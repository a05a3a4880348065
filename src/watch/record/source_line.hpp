#pragma once

#include <string>

#include "watch/log/log.hpp"

namespace tapibench::watch {

/// The text of the line from which a call was made, and of those over which it goes on, if its file can be
/// read.
class SourceLine {
 public:
  explicit SourceLine(const Site& site);

  /// "main.cpp:42  blur(a, b, {3, 3});"
  std::string comment() const;
  /// The variable that the line passes for one of the wrapper's arguments, or assigns to. It may be empty.
  std::string variable(size_t argument, bool is_result) const;
  /// Whether it assigns to several names, as `x, y = f()` does.
  bool unpacks() const;

 private:
  std::string without_remark(const std::string& line) const;

  const Site& site_;
  std::string text_;
};

}  // namespace tapibench::watch
