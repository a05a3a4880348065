#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tapibench::cvtap {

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
  size_t anchor = 0;    ///< The site whose calls start the frames.
  uint64_t stride = 1;  ///< How often a frame calls that site.
  uint64_t frames = 0;
  uint64_t warm_up = 1;  ///< The first frames, in which some site has its first call.
  uint64_t first = 0;
  uint64_t last = 0;
  double repeated_ms = 0;
};

/// A thread's outermost loops, in order. Repeated sites whose calls interleave are one loop. Of those that
/// span over half of it, the earliest starts its frames, unless it is called too seldom, or in an inner loop.
std::vector<Loop> find_loops(std::vector<SiteUse> uses);

}  // namespace tapibench::cvtap
