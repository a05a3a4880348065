#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tapibench::capture {

/// How one thread has used one call site.
struct SiteUse {
  size_t site = 0;
  uint64_t count = 0;
  uint64_t first = 0;  ///< With `last`, places in the sequence of the thread's calls.
  uint64_t last = 0;
  double repeated_ms = 0;  ///< In all its calls but the first.

  void add(uint64_t place, double ms) {
    repeated_ms += count > 0 ? ms : 0;
    first = count++ == 0 ? place : first;
    last = place;
  }
};

struct Loop {
  size_t anchor = 0;  ///< The site whose calls start the frames.
  uint64_t frames = 0;
  uint64_t first = 0;
  uint64_t last = 0;
  double repeated_ms = 0;
};

/// A thread's outermost loops, in order. Repeated sites whose calls interleave are one loop. Its frames start
/// at the earliest of the sites that span over half of it and have the commonest count, unless an earlier and
/// a later one bracket those.
std::vector<Loop> find_loops(std::vector<SiteUse> uses);

}  // namespace tapibench::capture
