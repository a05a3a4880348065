#pragma once

// Copied into each exported header.

#include <opencv2/core/types.hpp>
#include <vector>

namespace tapibench {
namespace ops {
namespace helpers {

using Neighbours = std::vector<std::vector<cv::DMatch>>;  // For each query, its nearest matches.
using Contours = std::vector<std::vector<cv::Point>>;

// An output that OpenCV gives as a std::vector, on the host. A buffer uses one of these.
struct Lists {
  std::vector<cv::Rect> rects;
  std::vector<cv::KeyPoint> key_points;
  std::vector<cv::DMatch> matches;
  Contours contours;
  Neighbours neighbours;
};

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
