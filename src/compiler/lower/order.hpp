#pragma once

#include "compiler/graph/graph.hpp"

namespace tapibench::compiler {

/// The graph's calls in an order that keeps together those that one kernel could hold. Programs often write
/// independent chains turn about, and kernels are cut from this order. `left_to_opencv` are calls' indices.
std::vector<int> order_for_fusion(const Graph& graph, const std::vector<int>& left_to_opencv);

}  // namespace tapibench::compiler
