#pragma once

#include <functional>

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

/// One process's measurement of a case. It fills `report`, and calls `publish` whenever there is more to
/// keep.
void measure_case(const Job& job, const spec::Case& pipeline, const lanes::Source& source, Progress& progress,
                  Report& report, const std::function<void()>& publish);

}  // namespace tapibench::measure
