#include "result/checks/difference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <opencv2/core.hpp>

#include "pipeline/ops/call.hpp"

namespace tapibench::result {
namespace {

using ops::is_float;
using ops::shape_of;
using Scale = ops::Tolerance::Scale;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

cv::Mat_<double> row_of(const cv::Mat& image, int y) {
  cv::Mat row;
  image.row(y).reshape(1).convertTo(row, CV_64F);
  return row;
}

/// The largest magnitude, or the sum of all, leaving out what is not finite.
double magnitude(const cv::Mat& image, bool total) {
  if (image.empty()) return 0;
  if (!total && !is_float(image.depth()) && image.depth() != CV_32S) return cv::norm(image, cv::NORM_INF);
  double size = 0;
  for (int y = 0; y < image.rows; ++y) {
    for (const double value : row_of(image, y)) {
      if (std::isfinite(value)) size = total ? size + std::abs(value) : std::max(size, std::abs(value));
    }
  }
  return size;
}

double distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

/// How far an element may be from its expected value.
class Bound {
 public:
  Bound(const cv::Mat& expected, const Allowance& allowance) {
    const ops::Tolerance& tolerance = allowance.tolerance;
    if (allowance.max_abs_diff) {
      absolute_ = *allowance.max_abs_diff;
      return;
    }
    const int depth = expected.depth();
    // Even exact sums may be divided in another order.
    relative_ = tolerance.exact_on_integers && allowance.integer_input ? 1e-12 : tolerance.relative;
    if (depth == CV_16F && relative_ > 0) relative_ = std::max(relative_, 0x1p-10);
    // OpenCL lets a device flush denormal floats to zero.
    if (is_float(depth) && relative_ > 0)
      absolute_ = depth == CV_16F ? 0x1p-24 : std::numeric_limits<float>::min();
    if (!is_float(depth)) absolute_ = tolerance.steps;
    // Near 0 no relative bound holds: a power of 0 is 0 on one side and 4e-18 on the other. So values below a
    // millionth, far less than a step of a 16-bit picture, are allowed what a millionth is.
    if (is_float(depth)) scale_ = 0x1p-20;
    if (tolerance.scale != Scale::kElement)
      scale_ = std::max({scale_, magnitude(expected, false), allowance.input_scale});
  }
  double at(double expected) const {
    return absolute_ + relative_ * std::max(scale_, std::isfinite(expected) ? std::abs(expected) : 0);
  }

 private:
  double absolute_ = 0;
  double relative_ = 0;
  double scale_ = 0;
};

std::vector<std::vector<double>> sorted_points(const cv::Mat& list) {
  std::vector<std::vector<double>> points;
  for (int y = 0; y < list.rows; ++y) {
    const cv::Mat_<double> row = row_of(list, y);
    for (int x = 0; x < row.cols; x += list.channels())
      points.emplace_back(row[0] + x, row[0] + x + list.channels());
  }
  std::sort(points.begin(), points.end());
  return points;
}

}  // namespace

Check judged(Check check, double largest, const Allowance& allowance, double default_fraction) {
  check.max_abs_diff = std::isfinite(largest) ? std::optional(largest) : std::nullopt;
  check.allowed_fraction =
      allowance.mismatch_fraction.value_or(std::max(default_fraction, allowance.tolerance.share));
  check.status = check.mismatch_fraction > check.allowed_fraction ? Match::kMismatch : Match::kMatch;
  return check;
}

void Allowance::note_operand(const cv::Mat& operand) {
  integer_input = !is_float(operand.depth());
  if (tolerance.exact_on_integers && integer_input) return;
  if (tolerance.scale == Scale::kData || tolerance.scale == Scale::kTotal) {
    input_scale = std::max(input_scale, magnitude(operand, tolerance.scale == Scale::kTotal));
  }
}

Check compare_elements(const cv::Mat& expected, const cv::Mat& actual, const Allowance& allowance) {
  if (expected.empty() && actual.empty()) return {};
  if (expected.size() != actual.size() || expected.type() != actual.type()) {
    return {Match::kMismatch, std::nullopt, 1, 0,
            fmt::format("{} where Mat has {}", shape_of(actual), shape_of(expected))};
  }
  Check check;
  std::optional<Bound> bound;
  double largest = 0;
  double worst = 0;
  size_t beyond = 0;
  for (int y = 0; y < expected.rows; ++y) {
    if (std::memcmp(expected.ptr(y), actual.ptr(y), expected.cols * expected.elemSize()) == 0) continue;
    if (!bound) bound.emplace(expected, allowance);
    const cv::Mat_<double> want = row_of(expected, y);
    const cv::Mat_<double> got = row_of(actual, y);
    for (int i = 0; i < want.cols; ++i) {
      const double gap = distance(want(0, i), got(0, i));
      largest = std::max(largest, gap);
      if (gap == 0 || gap <= bound->at(want(0, i))) continue;
      ++beyond;
      if (gap <= worst) continue;
      worst = gap;
      const std::string place =
          expected.total() > 1 ? fmt::format(" at ({}, {})", i / expected.channels(), y) : "";
      check.detail = fmt::format("{:.10g}{} where Mat has {:.10g}", got(0, i), place, want(0, i));
    }
  }
  const auto pixels = static_cast<double>(expected.total());
  check.mismatch_fraction = static_cast<double>(beyond) / (pixels * expected.channels());
  const bool excusable = beyond > 0 && allowance.tolerance.perimeter_share > 0;
  const double perimeter = std::min(pixels, 2.0 * (expected.rows + expected.cols));
  double flips = allowance.tolerance.perimeter_share * perimeter;
  // In a picture with few edges, that would excuse losing them all.
  constexpr double kFewFlips = 4;
  if (excusable) flips = std::min(flips, std::max(kFewFlips, cv::countNonZero(expected.reshape(1)) / 2.0));
  return judged(check, largest, allowance, flips / pixels);
}

Check compare_points(const cv::Mat& expected, const cv::Mat& actual, const Allowance& allowance) {
  const auto wanted = sorted_points(expected);
  const auto got = sorted_points(actual);
  const double allowed = Bound(expected, allowance).at(0);
  std::vector<bool> taken(got.size());
  size_t paired = 0;
  size_t first = 0;
  double largest = 0;
  for (const std::vector<double>& point : wanted) {
    while (first < got.size() && (taken[first] || got[first][0] < point[0] - allowed)) ++first;
    for (size_t i = first; i < got.size() && got[i][0] <= point[0] + allowed; ++i) {
      double gap = point.size() == got[i].size() && !taken[i] ? 0 : kInfinity;
      for (size_t c = 0; c < point.size() && gap <= allowed; ++c)
        gap = std::max(gap, distance(point[c], got[i][c]));
      if (gap > allowed) continue;
      taken[i] = true;
      largest = std::max(largest, gap);
      ++paired;
      break;
    }
  }
  Check check;
  const size_t most = std::max(wanted.size(), got.size());
  if (paired == most) return judged(check, largest, allowance);
  check.mismatch_fraction = static_cast<double>(most - paired) / static_cast<double>(most);
  check.detail = fmt::format("{} points, {} of them among Mat's {}", got.size(), paired, wanted.size());
  return judged(check, kInfinity, allowance);
}

Check compare_extremes(const cv::Mat& expected, const cv::Mat& actual, const cv::Mat& source,
                       const cv::Mat& mask, const Allowance& allowance) {
  if (expected.size() != actual.size() || source.channels() > 1)
    return compare_elements(expected, actual, allowance);
  cv::Mat_<double> got = actual.clone();
  const cv::Mat_<double> want = expected;
  Names wrong;
  for (const int which : {0, 1}) {
    const int at = 2 + 2 * which;
    const cv::Point place(static_cast<int>(got(at)), static_cast<int>(got(at + 1)));
    const bool inside =
        cv::Rect({}, source.size()).contains(place) && (mask.empty() || *mask.ptr(place.y, place.x) != 0);
    if (inside && row_of(source, place.y)(place.x * source.channels()) == want(which)) {
      got(at) = want(at);
      got(at + 1) = want(at + 1);
    }
    if (got(which) != want(which) || got(at) != want(at) || got(at + 1) != want(at + 1)) {
      wrong.push_back(fmt::format("a {} of {} at ({}, {}) where Mat has {} at ({}, {})",
                                  which == 0 ? "minimum" : "maximum", got(which), place.x, place.y,
                                  want(which), want(at), want(at + 1)));
    }
  }
  Check check = compare_elements(want, got, allowance);
  if (check.detail) check.detail = wrong.front();
  return check;
}

bool is_featureless(const cv::Mat& image) {
  if (image.empty()) return true;  // In OpenCV 5 an empty list has a row.
  const size_t size = image.elemSize();
  for (int y = 0; y < image.rows; ++y) {
    // A row equals itself shifted by a pixel only if all its pixels are alike.
    if (std::memcmp(image.ptr(y), image.ptr(0), size) != 0 ||
        std::memcmp(image.ptr(y), image.ptr(y) + size, (image.cols - 1) * size) != 0)
      return false;
  }
  return image.total() != 1;
}

cv::Mat wrong_everywhere(const cv::Mat& expected) {
  // Flipping the top bit moves an integer by half its range. Flipping the next takes a float's exponent far
  // away.
  const size_t width = expected.elemSize1();
  const uchar flip = is_float(expected.depth()) ? 0x40 : 0x80;
  cv::Mat wrong = expected.clone();
  const size_t bytes = wrong.total() * wrong.channels() * width;
  for (size_t top = width - 1; top < bytes; top += width) wrong.data[top] ^= flip;
  return wrong;
}

}  // namespace tapibench::result
