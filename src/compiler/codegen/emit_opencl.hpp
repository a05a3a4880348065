#pragma once

#include "compiler/schedule/fuse.hpp"

namespace tapibench::compiler {

// In both, a Kernel's `slots` are funcs, for the caller to replace.

/// Conservative OpenCL C 1.2. It holds none of the user's text.
Kernel emit_kernel(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan);
/// The launches of a func of kind kLibrary.
std::vector<Kernel> emit_library(const Ir& ir, const std::vector<runtime::Layout>& layouts, int func);
/// A file of codegen/kernels/ or runtime/, as it was at build time.
std::string embedded_file(const std::string& name);

}  // namespace tapibench::compiler
