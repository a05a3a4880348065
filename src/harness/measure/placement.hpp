#pragma once

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

using KeepPlacements = std::function<void(const std::vector<compiler::Placement>&)>;

/// Finds where each stage that the compiled lanes leave to OpenCV should run. Its UMat call must give what
/// Mat's does, on the case's own frames, and make a whole frame faster, end to end. With a seed, a coin
/// decides in place of the times.
/// `keep` gets the answer, and before that one to go by should a UMat call crash.
void place_calls(const spec::Case& pipeline, const lanes::Source& source, lanes::Compilation compilation,
                 std::optional<unsigned> seed, Progress& progress, const KeepPlacements& keep);

}  // namespace tapibench::measure
