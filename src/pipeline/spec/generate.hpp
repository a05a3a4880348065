#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

#include "pipeline/spec/case.hpp"

namespace tapibench::spec {

/// One frame of a scene, noise, album, fill or values input: the same bytes on every machine.
cv::Mat generate(const Input& input, int frame);

/// An 8UC3 BGR picture as a camera would deliver it, in BT.601's limited range. Its sides must be even.
cv::Mat to_camera_format(const cv::Mat& bgr, PixelFormat::Camera camera);

}  // namespace tapibench::spec
