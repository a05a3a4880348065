#pragma once

#include "compiler/codegen/block_memory.hpp"

namespace tapibench::compiler {

/// Writes out every pixel of a block, row by row, for each of `funcs`. Equal expressions are one node, so
/// neighbours share their work, and separable and sliding filters need no special case.
std::map<int, std::vector<Pixel>> unroll(KernelContext& kernel, const Phase& phase, const BlockAxes& axes,
                                         const std::vector<int>& funcs);

}  // namespace tapibench::compiler
