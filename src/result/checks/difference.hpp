#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>

#include "pipeline/ops/op.hpp"
#include "result/result.hpp"

namespace tapibench::result {

/// What a stage's output may differ by. The default admits nothing.
struct Allowance {
  ops::Tolerance tolerance;
  std::optional<double> max_abs_diff;  ///< The pipeline's own bounds, which replace the op's.
  std::optional<double> mismatch_fraction;
  double input_scale = 0;  ///< The size of the stage's inputs, as the tolerance's scale asks.
  bool integer_input = false;

  /// Takes in one of the stage's operands. Do so before an in-place call overwrites it.
  void note_operand(const cv::Mat& operand);
};

/// Completes a check whose `mismatch_fraction` is set.
Check judged(Check check, double largest, const Allowance& allowance, double default_fraction = 0);

/// Element by element. NaN equals NaN, and an infinity equals itself.
Check compare_elements(const cv::Mat& expected, const cv::Mat& actual, const Allowance& allowance);
/// As sets: each element of a Mat is a point.
Check compare_points(const cv::Mat& expected, const cv::Mat& actual, const Allowance& allowance);
/// minMaxLoc's six numbers. A place matches if it holds the extreme value in `source`, under `mask`.
Check compare_extremes(const cv::Mat& expected, const cv::Mat& actual, const cv::Mat& source,
                       const cv::Mat& mask, const Allowance& allowance);

/// Whether it is empty, or has several pixels that are all alike.
bool is_featureless(const cv::Mat& image);
/// An image in which every element is far from `expected`'s.
cv::Mat wrong_everywhere(const cv::Mat& expected);

}  // namespace tapibench::result
