#include "result/checks/difference.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <opencv2/core.hpp>

namespace tapibench::result {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class T>
cv::Mat row(const std::vector<T>& values) {
  return cv::Mat(values, true).reshape(0, 1);
}

TEST(Difference, OneStepPassesAndTwoDoNot) {
  const Allowance allowance{{1, 0}};
  EXPECT_EQ(compare_elements(row<uchar>({5, 5}), row<uchar>({6, 4}), allowance).status, Match::kMatch);
  const result::Check check = compare_elements(row<uchar>({5, 5}), row<uchar>({6, 7}), allowance);
  EXPECT_EQ(check.status, Match::kMismatch);
  EXPECT_EQ(check.max_abs_diff, 2);
  EXPECT_EQ(check.mismatch_fraction, 0.5);
  EXPECT_EQ(check.detail, "7 at (1, 0) where Mat has 5");
}

TEST(Difference, FlipsAtTheBorderDoNotExcuseLosingAllOfAFewEdges) {
  const Allowance allowance{{0, 0, ops::Tolerance::Scale::kElement, 0.25}};
  cv::Mat edges = cv::Mat::zeros(100, 100, CV_8U);
  edges.row(50).colRange(0, 60) = 255;
  cv::Mat flipped = edges.clone();
  flipped.row(0).colRange(0, 10) = 255;
  EXPECT_EQ(compare_elements(edges, flipped, allowance).status, Match::kMatch);
  EXPECT_EQ(compare_elements(edges, cv::Mat::zeros(100, 100, CV_8U), allowance).status, Match::kMismatch);
}

TEST(Difference, NanAndInfinityEqualOnlyThemselves) {
  const Allowance allowance{{0, 1e-5, ops::Tolerance::Scale::kOutput}};
  const cv::Mat expected = row<float>({kNan, kInfinity, 1});
  EXPECT_EQ(compare_elements(expected, row<float>({-kNan, kInfinity, 1}), allowance).status, Match::kMatch);
  for (const cv::Mat& wrong :
       {row<float>({0, kInfinity, 1}), row<float>({kNan, -kInfinity, 1}), row<float>({kNan, kInfinity, 2})}) {
    EXPECT_EQ(compare_elements(expected, wrong, allowance).status, Match::kMismatch);
  }
}

TEST(Difference, AnotherShapeIsAMismatchWithNoDistance) {
  const result::Check check = compare_elements(row<uchar>({1, 2}), row<uchar>({1}), {});
  EXPECT_EQ(check.status, Match::kMismatch);
  EXPECT_FALSE(check.max_abs_diff);
}

TEST(Difference, PointsMayComeInAnyOrder) {
  const cv::Mat expected = row<cv::Point2f>({{1, 2}, {3, 4}});
  EXPECT_EQ(compare_points(expected, row<cv::Point2f>({{3, 4}, {1, 2}}), {}).status, Match::kMatch);
  EXPECT_EQ(compare_points(expected, row<cv::Point2f>({{1, 2}, {1, 2}}), {}).mismatch_fraction, 0.5);
}

TEST(Difference, AnyPlaceOfAnExtremeWillDo) {
  const cv::Mat source = row<uchar>({1, 9, 1, 5});
  const cv::Mat expected = row<double>({1, 9, 0, 0, 1, 0});
  EXPECT_EQ(compare_extremes(expected, row<double>({1, 9, 2, 0, 1, 0}), source, {}, {}).status,
            Match::kMatch);
  EXPECT_EQ(compare_extremes(expected, row<double>({1, 9, 3, 0, 1, 0}), source, {}, {}).status,
            Match::kMismatch);
}

TEST(Difference, ASpoiledDestinationFailsEverywhereAtEveryDepth) {
  for (const int depth : ops::depths()) {
    cv::Mat expected;
    row<double>({0, 1, 2, 100, 127}).convertTo(expected, depth);
    EXPECT_EQ(compare_elements(expected, wrong_everywhere(expected), {{1, 1e-5}}).mismatch_fraction, 1)
        << depth;
  }
}

}  // namespace
}  // namespace tapibench::result
