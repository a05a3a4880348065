#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace tapibench::compiler {

// How a pipeline is computed, apart from what is computed. Any schedule gives the same pixels.

/// What the scheduler needs to know of a device. The defaults hold on every OpenCL 1.2 GPU of note.
struct Machine {
  int compute_units = 4;
  int group_size = 64;
  int local_bytes = 16384;
  bool is_cpu = false;
};

/// Of the limits that a device reports.
inline Machine machine_of(int compute_units, size_t group_size, size_t local_bytes, bool is_cpu) {
  constexpr size_t kLargestGroup = 256;
  // Drivers keep a little local memory for themselves. Above 32 KB on a CPU, tiles only fall out of its
  // cache.
  constexpr size_t kReservedBytes = 256;
  const size_t usable_bytes = std::min<size_t>(local_bytes, is_cpu ? 32768 : 49152);
  return {compute_units, static_cast<int>(std::min(group_size, kLargestGroup)),
          static_cast<int>(usable_bytes - std::min(usable_bytes, kReservedBytes)), is_cpu};
}

/// What decides a graph's funcs, and so comes before any schedule.
struct Options {
  /// Kernels may span calls, and inputs and outputs are laid out as OpenCV's own images are.
  bool fuses = true;
  /// Kernels may compute in double precision. Otherwise the host does that for them.
  bool has_doubles = false;
  std::vector<int> calls;  ///< Those to leave to OpenCV, by their indices.
  /// With doubles, rules also use them where floats would only be within the op's tolerance.
  bool prefers_exact = false;
};

constexpr int kLargestBlock = 128;  ///< In pixels.

/// A kernel's shape. A work-group computes a tile of the image, and a work-item one block of it at a time.
struct TileConfig {
  int group_size = 64;
  int tile_width = 32;
  int block_pixels = 1;  ///< At most. A tile has group_size times as many.
  int block_width = 1;   ///< At most.
  /// A value that blocks would compute this many times over goes to local memory instead.
  double most_recompute = 2;

  bool operator==(const TileConfig& other) const {
    return group_size == other.group_size && tile_width == other.tile_width &&
           block_pixels == other.block_pixels && block_width == other.block_width &&
           most_recompute == other.most_recompute;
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
  std::vector<int> calls;  ///< Those left to OpenCV. With `doubles`, the Options that this was made for.
  bool doubles = false;
  std::vector<KernelFailure> failures;
  std::vector<Placement> placements;

  Options options(bool fuses) const { return {fuses, doubles, calls}; }
};

}  // namespace tapibench::compiler
