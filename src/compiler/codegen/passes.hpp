#pragma once

// Passes over a kernel's statements, in the order in which they run.

#include "compiler/codegen/statements.hpp"

namespace tapibench::compiler {

/// Shrinks each load of a vector to the half or the lane that is used.
void narrow_loads(KernelCode& code);
/// For a work-group of one item, which needs no barriers, and no atomics in its local memory.
void remove_synchronisation(KernelCode& code);
/// Makes a parameter of each uniform value that the kernel uses, so that the host computes it, once.
void hoist_uniform_values(KernelCode& code);
/// Says which values of straight code get names.
void name_values(KernelCode& code);

}  // namespace tapibench::compiler
