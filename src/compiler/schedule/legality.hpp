#pragma once

// What a kernel may be, whatever it would cost.

#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler {

/// Why these funcs cannot be one kernel in any shape.
Obstacle obstacle_to_merging(const Lowered& lowered, const KernelScope& scope);

/// A kernel with more phases is too long for drivers' compilers.
constexpr size_t kMostPhases = 8;
int local_bytes_of(const Lowered& lowered, const KernelPlan& plan);
/// Why a device with so much local memory cannot take this shape of it.
Obstacle obstacle_to_running(const KernelPlan& plan, int local_bytes);

/// How far beyond a tile a func is needed: from `before` past the tile's first pixel to `after` past its
/// last.
struct Halo {
  bool is_needed = false;
  bool is_bounded = true;  ///< It is read by shifts alone. Otherwise no tile can hold it.
  std::array<int, 2> before{};
  std::array<int, 2> after{};
  std::vector<AxisUse> borders;  ///< Those that its readers put to its left and right.

  /// The one border that serves all its readers, if there is one. A tile may then hold that too.
  std::optional<AxisUse> common_border(const Func& func) const;
};
/// By func, for a plan that has its scope and its tile.
std::map<int, Halo> find_halos(const Lowered& lowered, const KernelPlan& plan);

}  // namespace tapibench::compiler
