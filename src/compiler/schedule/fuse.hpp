#pragma once

#include <optional>

#include "compiler/graph/dataflow.hpp"

namespace tapibench::compiler {

/// One loop of a kernel, in which the work-items share out the blocks of a tile.
struct Phase {
  int func =
      -1;  ///< What it leaves in local memory; -1 for the last phase, which writes the kernel's results.
  cv::Size block;
  cv::Point origin;  ///< Of its first block, from the tile's corner.
  cv::Size blocks;   ///< How many there are.
  /// If set, the columns outside the image are then filled as this border would.
  std::optional<AxisUse> filled;
  double operations = 0;  ///< An estimate, for each block.

  int pitch(const Func& stored) const {
    return (blocks.width * block.width * stored.pixel_bytes() + 15) / 16 * 16;
  }
  int rows() const { return blocks.height * block.height; }
};

/// How a run of funcs becomes one kernel. A func that is no result and has no phase is computed where it is
/// read.
struct KernelPlan {
  KernelChoice choice;
  std::vector<int> results;
  cv::Size size;  ///< Of every result.
  cv::Size tile;
  cv::Size tiles;
  std::vector<Phase> phases;
  int local_bytes = 0;
  double memory_bytes = 0;  ///< Read and written, as the caches count them.
  int partial_results = 0;  ///< The numbers that its reductions leave to be combined.

  const Phase* phase_of(int func) const;
};

/// The reasons that a run of funcs cannot be one kernel.
enum class Obstacle { kNone, kSizes, kLocalMemory, kLength, kArguments };

/// A histogram of up to this many bins is counted in local memory first.
constexpr int kMostLocalBins = 1024;

class Fuser {
 public:
  /// `layouts` has one for each func, should it be stored.
  Fuser(const Ir& ir, const std::vector<FuncFacts>& facts, const std::vector<runtime::Layout>& layouts)
      : ir_(ir), facts_(facts), layouts_(layouts) {}

  Obstacle plan(const KernelChoice& choice, int local_bytes, KernelPlan& into) const;

 private:
  const Ir& ir_;
  const std::vector<FuncFacts>& facts_;
  const std::vector<runtime::Layout>& layouts_;
};

}  // namespace tapibench::compiler
