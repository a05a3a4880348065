#pragma once

#include <functional>

#include "result/result.hpp"

namespace tapibench::lanes {

/// What the bound device can do at best, on buffers of about `bytes`. `time` gives some work's typical
/// milliseconds.
result::Floor measure_floor(uint64_t bytes, const std::function<double(const std::function<void()>&)>& time);

}  // namespace tapibench::lanes
