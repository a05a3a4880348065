#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

namespace tapibench::spec {

/// An 8-bit picture with a photograph's edge statistics. A few shapes move from frame to frame.
cv::Mat draw_scene(cv::Size size, int channels, uint64_t seed, int frame);

}  // namespace tapibench::spec
