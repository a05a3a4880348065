#pragma once

#include "tapibench/compiler/program.hpp"
#include "tapibench/report/page.hpp"
#include "tapibench/spec/case.hpp"

namespace tapibench::report {

/// A compiled program's groups, their kernels, and why each ends where it does.
void add_groups(Page& page, const spec::Case& pipeline, const compiler::Program& program);

}  // namespace tapibench::report
