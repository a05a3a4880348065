#pragma once

// How a run of funcs becomes one kernel.

#include <algorithm>

#include "compiler/schedule/layouts.hpp"
#include "compiler/schedule/schedule.hpp"

namespace tapibench::compiler {

inline int round_up(int value, int step) { return (value + step - 1) / step * step; }

/// A graph after the passes that no schedule changes.
struct Lowered {
  Options options;
  Ir ir;
  std::vector<FuncFacts> facts;
  std::vector<RowLayout> layouts;
  std::vector<int> generated;  ///< The live funcs that kernels compute, in order.
};

/// The funcs that one kernel computes, and what it reads and writes.
struct KernelScope {
  std::vector<int> funcs;  ///< In order.
  std::vector<int> results;
  std::set<int> inputs;

  KernelScope() = default;
  KernelScope(const Lowered& lowered, int first, int last);
  bool computes(int func) const { return std::binary_search(funcs.begin(), funcs.end(), func); }
  bool gives(int func) const { return std::binary_search(results.begin(), results.end(), func); }
};

/// One loop of a kernel, in which the work-items share out the blocks of a tile.
struct Phase {
  static constexpr int kResults = -1;

  int func =
      kResults;  ///< What it leaves in local memory. The last phase writes the kernel's results instead.
  cv::Size block;
  cv::Point origin;  ///< Of its first block, from the tile's corner.
  cv::Size blocks;   ///< How many there are.
  /// If set, the columns outside the image are then filled as this border would.
  std::optional<AxisUse> filled;
  double operations = 0;  ///< An estimate, for each block.

  int columns() const { return blocks.width * block.width; }
  int rows() const { return blocks.height * block.height; }
  int pitch(const Func& stored) const {
    return round_up(columns() * stored.pixel_bytes(), runtime::kVectorBytes);
  }
};

/// A func that is no result and has no phase is computed where it is read. Strips have no phases.
struct KernelPlan {
  KernelChoice choice;
  KernelScope scope;
  Extent size;  ///< Of every result.
  cv::Size tile;
  cv::Size typical_tiles;  ///< How many there are at the size that schedules are chosen for.
  std::vector<Phase> phases;
  int local_bytes = 0;

  const Phase* phase_of(int func) const;
};

/// A histogram of up to this many bins is counted in local memory first.
constexpr int kMostLocalBins = 1024;

/// The reasons that a run of funcs cannot be one kernel.
enum class Obstacle { kNone, kSizes, kArguments, kLocalMemory, kLength };

/// Plans a kernel for a device with so much local memory. The plan is whole only if there is no obstacle.
Obstacle plan_kernel(const Lowered& lowered, const KernelChoice& choice, int local_bytes, KernelPlan& plan);

}  // namespace tapibench::compiler
