#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
namespace {

void mean_std_dev(Call& c) {
  std::vector<double> mean;
  std::vector<double> deviation;
  helpers::mean_and_deviation(c.in(), c.array("mask"), {&mean, c.results.size() > 1 ? &deviation : &mean});
  c.give(mean);
  if (c.results.size() > 1) c.give(deviation, 1);
}

}  // namespace

std::vector<Op> statistics_ops() {
  static const EnumSet reductions{{TAPIBENCH_ENUM(REDUCE_SUM), TAPIBENCH_ENUM(REDUCE_AVG),
                                   TAPIBENCH_ENUM(REDUCE_MAX), TAPIBENCH_ENUM(REDUCE_MIN)},
                                  {}};
  static const EnumSet likenesses{{TAPIBENCH_ENUM(HISTCMP_CORREL), TAPIBENCH_ENUM(HISTCMP_CHISQR),
                                   TAPIBENCH_ENUM(HISTCMP_INTERSECT), TAPIBENCH_ENUM(HISTCMP_BHATTACHARYYA),
                                   TAPIBENCH_ENUM(HISTCMP_CHISQR_ALT), TAPIBENCH_ENUM(HISTCMP_KL_DIV)},
                                  {}};
  // Sums and averages over a whole image, which the device may keep in float.
  constexpr Tolerance kTotal{0, 1e-5, Tolerance::Scale::kTotal, 0, true};
  constexpr Tolerance kAverage{0, 1e-5, Tolerance::Scale::kData, 0, true};
  return {
      Op("mean", "Averages each channel.")
          .with({mask()})

          .within(kAverage)
          .returning("mean")
          .is(TAPIBENCH_FUNCTION(Scalar, mean, (InputArray src, InputArray mask))),
      Op("meanBySum", "Averages each channel as cv::sum over the pixel count.")

          .within(kAverage)
          .returning("mean")
          .is(TAPIBENCH_HELPER(Scalar, mean_by_sum, (InputArray src))),
      Op("sum", "Adds up each channel.")

          .within(kTotal)
          .returning("sum")
          .is(TAPIBENCH_FUNCTION(Scalar, sum, (InputArray src))),
      Op("meanStdDev", "Takes each channel's mean and deviation. A single `out` holds both.")
          .with({mask()})

          .within(kWeightedSum)
          .reading({"src"})
          .writing({"mean", "stddev"}, 1)
          .yielding("mean", Yields::kScalars)
          .yielding("stddev", Yields::kScalars)
          .calls(mean_std_dev, "mean_and_deviation({src}, {mask}, {{outs}})")
          .is(TAPIBENCH_WRAPPED(void, meanStdDev,
                                (InputArray src, OutputArray mean, OutputArray stddev, InputArray mask))),
      Op("minMaxLoc", "Gives the minimum, the maximum, and the x and y of each.")
          .with({mask()})

          .returning("extremes", "minVal maxVal minX minY maxX maxY")
          .yielding("extremes", Yields::kExtremes)
          .is(TAPIBENCH_HELPER(std::vector<double>, extremes_of, (InputArray src, InputArray mask)))
          .is(TAPIBENCH_WRAPPED(void, minMaxLoc,
                                (InputArray src, double* minVal, double* maxVal, Point* minLoc, Point* maxLoc,
                                 InputArray mask))),
      Op("minMaxIdx", "Gives the minimum and the maximum, without their places.")
          .with({mask()})
          .returning("range", "minVal maxVal")
          .is(TAPIBENCH_HELPER(std::vector<double>, range_of, (InputArray src, InputArray mask)))
          .is(TAPIBENCH_WRAPPED(
              void, minMaxIdx,
              (InputArray src, double* minVal, double* maxVal, int* minIdx, int* maxIdx, InputArray mask))),
      Op("norm", "Takes the norm of an image, or of a difference.")

          .with({norm_type("normType").taking([](auto& norm) { return norm.value != cv::NORM_MINMAX; }),
                 mask()})

          .within(kLongSum)
          .returning("norm")
          .is(TAPIBENCH_FUNCTION(double, norm, (InputArray src1, int normType, InputArray mask)))
          .is(TAPIBENCH_FUNCTION(double, norm,
                                 (InputArray src1, InputArray src2, int normType, InputArray mask))),
      Op("PSNR", "Takes the peak signal-to-noise ratio of two images.")
          .with({real("R", "255")})
          .returning("ratio")
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(double, PSNR, (InputArray src1, InputArray src2, double R))),
      Op("dot", "Adds up the products of two images' elements.")
          .returning("product")
          .within(kLongSum)
          .is(TAPIBENCH_MEMBER(double, dot, (InputArray m))),
      Op("compareHist", "Says how alike two histograms are.")
          .with({{"method", likenesses}})
          .returning("likeness")
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(double, compareHist, (InputArray H1, InputArray H2, int method))),
      Op("countNonZero", "Counts the elements that are not 0.")

          .returning("count")
          .is(TAPIBENCH_FUNCTION(int, countNonZero, (InputArray src))),
      Op("reduce", "Reduces to one row (dim 0) or one column (dim 1).")
          .with({integer("dim").within(0, 1).fixed(), {"rtype", reductions}, depth("dtype")})
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, reduce,
                                 (InputArray src, OutputArray dst, int dim, int rtype, int dtype))),
  };
}

}  // namespace tapibench::ops
