#pragma once

#include <optional>
#include <vector>

namespace tapibench::stats {

/// A reading of memory after this many iterations.
struct Reading {
  double iterations = 0;
  double bytes = 0;
};

struct Growth {
  double bytes_per_iteration = 0;
  bool is_steady = false;
};

/// The second half of a run is cut into five parts, and each part's level is its lowest reading, since
/// temporaries come and go. Growth is steady if every level is above the one before, by 64 KB in all. Nothing
/// for under ten readings.
std::optional<Growth> growth_of(const std::vector<Reading>& readings);

}  // namespace tapibench::stats
