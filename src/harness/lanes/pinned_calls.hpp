#pragma once

#include "harness/lanes/make.hpp"
#include "harness/translate/case_graph.hpp"
#include "runtime/program.hpp"

namespace tapibench::lanes {

/// The case, the source and the graph must outlive it.
std::unique_ptr<PinnedCalls> make_pinned_calls(const spec::Case& pipeline, const Source& source,
                                               const translate::CaseGraph& graph,
                                               const runtime::Program& program);

}  // namespace tapibench::lanes
