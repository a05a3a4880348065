#pragma once

#include <map>

#include "watch/cvtap/sites.hpp"

namespace tapibench::cvtap {

/// Follows a thread's frame loop while it is recorded, to choose the laps whose pixels are kept: the first
/// ones of each series of calls, ever fewer of the later ones, and the one that was asked for.
class Laps {
 public:
  /// Before each of the program's calls.
  void count(Site& site, const Sites& sites);

  /// It changes with each lap.
  uint64_t serial() const { return serial_; }
  /// How large the file of pixels may grow in this lap.
  uint64_t most_bytes() const { return most_bytes_; }

 private:
  void start_lap(uint64_t number);

  uint64_t calls_ = 0;
  uint64_t next_search_ = 0;  ///< The count of calls at which the loop is sought again.
  Loop loop_;
  uint64_t serial_ = 1;
  uint64_t series_ = 0;  ///< A hash of the sites that this lap has come to.
  std::map<uint64_t, int> laps_by_series_;
  uint64_t next_late_lap_ = 0;
  uint64_t most_bytes_ = 0;
};

}  // namespace tapibench::cvtap
