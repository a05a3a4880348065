#pragma once

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// Sets an arithmetic node's range, and whether it wraps, from the ranges of its operands.
void find_range(Node& node, Range a, Range b, Range c);

}  // namespace tapibench::compiler
