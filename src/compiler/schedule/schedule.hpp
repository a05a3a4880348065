#pragma once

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

constexpr int kLargestBlock = 128;  ///< In pixels.

/// A kernel's shape. A work-group computes a tile of the image, and a work-item one block of it at a time.
struct Style {
  int group_size = 64;
  int tile_width = 32;
  int block_pixels = 1;  ///< At most. A tile has group_size times as many.
  int block_width = 1;   ///< At most.
  /// A value that blocks would compute this many times over goes to local memory instead.
  double most_recompute = 2;

  bool operator==(const Style& other) const {
    return group_size == other.group_size && tile_width == other.tile_width &&
           block_pixels == other.block_pixels && block_width == other.block_width &&
           most_recompute == other.most_recompute;
  }
};

/// The funcs from `first` to `last`, as one kernel.
struct KernelChoice {
  int first = 0;
  int last = 0;
  Style style;
};

/// A generated kernel that the device would not take.
struct Setback {
  std::string stage;
  std::string kernel;
  bool in_build = false;  ///< Else in its launch.
  std::string message;
};

struct Schedule {
  std::string origin = "safe";  ///< safe, searched, cached or random.
  std::vector<KernelChoice> kernels;
  std::vector<int> calls;  ///< The stages that are left to UMat because their kernels failed.
  std::vector<Setback> setbacks;
};

/// An image's size and type. It has no columns if they depend on the pixels, as a list of points does.
struct Shape {
  int cols = 0;
  int rows = 0;
  int type = 0;

  bool operator==(const Shape& other) const {
    return cols == other.cols && rows == other.rows && type == other.type;
  }
};

/// What a run on Mat has shown: the shape of each input, and of each stage's results.
struct Shapes {
  std::vector<Shape> inputs;
  std::vector<std::vector<Shape>> results;
};

}  // namespace tapibench::compiler
