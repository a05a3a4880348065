#pragma once

#include "compiler/codegen/reduction.hpp"
#include "compiler/strips/vectors.hpp"

namespace tapibench::compiler::strips {

/// A reduction in a strip. On a CPU, each lane keeps results of its own until the work-item has done all its
/// blocks. A GPU has no registers for those, and takes the lanes one by one anyway.
class LaneReduction {
 public:
  /// Adds what must come before the first turn, apart from a barrier.
  LaneReduction(KernelContext& kernel, Vectors& vectors, int func);

  bool needs_barrier() const { return reduction_.needs_barrier(); }
  /// `x` is the block's start. Only pixels left of `width` count, and only where `counts` holds.
  void gather(const std::vector<Pixel>& block, const Expr& x, const Expr& width, const Expr& counts,
              std::vector<Effect>& effects);
  /// Adds what comes after the last turn.
  void finish(Statements& body);

 private:
  std::vector<Pixel> pixels_of(const Pixel& vectors) const;

  Vectors& vectors_;
  Reduction reduction_;
  Pixel own_;  ///< A vector for each column, if the lanes keep results of their own.
};

}  // namespace tapibench::compiler::strips
