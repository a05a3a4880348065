#pragma once

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

/// Finds where each stage that the compiled lanes leave to OpenCV should run. Its UMat call must give what
/// Mat's does, on the case's own frames, and make a whole frame faster, end to end. With a seed, a coin
/// decides in place of the times.
std::vector<compiler::Placement> place_calls(const spec::Case& pipeline, const lanes::Source& source,
                                             lanes::Compilation compilation, std::optional<unsigned> seed,
                                             Progress& progress);

}  // namespace tapibench::measure
