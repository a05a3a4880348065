#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <string>

namespace tapibench::inputs {

/// The values that stand for black and white in a picture.
struct Levels {
  double black = 0;
  double white = 0;
};

Levels levels_of(int depth);
/// The maximum in a PGM, PPM or PAM file's header, unless OpenCV's decoder has applied it already.
std::optional<double> stated_white(const std::string& bytes);
/// Takes black to 0 and white to the new depth's.
cv::Mat to_depth(const cv::Mat& image, Levels levels, int depth);
/// Says if `to_depth` would clip or flatten the picture, and which `file_range` would not.
std::optional<std::string> harm_of_converting(const cv::Mat& image, Levels levels, int depth);

}  // namespace tapibench::inputs
