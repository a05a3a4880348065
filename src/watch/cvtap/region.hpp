#pragma once

#include "watch/cvtap/sites.hpp"

namespace tapibench::cvtap {
/// For a call that is known only by OpenCV's tracing region. `caller` is the function that has it. Says
/// whether to call `end_region`.
bool begin_region(const Name& name, const void* caller);
void end_region();

}  // namespace tapibench::cvtap
