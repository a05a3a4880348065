#pragma once

// Where a func reads, for a ramp of its own pixels.

#include "compiler/codegen/kernel_context.hpp"
#include "compiler/strips/vectors.hpp"

namespace tapibench::compiler::strips {

/// By axis.
using Place = std::array<VectorValue, 2>;

/// A coordinate as it is away from the image's edges, where no border or limit changes it.
struct InnerCoordinate {
  VectorValue value;
  Expr holds = truth(true);  ///< Whether all the lanes are that far inside.
};

/// Nothing if the coordinate depends on pixels, or is no ramp or scalar even there.
std::optional<InnerCoordinate> inner_coordinate(KernelContext& kernel, const Vectors& vectors,
                                                const Expr& coordinate, const Place& place);
/// Whether a border or a limit may change it near the image's edges.
bool may_be_remapped(const Expr& coordinate);

/// The offsets from `low` to `high`: across, from a multiple of the block's number; down, from one of the
/// row.
struct Span {
  int low = 0;
  int high = 0;
};

/// What one turn of a strip needs of each func.
class Spans {
 public:
  /// The strip computes a block's width of pixels, from `block` times that, in `row`.
  Spans(KernelContext& kernel, const Vectors& vectors, const Expr& block, const Expr& row);

  /// The func's pixels that lie near this ramp, if neighbouring blocks' overlap. Its readers then share them.
  std::optional<Span> shared_across(int func, const VectorValue& x) const;
  /// How many rows further down this one is computed, so that it can be kept from the turn before. It is 0
  /// for a row that the turn must compute itself.
  int step_to_kept_row(int func, const Expr& y) const;

 private:
  void add_reads(int func, int axis, int step, Span span);

  KernelContext& kernel_;
  const Vectors& vectors_;
  std::array<Expr, 2> variables_;
  /// For each axis: by the func, and then by how far its coordinate moves with the variable.
  std::array<std::map<int, std::map<int, Span>>, 2> spans_;
};

}  // namespace tapibench::compiler::strips
