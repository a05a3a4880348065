#pragma once

#include "harness/lanes/make.hpp"
#include "harness/lanes/program_runner.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::lanes {

/// The native and fused lanes. They differ in their programs, and in the memory that frames start and end in.
std::unique_ptr<InspectableLane> make_compiled_lane(const Kind& kind, const spec::Case& pipeline,
                                                    const Source& source, SharedGraph graph,
                                                    compiler::Compiled compiled);

}  // namespace tapibench::lanes
