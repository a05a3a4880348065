#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>
#include <optional>

namespace tapibench::lanes {

/// A running total of what OpenCV has allocated on the device, if it says.
std::optional<uint64_t> device_bytes_allocated();

/// The whole image of which this is a view.
template <class Image>
Image parent_of(Image view) {
  cv::Size whole;
  cv::Point offset;
  view.locateROI(whole, offset);
  return view.adjustROI(offset.y, whole.height - offset.y - view.rows, offset.x,
                        whole.width - offset.x - view.cols);
}

}  // namespace tapibench::lanes
