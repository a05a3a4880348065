#pragma once

#include "compiler/codegen/statements.hpp"
#include "compiler/graph/walk.hpp"
#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler {

/// What the writers of one kernel's phases share.
class KernelContext {
 public:
  KernelContext(const Lowered& its_lowered, const KernelPlan& its_plan);

  const Lowered& lowered;
  const Ir& ir;
  const KernelPlan& plan;
  KernelCode code;
  Extent tiles;                    ///< How many there are.
  std::array<Expr, 2> tile_index;  ///< Variables: which of them is this work-group's.

  /// A uniform value of the graph, in the kernel's own pool.
  Expr imported(const Expr& value) { return import_(value); }
  Extent domain_of(int func) { return {imported(ir[func].size.width), imported(ir[func].domain().height)}; }
  Extent size_of(int func) { return {imported(ir[func].size.width), imported(ir[func].size.height)}; }
  int tile_side(int axis) const { return axis == kX ? plan.tile.width : plan.tile.height; }
  /// The memories of a func's image, and of its tile. An image becomes an argument when it is first asked
  /// for.
  int image_memory(int func);
  int tile_memory(int func) const { return tiles_.at(func); }

 private:
  Copier import_;
  std::map<int, int> images_;
  std::map<int, int> tiles_;
};

}  // namespace tapibench::compiler
