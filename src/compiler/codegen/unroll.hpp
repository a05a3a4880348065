#pragma once

#include "compiler/schedule/fuse.hpp"

namespace tapibench::compiler {

/// The variables of a block's code.
enum BlockVariable { kTileX, kTileY, kColumn, kRow, kBlockX, kBlockY, kFirstStep };
/// An image's step and offset are variables too, unless its rows are padded.
inline int step_variable(int func) { return kFirstStep + 2 * func; }
inline int offset_variable(int func) { return step_variable(func) + 1; }

/// A load's or a store's place: a func's image, or its tile.
inline int memory_id(int func, bool is_tile) { return 2 * func + (is_tile ? 1 : 0); }

struct Store {
  int memory = 0;
  Expr address;
  Expr guard;
  int bytes = 0;
  Pixel words;  ///< Or one element, if it is under four bytes.
};

/// The straight-line code for one block of a phase.
struct BlockCode {
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  std::array<Range, 2> valid;  ///< The values of kBlockX and kBlockY at which a block touches the image.
  std::vector<Store> stores;
  /// By reduction: the block's sums or least pairs, or for a histogram each pixel's bin.
  std::map<int, Pixel> contributions;
};

/// Writes out every pixel of a block. Equal expressions are one node, so neighbours share their work.
/// Whatever the pixels hold, and wherever the block lies, it reads and writes only within its images.
BlockCode unroll(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan,
                 const Phase& phase);

}  // namespace tapibench::compiler
