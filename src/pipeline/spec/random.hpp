#pragma once

#include <cstdint>

namespace tapibench::spec {

/// SplitMix64 (Steele, Lea and Flood, 2014). The standard library's distributions differ between platforms.
class Random {
 public:
  Random(uint64_t seed, uint64_t stream) : state_(mix(mix(seed + 1) + stream)) {}

  static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }
  uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }
  /// From 0 to `count` - 1, for a count of up to 2^32.
  uint64_t below(uint64_t count) { return ((next() >> 32) * count) >> 32; }
  int between(int low, int high) {
    return low + static_cast<int>(below(static_cast<uint64_t>(high - low) + 1));
  }

 private:
  uint64_t state_;
};

}  // namespace tapibench::spec
