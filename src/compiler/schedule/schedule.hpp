#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/machine.hpp"

namespace tapibench::compiler {

// How a pipeline is computed, apart from what is computed. Any schedule gives the same pixels.

/// What decides a graph's funcs, and so comes before any schedule.
struct Options {
  /// Kernels may span calls, and inputs and outputs are laid out as OpenCV's own images are.
  bool fuses = true;
  /// Kernels may compute in double precision. Otherwise the host does that for them.
  bool has_doubles = false;
  std::vector<int> calls;  ///< Those to leave to OpenCV, by their indices.
  /// With doubles, rules also use them where floats would only be within the op's tolerance.
  bool prefers_exact = false;
  Traits traits;
};

constexpr int kLargestBlock = 128;  ///< In pixels.

/// A kernel's shape. A work-group computes a tile of the image, and a work-item one block of it at a time.
/// The block is either unrolled as scalars, or is a strip: one row of vectors.
struct TileConfig {
  int group_size = 64;
  int tile_width = 32;
  int block_pixels = 1;  ///< At most. A tile of unrolled blocks has group_size times as many.
  int block_width = 1;   ///< At most, unless it is a strip.
  /// A value that unrolled blocks would compute this many times over goes to local memory instead.
  double most_recompute = 2;
  // The rest is for strips.
  int lanes = 0;  ///< Of each vector.
  int rows = 0;   ///< Of a tile, at most.
  /// A work-item goes down its block's column, and keeps the rows that the next pixels need again.
  bool slides = false;

  bool has_strips() const { return lanes > 0; }
  bool has_one_item() const { return group_size == 1; }  ///< In each work-group, as suits a CPU.
  bool operator==(const TileConfig& other) const {
    return group_size == other.group_size && tile_width == other.tile_width &&
           block_pixels == other.block_pixels && block_width == other.block_width &&
           most_recompute == other.most_recompute && lanes == other.lanes && rows == other.rows &&
           slides == other.slides;
  }
};

/// The funcs from `first` to `last`, as one kernel.
struct KernelChoice {
  int first = 0;
  int last = 0;
  TileConfig config;
};

/// A generated kernel that the device would not take.
struct KernelFailure {
  std::string stage;
  std::string kernel;
  bool in_build = false;  ///< Else in its launch.
  std::string message;
};

/// Where a call that is left to OpenCV is made. One that has none is made on Mat, which is sure to be right.
struct Placement {
  int call = 0;
  bool on_mat = true;
  std::string reason;  ///< It follows "since".
};

struct Schedule {
  std::string origin = "safe";  ///< safe, searched, cached or random.
  std::vector<KernelChoice> kernels;
  std::vector<int> calls;  ///< Those left to OpenCV. With the next two, the Options that this was made for.
  bool doubles = false;
  Traits traits;
  std::vector<KernelFailure> failures;
  std::vector<Placement> placements;

  Options options(bool fuses) const { return {fuses, doubles, calls, false, traits}; }
};

}  // namespace tapibench::compiler
