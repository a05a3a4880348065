#pragma once

// Where kernels end, and each one's shape.

#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler {

struct PricedConfig {
  double cost = 0;
  TileConfig config;
};

/// Every shape of these funcs' kernel that fits the device, the most promising first.
std::vector<PricedConfig> rank_configs(const Lowered& lowered, const Machine& machine, int first, int last,
                                       int most_pixels);

/// The cost of the funcs from `first` to `last` as one kernel, with its shape; or nothing.
using SegmentCost = std::function<std::optional<PricedConfig>(int first, int last)>;
/// The cheapest way to cut the funcs into kernels, by dynamic programming.
std::vector<KernelChoice> cheapest_cuts(const Lowered& lowered, const SegmentCost& cost);
/// The model's cost of each run of funcs, remembered.
SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, int most_pixels);

}  // namespace tapibench::compiler
