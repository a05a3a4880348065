#include "tapibench/ops/call.hpp"

#include <fmt/format.h>

#include <opencv2/core.hpp>

namespace tapibench::ops {

std::string shape_of(const cv::Mat& image) {
  return image.empty() ? "nothing" : fmt::format("{}x{} {}", image.cols, image.rows, type_name(image.type()));
}

cv::Mat literal(const Param& param, const Value& value) {
  const int depth = param.kind == Kind::kTransform ? CV_64F : param.kind == Kind::kMatrix ? CV_32F : CV_8U;
  cv::Mat array;
  cv::Mat(value.numbers).reshape(1, value.rows).convertTo(array, depth);
  return array;
}

}  // namespace tapibench::ops
