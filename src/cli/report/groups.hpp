#pragma once

#include "cli/report/page.hpp"
#include "compiler/compiler.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::report {

/// A compiled program's groups, their kernels, and why each ends where it does.
void add_groups(Page& page, const spec::Case& pipeline, const compiler::Compiled& compiled);

}  // namespace tapibench::report
