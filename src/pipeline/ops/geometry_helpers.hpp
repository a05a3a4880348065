#pragma once

// The helpers that on OpenCV 5 need its geometry module. Only a header that needs that has a copy of them.

#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#endif

#include "pipeline/ops/lists.hpp"

namespace tapibench {
namespace ops {
namespace helpers {

inline void largest_contour(const Contours& contours, Contours& largest) {
  Contours found;
  double most = -1;
  for (const std::vector<cv::Point>& contour : contours) {
    const double area = cv::contourArea(contour);
    if (area > most) found.assign(1, contour);
    most = std::max(most, area);
  }
  largest = found;
}

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
