#pragma once

// Where kernels end.

#include "compiler/schedule/shapes.hpp"

namespace tapibench::compiler {

/// The cost of the funcs from `first` to `last` as one kernel, with its shape; or nothing.
using SegmentCost = std::function<std::optional<PricedConfig>(int first, int last)>;
/// The cheapest way to cut the funcs into kernels, by dynamic programming.
std::vector<KernelChoice> cheapest_cuts(const Lowered& lowered, const SegmentCost& cost);
/// The model's cost of each run of funcs, remembered.
SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, Family family, int most_pixels);

}  // namespace tapibench::compiler
