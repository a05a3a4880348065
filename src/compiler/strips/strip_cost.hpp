#pragma once

// What a kernel of strips is expected to cost. A turn is short, so it is written out and counted.

#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler::strips {

/// What one turn takes on a device. It is the same for any shape of tile.
struct TurnCost {
  double cycles = 0;
  double cycles_once = 0;  ///< Of what stays the same all through the innermost loop.
  double edge_cycles = 0;  ///< What a block at the image's edge takes besides.
  double register_bytes = 0;
  int warm_up_turns = 0;
  int length = 0;  ///< In nodes.
};

/// Nothing if the kernel would be too long.
std::optional<TurnCost> cost_of_turn(const Lowered& lowered, const KernelPlan& plan, const Machine& machine);
/// The whole launch.
double microseconds(const Lowered& lowered, const KernelPlan& plan, const TurnCost& turn,
                    const Machine& machine);

}  // namespace tapibench::compiler::strips
