#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>

namespace tapibench::cvtap {

struct Slice {
  cv::Mat parent;
  cv::Point corner;
};

/// If Python's bindings have made `image` of a slice of an array of pixels: that array, and where in it.
std::optional<Slice> slice_of_numpy(const cv::Mat& image);

}  // namespace tapibench::cvtap
