#pragma once

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <optional>

#include "tapibench/lanes/peer.hpp"

// What the peers need to know of OpenCV's filters.
namespace tapibench::peer {

/// Whether the stage has these many images, all of one type, and gives one of `result` type, or numbers if
/// that is -1.
inline bool is_between(const Call& call, size_t count, int type, int result) {
  const auto fits = [&](const Image* image) { return image != nullptr && image->type == type; };
  return call.inputs.size() == count && std::all_of(call.inputs.begin(), call.inputs.end(), fits) &&
         (result < 0 ? call.outputs.empty() : call.outputs.size() == 1 && call.outputs[0]->type == result);
}

inline int border_of(const Call& call) { return call.integer("borderType") & ~cv::BORDER_ISOLATED; }
inline bool is_centred(const Call& call) {
  return call.integer("anchor", 0) < 0 && call.integer("anchor", 1) < 0;
}

/// The weights of an 8-bit GaussianBlur, if they are the same along both axes.
inline std::optional<std::vector<float>> gaussian_weights(const Call& call) {
  const double sigma = call.number("sigmaX");
  const cv::Size size = call.size("ksize");
  if (size.width != size.height || (call.number("sigmaY") > 0 && call.number("sigmaY") != sigma))
    return std::nullopt;
  const int taps = size.width > 0 ? size.width : cvRound(sigma * 6 + 1) | 1;
  return std::vector<float>(cv::getGaussianKernel(taps, sigma, CV_32F));
}

/// Whether it is the first derivative along one axis, by the 3x3 kernel, unscaled.
inline bool is_plain_sobel(const Call& call) {
  return call.integer("dx") + call.integer("dy") == 1 && call.integer("ksize") == 3 &&
         call.number("scale") == 1 && call.number("delta") == 0;
}

/// The weights of the three channels in a conversion to grey, over 2^15.
inline std::optional<cv::Vec3i> grey_weights(const Call& call) {
  if (!is_between(call, 1, CV_8UC3, CV_8UC1)) return std::nullopt;
  if (call.integer("code") == cv::COLOR_BGR2GRAY) return cv::Vec3i(3735, 19235, 9798);
  if (call.integer("code") == cv::COLOR_RGB2GRAY) return cv::Vec3i(9798, 19235, 3735);
  return std::nullopt;
}

}  // namespace tapibench::peer
