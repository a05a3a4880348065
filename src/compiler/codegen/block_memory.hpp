#pragma once

// How a block reads and writes images and tiles. Whatever the pixels hold, and wherever the block lies, it
// stays within them.

#include "compiler/codegen/kernel_context.hpp"

namespace tapibench::compiler {

/// Where a block lies along one axis.
struct BlockAxis {
  Expr in_tile;   ///< A variable: which of the phase's blocks it is.
  Expr in_image;  ///< Another: the same, counted from the first tile.
  Expr corner;    ///< Its first pixel, in the image.
  int side = 1;
  int origin = 0;  ///< The corner of block 0.

  /// How far past the block's corner a coordinate is, if that is the same for every block.
  std::optional<int> distance_to(const Expr& coordinate) const;
};
using BlockAxes = std::array<BlockAxis, 2>;

class BlockMemory {
 public:
  BlockMemory(KernelContext& kernel, const Phase& phase, const BlockAxes& axes)
      : kernel_(kernel), phase_(phase), axes_(axes) {}

  /// Whether an earlier phase has left the func in local memory.
  bool is_tile(int func) const { return func != phase_.func && kernel_.plan.phase_of(func) != nullptr; }
  /// One element, as a part of the widest load that is aligned. Its neighbours then share that load.
  Expr load(int func, int channel, Expr x, const Expr& y);
  /// Writes a block's pixels, which are given row by row, to the phase's tile or to the func's image.
  void store(int func, const std::vector<Pixel>& block, std::vector<Effect>& effects);

 private:
  struct Row {
    int memory;
    Expr start;
    Expr pixels;
    Expr bytes;
    int alignment;
  };
  Row image_row(int func, const Expr& y);
  Row tile_row(const Phase& owner, const Expr& row) const;
  /// A coordinate of the image, from the tile's corner.
  Expr within_tile(int axis, const Expr& coordinate) const;

  KernelContext& kernel_;
  const Phase& phase_;
  const BlockAxes& axes_;
};

/// How memory holds one element of this type, or its bits.
Element element_of_type(int opencv_type);
/// An element of `depth` that starts `shift` bits into a word.
Expr unpack(const Expr& word, int shift, int depth);
inline int floor_divide(int value, int by) { return value / by - (value % by < 0 ? 1 : 0); }

}  // namespace tapibench::compiler
