#pragma once

#include <functional>

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

/// Fills the report's schedules. It publishes each lane's default first, which stands if the driver then
/// crashes.
void choose_schedules(const Job& job, const spec::Case& pipeline, const lanes::Source& source,
                      Progress& progress, Report& report, const std::function<void()>& publish);

}  // namespace tapibench::measure
