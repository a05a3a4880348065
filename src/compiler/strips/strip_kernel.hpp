#pragma once

// Kernels for devices with few registers, or no local memory of their own. A work-item computes a block of
// one row at a time, as vectors: that is one turn. If the strip slides, it goes down its rows, and carries
// what they share from turn to turn.

#include "compiler/codegen/kernel_context.hpp"

namespace tapibench::compiler::strips {

/// What one work-item does for one block of one row.
struct TurnCode {
  std::vector<Effect> effects;
  Expr inner_variable;    ///< Of the innermost loop.
  int warm_up_turns = 0;  ///< Those that a sliding strip takes before its first row.
};

/// Writes a plan's statements. Nothing if they would have over `most_nodes`, or cannot slide.
std::optional<TurnCode> write_strips(KernelContext& kernel, int most_nodes = INT_MAX);

}  // namespace tapibench::compiler::strips
