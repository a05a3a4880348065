#pragma once

// What NumPy does with arrays and OpenCV does not. These work on the host. Only an exported header that uses
// one has a copy of this, so it keeps to C++11.

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <opencv2/core.hpp>
#include <vector>

namespace tapibench {
namespace ops {
namespace helpers {

// By how many operands they take, and what they give.
enum Ufunc {
  UFUNC_ABSOLUTE,
  UFUNC_NEGATIVE,
  UFUNC_FLOOR,
  UFUNC_CEIL,
  UFUNC_RINT,
  UFUNC_SQRT,
  UFUNC_ADD,
  UFUNC_SUBTRACT,
  UFUNC_MULTIPLY,
  UFUNC_DIVIDE,
  UFUNC_FLOOR_DIVIDE,
  UFUNC_REMAINDER,
  UFUNC_BITWISE_AND,
  UFUNC_BITWISE_OR,
  UFUNC_BITWISE_XOR,
  UFUNC_MINIMUM,
  UFUNC_MAXIMUM,
  UFUNC_LESS,
  UFUNC_LESS_EQUAL,
  UFUNC_EQUAL,
  UFUNC_NOT_EQUAL,
};
inline bool is_unary(int function) { return function < UFUNC_ADD; }
inline bool is_comparison(int function) { return function >= UFUNC_LESS; }
inline bool takes_depth(int function, int depth) {
  if (function == UFUNC_DIVIDE || (function >= UFUNC_FLOOR && function <= UFUNC_SQRT)) return depth == CV_32F;
  return depth != CV_32F || function < UFUNC_FLOOR_DIVIDE || function > UFUNC_BITWISE_XOR;
}
inline bool is_numpy_depth(int depth) {
  return depth == CV_8U || depth == CV_16U || depth == CV_16S || depth == CV_32S || depth == CV_32F;
}

// As C converts a number on x86: towards zero, and then the low bits are kept.
inline double wrapped(double value, int depth) {
  if (depth == CV_32F) return static_cast<float>(value);
  const int64_t whole = std::abs(value) < 9e18 ? static_cast<int64_t>(value) : 0;
  if (depth == CV_8U) return static_cast<uint8_t>(whole);
  if (depth == CV_16U) return static_cast<uint16_t>(whole);
  return depth == CV_16S ? static_cast<int16_t>(whole) : static_cast<int32_t>(whole);
}

// Before it is wrapped.
inline double ufunc_of(int function, double a, double b, int depth) {
  const auto bits = [](double value) { return static_cast<int64_t>(value); };
  switch (function) {
    case UFUNC_ABSOLUTE:
      return std::abs(a);
    case UFUNC_NEGATIVE:
      return -a;
    case UFUNC_FLOOR:
      return std::floor(a);
    case UFUNC_CEIL:
      return std::ceil(a);
    case UFUNC_RINT:
      return std::nearbyint(a);
    case UFUNC_SQRT:
      return std::sqrt(a);
    case UFUNC_ADD:
      return a + b;
    case UFUNC_SUBTRACT:
      return a - b;
    case UFUNC_MULTIPLY:
      return depth == CV_32F ? a * b : static_cast<int32_t>(bits(a) * bits(b));
    case UFUNC_DIVIDE:
      return a / b;
    case UFUNC_FLOOR_DIVIDE:
      return b == 0 ? 0 : std::floor(a / b);
    case UFUNC_REMAINDER:
      return b == 0 ? 0 : a - b * std::floor(a / b);
    case UFUNC_BITWISE_AND:
      return static_cast<double>(bits(a) & bits(b));
    case UFUNC_BITWISE_OR:
      return static_cast<double>(bits(a) | bits(b));
    case UFUNC_BITWISE_XOR:
      return static_cast<double>(bits(a) ^ bits(b));
    case UFUNC_MINIMUM:
      return a < b || std::isnan(a) ? a : b;
    case UFUNC_MAXIMUM:
      return a > b || std::isnan(a) ? a : b;
    case UFUNC_LESS:
      return a < b ? 1 : 0;
    case UFUNC_LESS_EQUAL:
      return a <= b ? 1 : 0;
    default:
      return (a == b) == (function == UFUNC_EQUAL) ? 1 : 0;
  }
}

// Gives `dst` the result of `element` for the elements of `operands`, which are images of one shape.
template <class Element>
void for_each_element(const std::vector<cv::Mat>& operands, cv::OutputArray dst, int depth, Element element) {
  const cv::Mat& first = operands[0];
  cv::Mat result(first.size(), CV_MAKETYPE(depth, first.channels()));
  std::vector<cv::Mat_<double>> rows(operands.size());
  for (int y = 0; y < first.rows; ++y) {
    for (size_t i = 0; i < operands.size(); ++i) {
      CV_Assert(operands[i].size() == first.size() && operands[i].channels() == first.channels() &&
                is_numpy_depth(operands[i].depth()));
      operands[i].row(y).reshape(1).convertTo(rows[i], CV_64F);
    }
    for (int x = 0; x < rows[0].cols; ++x) rows[0](x) = wrapped(element(rows, x), depth);
    rows[0].reshape(first.channels()).convertTo(result.row(y), depth);
  }
  result.copyTo(dst);
}
using Rows = std::vector<cv::Mat_<double>>;

inline void numpy_ufunc(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, int function) {
  const int depth = src1.depth();
  const bool has_operands = is_unary(function) ? src2.empty() : !src2.empty() && src2.depth() == depth;
  CV_Assert(has_operands && takes_depth(function, depth));
  for_each_element({src1.getMat(), is_unary(function) ? src1.getMat() : src2.getMat()}, dst,
                   is_comparison(function) ? CV_8U : depth, [&](const Rows& rows, int x) {
                     return ufunc_of(function, rows[0](x), rows[1](x), depth);
                   });
}

inline void numpy_astype(cv::InputArray src, cv::OutputArray dst, int ddepth) {
  CV_Assert(is_numpy_depth(ddepth));
  for_each_element({src.getMat()}, dst, ddepth, [&](const Rows& rows, int x) {
    const double value = rows[0](x);
    return ddepth == CV_32F || (value >= INT_MIN && value <= INT_MAX) ? value : INT_MIN;
  });
}

inline void numpy_where(cv::InputArray condition, cv::InputArray src1, cv::InputArray src2,
                        cv::OutputArray dst) {
  CV_Assert(condition.depth() == CV_8U && src1.depth() == src2.depth());
  for_each_element({condition.getMat(), src1.getMat(), src2.getMat()}, dst, src1.depth(),
                   [](const Rows& rows, int x) { return rows[0](x) != 0 ? rows[1](x) : rows[2](x); });
}

inline void numpy_full(cv::OutputArray dst, cv::Size size, int ddepth, double value) {
  CV_Assert(is_numpy_depth(ddepth));
  cv::Mat(size, ddepth, cv::Scalar(value)).copyTo(dst);
}

// The indices along one axis. A negative `start` counts from the end, and a `count` of 0 takes all that fit.
inline std::vector<int> indices_of(int length, int start, int step, int count) {
  if (start < 0) start += length;
  CV_Assert(start >= 0 && start < length && (step != 0 || count > 0));
  if (count == 0) count = (step > 0 ? length - 1 - start : start) / std::abs(step) + 1;
  const int64_t last = start + int64_t{count - 1} * step;
  CV_Assert(last >= 0 && last < length);
  std::vector<int> indices(count);
  for (int i = 0; i < count; ++i) indices[i] = start + i * step;
  return indices;
}

inline void numpy_slice(cv::InputArray src, cv::OutputArray dst, cv::Point start, cv::Point step,
                        cv::Size count) {
  const std::vector<int> xs = indices_of(src.cols(), start.x, step.x, count.width);
  const std::vector<int> ys = indices_of(src.rows(), start.y, step.y, count.height);
  cv::Mat part(static_cast<int>(ys.size()), static_cast<int>(xs.size()), src.type());
  {
    const cv::Mat whole = src.getMat();
    for (int y = 0; y < part.rows; ++y) {
      for (int x = 0; x < part.cols; ++x)
        std::memcpy(part.ptr(y, x), whole.ptr(ys[y], xs[x]), part.elemSize());
    }
  }
  part.copyTo(dst);
}

inline void numpy_set_slice(cv::InputArray src, cv::InputArray part, cv::OutputArray dst, cv::Point start,
                            cv::Point step) {
  CV_Assert(src.type() == part.type() && step.x != 0 && step.y != 0);
  const std::vector<int> xs = indices_of(src.cols(), start.x, step.x, part.cols());
  const std::vector<int> ys = indices_of(src.rows(), start.y, step.y, part.rows());
  cv::Mat whole = src.getMat().clone();
  const cv::Mat pixels = part.getMat().clone();
  for (int y = 0; y < pixels.rows; ++y) {
    for (int x = 0; x < pixels.cols; ++x)
      std::memcpy(whole.ptr(ys[y], xs[x]), pixels.ptr(y, x), pixels.elemSize());
  }
  whole.copyTo(dst);
}

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
