#include "harness/measure/places.hpp"

#include <gtest/gtest.h>

#include <opencv2/core.hpp>
#include <utility>

#include "core/stats/growth.hpp"

namespace tapibench::measure {
namespace {

using result::Match;

template <class Entry>
cv::Mat list(const std::vector<Entry>& entries) {
  cv::Mat_<Entry> column;
  for (const Entry& entry : entries) column.push_back(entry);
  return std::move(column);
}

result::Allowance within(double pixels, double overlap = 0) {
  result::Allowance allowance;
  allowance.tolerance.pixels = pixels;
  allowance.tolerance.overlap = overlap;
  return allowance;
}

TEST(Places, FlowsAreApartByTheLengthOfTheirDifference) {
  const cv::Mat still(1, 2, CV_32FC2, cv::Scalar());
  const cv::Mat moved = list<cv::Vec2f>({{3, 4}, {0, 1}}).reshape(2, 1);
  EXPECT_EQ(compare_flows(still, moved, within(5)).status, Match::kMatch);
  const result::Check check = compare_flows(still, moved, within(4.9));
  EXPECT_EQ(std::tuple(check.status, check.mismatch_fraction, *check.distance_px),
            std::tuple(Match::kMismatch, 0.5, 3.0));
  EXPECT_EQ(compare_flows(still, cv::Mat(1, 2, CV_32FC2, cv::Scalar(NAN)), within(5)).status,
            Match::kMismatch);
}

TEST(Places, OnlyPointsThatWereFoundHaveAPlace) {
  const cv::Mat here = list<cv::Vec2f>({{1, 1}, {5, 5}});
  const cv::Mat there = list<cv::Vec2f>({{1, 1.5}, {90, 90}});
  const cv::Mat first = list<uchar>({1, 0});
  const cv::Mat both = list<uchar>({1, 1});
  EXPECT_EQ(compare_tracks(here, there, first, first, within(1)).status, Match::kMatch);
  EXPECT_EQ(compare_tracks(here, there, both, both, within(1)).status, Match::kMismatch);
  EXPECT_EQ(compare_tracks(here, here, first, both, within(1)).status, Match::kMismatch);
}

TEST(Places, ALineMayBeCutAnywhere) {
  const cv::Mat whole = list<cv::Vec4i>({{0, 10, 100, 10}});
  EXPECT_EQ(compare_segments(whole, list<cv::Vec4i>({{100, 11, 42, 11}, {0, 9, 40, 9}}), within(3)).status,
            Match::kMatch);
  EXPECT_EQ(compare_segments(whole, list<cv::Vec4i>({{0, 10, 50, 10}}), within(3)).status, Match::kMismatch);
  EXPECT_EQ(compare_segments(whole, {}, within(3)).mismatch_fraction, 1);
  EXPECT_EQ(compare_segments(whole, list<cv::Vec4i>({{0, 10, 100, 10}, {INT_MIN, 0, 5, 1 << 30}}), within(3))
                .status,
            Match::kMismatch);
}

TEST(Places, RectanglesPairUpByOverlapInAnyOrder) {
  const cv::Mat found = list<cv::Vec4i>({{0, 0, 10, 10}, {50, 50, 10, 10}});
  EXPECT_EQ(compare_rects(found, list<cv::Vec4i>({{50, 50, 10, 8}, {0, 0, 10, 10}}), within(0, 0.5)).overlap,
            0.8);
  EXPECT_EQ(compare_rects(found, list<cv::Vec4i>({{55, 50, 10, 10}, {0, 0, 10, 10}}), within(0, 0.5)).status,
            Match::kMismatch);
  EXPECT_EQ(
      compare_rects(found.row(0), list<cv::Vec4i>({{0, 0, 10, 10}, {0, 0, 10, 10}}), within(0, 0.5)).status,
      Match::kMismatch);
}

TEST(Places, TheSameStrokesMayBeCutIntoAFewMorePiecesButNotIntoMany) {
  const auto stroke_in = [](int pieces) {
    constexpr int kLength = 120;
    std::vector<cv::Vec4i> lines;
    for (int i = 0; i < pieces; ++i)
      lines.emplace_back(i * kLength / pieces, 5, (i + 1) * kLength / pieces, 5);
    return list(lines);
  };
  EXPECT_EQ(compare_segments(stroke_in(2), stroke_in(6), within(1)).status, Match::kMatch);
  const result::Check check = compare_segments(stroke_in(2), stroke_in(30), within(1));
  EXPECT_EQ(std::tuple(check.status, *check.detail),
            std::tuple(Match::kMismatch, "30 lines where Mat has 2"));
}

TEST(Places, DescriptorsFollowTheirKeyPoints) {
  using Point = cv::Vec<float, 7>;
  const cv::Mat points = list<Point>({{1, 1, 7, 0, 0, 0, 0}, {9, 9, 7, 0, 0, 1, 0}});
  const cv::Mat swapped = list<Point>({{9, 9.5, 7, 0, 0, 1, 0}, {1, 1, 7, 0, 0, 0, 0}});
  EXPECT_EQ(compare_key_points(points, swapped, within(1)).distance_px, 0.25);
  EXPECT_EQ(compare_key_points(points, list<Point>({{1, 1, 7, 0, 0, 0, 0}, {9, 9, 7, 0, 0, 2, 0}}), within(1))
                .status,
            Match::kMismatch);
  const cv::Mat bits = list<uchar>({0x0F, 0xF0});
  EXPECT_EQ(compare_descriptors(bits, list<uchar>({0xF0, 0x0F}), points, swapped, within(1)).max_abs_diff, 0);
  EXPECT_EQ(compare_descriptors(bits, bits, points, swapped, within(1)).status, Match::kMismatch);
}

TEST(Growth, IsSteadyOnlyIfItLastsToTheEnd) {
  const auto growth = [](double stops_at, double per_iteration) {
    std::vector<stats::Reading> readings;
    for (int i = 0; i < 100; ++i)
      readings.push_back({100.0 * i, 100 * std::min<double>(i, stops_at) * per_iteration + i % 3 * 5e6});
    return *stats::growth_of(readings);
  };
  EXPECT_TRUE(growth(100, 40).is_steady);
  EXPECT_DOUBLE_EQ(growth(100, 40).bytes_per_iteration, 40);
  EXPECT_FALSE(growth(75, 4000).is_steady);
  EXPECT_FALSE(growth(100, 0).is_steady);
  EXPECT_FALSE(stats::growth_of(std::vector<stats::Reading>(9)));
}

}  // namespace
}  // namespace tapibench::measure
