#pragma once

#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

/// Gives where the process's file has these pixels, or kNotKept. It adds them if a replay may need them, and
/// there is room. `value` has their hash.
uint64_t keep_pixels(const Value& value, const cv::Mat& pixels, const Reading& reading,
                     const PixelSink& sink);

}  // namespace tapibench::cvtap
