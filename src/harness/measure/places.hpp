#pragma once

#include "result/checks/difference.hpp"

namespace tapibench::measure {

// Comparisons of outputs that are places in a picture. A pipeline's `max_abs_diff` replaces the distance in
// pixels.

/// By the distance between the two vectors at each pixel.
result::Check compare_flows(const cv::Mat& expected, const cv::Mat& actual,
                            const result::Allowance& allowance);
/// Point by point. The two `found` say which were not lost, and a point that both lost agrees.
result::Check compare_tracks(const cv::Mat& expected, const cv::Mat& actual, const cv::Mat& expected_found,
                             const cv::Mat& actual_found, const result::Allowance& allowance);
/// By how much of each side's length lies near the other's pieces.
result::Check compare_segments(const cv::Mat& expected, const cv::Mat& actual,
                               const result::Allowance& allowance);
/// In any order, by intersection over union.
result::Check compare_rects(const cv::Mat& expected, const cv::Mat& actual,
                            const result::Allowance& allowance);
/// In any order, by place and octave.
result::Check compare_key_points(const cv::Mat& expected, const cv::Mat& actual,
                                 const result::Allowance& allowance);
/// Those of key points that pair up, by the bits that differ.
result::Check compare_descriptors(const cv::Mat& expected, const cv::Mat& actual,
                                  const cv::Mat& expected_points, const cv::Mat& actual_points,
                                  const result::Allowance& allowance);

}  // namespace tapibench::measure
