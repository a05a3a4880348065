#pragma once

#include "compiler/graph/ir.hpp"
#include "compiler/schedule/schedule.hpp"

namespace tapibench::compiler {

/// The graph must outlive the result. It adds to the graph's pool of expressions.
Ir lower(const Graph& graph, const Options& options);

}  // namespace tapibench::compiler
