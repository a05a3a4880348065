#pragma once

// Which pixels of a func one block needs.

#include "compiler/schedule/dataflow.hpp"

namespace tapibench::compiler {

/// Along each axis they are `copies` runs from `low` to `high`.
struct Demand {
  std::array<int, 2> low{};
  std::array<int, 2> high{};
  std::array<double, 2> copies{1, 1};
  double count = 0;  ///< At most the product of those.
  /// Demands share pixels only if they came the same way. This stands for that way, and is 0 for shifts
  /// alone.
  size_t route = 0;
  bool scattered = false;  ///< Its columns are computed one by one, so that no wide load serves them.

  static Demand of_block(cv::Size block) {
    return {{0, 0}, {block.width - 1, block.height - 1}, {1, 1}, 1.0 * block.area()};
  }
  double run(int axis) const { return high[axis] - low[axis] + 1.0; }
  double area() const { return run(kX) * copies[kX] * run(kY) * copies[kY]; }
  /// What it takes of a func that `reader` uses.
  Demand through(const Use& use, int reader, cv::Size block) const;
};

class Demands {
 public:
  void add(const Demand& more);
  double count() const;
  bool is_scattered() const;
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

 private:
  std::vector<Demand> all_;
};

}  // namespace tapibench::compiler
