#pragma once

#include <map>
#include <string>

#include "core/base/plain.hpp"

namespace tapibench::result {

/// A bar on a time line.
struct Span {
  std::string name;
  std::string category;
  std::string track;
  double start_us = 0;  ///< CLOCK_MONOTONIC.
  double duration_us = 0;
  std::map<std::string, Plain> details;
  bool is_exclusive = false;  ///< No other span lies within it, so one that overlaps it needs another track.
};

}  // namespace tapibench::result
