#pragma once

#include "compiler/compiler.hpp"
#include "compiler/schedule/fuse.hpp"

namespace tapibench::compiler {

/// A case after the passes that no schedule changes.
struct Lowered {
  Ir ir;
  bool fuses = false;
  std::vector<int> calls;
  std::vector<FuncFacts> facts;
  std::vector<runtime::Layout> layouts;  ///< For each func. A reduction's rows depend on the schedule.
  std::vector<int> generated;            ///< The live funcs that kernels compute, in order.

  Obstacle plan(const KernelChoice& choice, int local_bytes, KernelPlan& into) const {
    return Fuser(ir, facts, layouts).plan(choice, local_bytes, into);
  }
};

/// Padded where only generated kernels see the image.
std::vector<runtime::Layout> choose_layouts(const Ir& ir, const std::vector<FuncFacts>& facts, bool fuses);

/// Gives each stored func a slot, and puts slots in the place of funcs in `program`'s steps. In a fused
/// program, a slot that no later step reads is used again. Returns each func's slot, or -1.
std::vector<int> assign_slots(const Lowered& lowered, const std::vector<runtime::Layout>& layouts,
                              std::vector<Step>& steps, std::vector<Slot>& slots);

/// What a kernel should cost, in microseconds. This only ranks candidates, and is never reported.
double estimate(const KernelPlan& plan, const Machine& machine);
/// Every style that fits the device, the most promising first.
std::vector<std::pair<double, Style>> rank_styles(const Lowered& lowered, const Machine& machine, int first,
                                                  int last, int most_pixels);

/// The cost of the funcs from `first` to `last` as one kernel, with its style; or nothing.
using SegmentCost = std::function<std::optional<std::pair<double, Style>>(int first, int last)>;
/// The cheapest way to cut the funcs into kernels.
std::vector<KernelChoice> cheapest_cuts(const Lowered& lowered, const SegmentCost& cost);
/// The model's cost of each run of funcs, remembered.
SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, int most_pixels);

}  // namespace tapibench::compiler
