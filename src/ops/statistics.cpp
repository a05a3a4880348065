#include <algorithm>
#include <array>

#include "groups.hpp"

namespace tapibench::ops {
namespace {

void mean_std_dev(Call& c) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(c.in(), mean, deviation, c.array("mask"));
  const int channels = c.in().channels();
  std::array<double, 8> both{};
  std::copy_n(deviation.val, channels, std::copy_n(mean.val, channels, both.begin()));
  c.give(both.data(), c.results.size() == 1 ? 2 * channels : channels);
  if (c.results.size() > 1) c.give(deviation.val, channels, 1);
}

void min_max_loc(Call& c) {
  double least = 0;
  double most = 0;
  cv::Point low;
  cv::Point high;
  const bool places = c.in().channels() == 1;  // OpenCV gives none for several channels.
  cv::minMaxLoc(c.in(), &least, &most, places ? &low : nullptr, places ? &high : nullptr, c.array("mask"));
  const std::array<double, 6> numbers = {least, most, 1.0 * low.x, 1.0 * low.y, 1.0 * high.x, 1.0 * high.y};
  c.give(numbers.data(), places ? 6 : 2);
}

}  // namespace

std::vector<Op> statistics_ops() {
  static const EnumSet reductions{{TAPIBENCH_ENUM(REDUCE_SUM), TAPIBENCH_ENUM(REDUCE_AVG),
                                   TAPIBENCH_ENUM(REDUCE_MAX), TAPIBENCH_ENUM(REDUCE_MIN)},
                                  {}};
  // Sums and averages over a whole image, which the device may keep in float.
  constexpr Tolerance kTotal{0, 1e-5, Tolerance::Scale::kTotal, 0, true};
  constexpr Tolerance kAverage{0, 1e-5, Tolerance::Scale::kData, 0, true};
  return {
      Op("mean", "Averages each channel.")
          .with({mask()})
          .yielding(Yields::kScalars, {"mean"})
          .within(kAverage)
          .written("{mean} = numbers_of(cv::mean({src}, {mask}), {src}.channels())")
          .calls([](Call& c) { c.give(cv::mean(c.in(), c.array("mask"))); }),
      Op("meanBySum", "Averages each channel as cv::sum over the pixel count.")
          .yielding(Yields::kScalars, {"mean"})
          .within(kAverage)
          .written(
              "{mean} = numbers_of(cv::sum({src}) / static_cast<double>({src}.total()), {src}.channels())")
          .calls([](Call& c) { c.give(cv::sum(c.in()) / static_cast<double>(c.in().total())); }),
      Op("sum", "Adds up each channel.")
          .yielding(Yields::kScalars, {"sum"})
          .within(kTotal)
          .written("{sum} = numbers_of(cv::sum({src}), {src}.channels())")
          .calls([](Call& c) { c.give(cv::sum(c.in())); }),
      Op("meanStdDev", "Takes each channel's mean and deviation. A single `out` holds both.")
          .with({mask()})
          .yielding(Yields::kScalars, {"mean", "stddev"})
          .within(kWeightedSum)
          .written("mean_and_deviation({src}, {mask}, {{outs}})")
          .calls(mean_std_dev),
      Op("minMaxLoc", "Gives the minimum, the maximum, and the x and y of each.")
          .with({mask()})
          .yielding(Yields::kExtremes, {"extremes"})
          .written("{extremes} = extremes_of({src}, {mask})")
          .calls(min_max_loc),
      Op("norm", "Takes the norm of an image, or of a difference.")
          .reading({"src1", "src2"}, 1)
          .with({norm_type("normType").taking([](auto& norm) { return norm.value != cv::NORM_MINMAX; }),
                 mask()})
          .yielding_number("norm")
          .within(kLongSum)
          .written("{norm}.assign(1, norm_of({src1}, {src2}, {normType}, {mask}))")
          .calls([](Call& c) {
            c.give(c.operands.size() == 1
                       ? cv::norm(c.in(), c.integer("normType"), c.array("mask"))
                       : cv::norm(c.in(0), c.in(1), c.integer("normType"), c.array("mask")));
          }),
      Op("countNonZero", "Counts the elements that are not 0.")
          .yielding_number("count")
          .written("{count}.assign(1, cv::countNonZero({src}))")
          .calls([](Call& c) { c.give(static_cast<double>(cv::countNonZero(c.in()))); }),
      Op("reduce", "Reduces to one row (dim 0) or one column (dim 1).")
          .with({Param("dim", Kind::kInt).within(0, 1), {"rtype", reductions}, depth("dtype")})
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::reduce(c.in(), c.out(), c.integer("dim"), c.integer("rtype"), c.integer("dtype"));
          }),
  };
}

}  // namespace tapibench::ops
