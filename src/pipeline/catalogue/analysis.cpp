#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/features.hpp>
#endif

#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
std::vector<Op> analysis_ops() {
  static const EnumSet matches{
      {TAPIBENCH_ENUM(TM_SQDIFF), TAPIBENCH_ENUM(TM_SQDIFF_NORMED), TAPIBENCH_ENUM(TM_CCORR),
       TAPIBENCH_ENUM(TM_CCORR_NORMED), TAPIBENCH_ENUM(TM_CCOEFF), TAPIBENCH_ENUM(TM_CCOEFF_NORMED)},
      {}};
  // The two paths treat the gradient outside the image differently, which flips some pixels near the border.
  // Photographs flip up to 0.09 of the perimeter's count, and noise 0.17.
  constexpr Tolerance kEdgeFlips{0, 0, Tolerance::Scale::kElement, 0.25};
  // Windows are summed as differences within a float table of the whole image, which multiplies float's 6e-8
  // by the ratio of their areas: some thousands.
  constexpr Tolerance kFloatTables{0, 1e-3, Tolerance::Scale::kOutput};
  // The smaller eigenvalue is the difference of two terms as large as the larger one, which on an edge is
  // many times any corner's.
  constexpr Tolerance kEigenvalue{0, 1e-4, Tolerance::Scale::kOutput};
  // The CPU samples edge pixels at random and the device takes all, so they cut the same lines into other
  // pieces, and differ on weak ones.
  constexpr Tolerance kSameLines = all_but(0.25, in_pixels(3));
  static const EnumSet circle_methods{{TAPIBENCH_ENUM(HOUGH_GRADIENT), TAPIBENCH_ENUM(HOUGH_GRADIENT_ALT)},
                                      {}};
  const Param block = Param("blockSize", Kind::kInt, "3").within(1, kLargestKernel);
  return {
      Op("Canny", "Finds edges. With a second `in`, the two are the derivatives dx and dy.")

          .with({real("threshold1"),
                 real("threshold2"),
                 Param("apertureSize", Kind::kInt, "3").within(3, 7).odd(),
                 {"L2gradient", Kind::kBool, "false"}})
          .from_neighbours()
          .within(kEdgeFlips)
          .is(TAPIBENCH_FUNCTION(void, Canny,
                                 (InputArray image, OutputArray dst, double threshold1, double threshold2,
                                  int apertureSize, bool L2gradient)))
          .is(TAPIBENCH_FUNCTION(void, Canny,
                                 (InputArray image, InputArray dy, OutputArray dst, double threshold1,
                                  double threshold2, bool L2gradient))),
      Op("cornerHarris", "Gives Harris's corner response.")
          .with({block, Param("ksize", Kind::kInt).within(-1, 31).odd(), real("k"), border_type()})
          .from_neighbours()
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(
              void, cornerHarris,
              (InputArray src, OutputArray dst, int blockSize, int ksize, double k, int borderType))),
      Op("cornerMinEigenVal", "Gives Shi and Tomasi's corner response.")
          .with({block, integer("ksize", "3").within(-1, 31).odd(), border_type()})
          .from_neighbours()
          .within(kEigenvalue)
          .is(TAPIBENCH_FUNCTION(
              void, cornerMinEigenVal,
              (InputArray src, OutputArray dst, int blockSize, int ksize, int borderType))),
      Op("preCornerDetect", "Gives a corner response from second derivatives.")
          .with({integer("ksize").within(1, 31).odd(), border_type()})
          .from_neighbours()
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(void, preCornerDetect,
                                 (InputArray src, OutputArray dst, int ksize, int borderType))),
      Op("goodFeaturesToTrack", "Finds the strongest corners.")
          .moved_in_5("features")

          .with({Param("maxCorners", Kind::kInt).within(0),
                 real("qualityLevel").within(0, 1),
                 real("minDistance").within(0),
                 mask(),
                 block,
                 {"useHarrisDetector", Kind::kBool, "false"},
                 real("k", "0.04")})

          .yielding("corners", Yields::kPoints)
          .is(TAPIBENCH_FUNCTION(
              void, goodFeaturesToTrack,
              (InputArray image, OutputArray corners, int maxCorners, double qualityLevel, double minDistance,
               InputArray mask, int blockSize, bool useHarrisDetector, double k))),
      Op("HoughLines", "Finds lines in an edge image, as rho and theta.")

          .with({real("rho").within(0.001), real("theta").within(0.00001),
                 Param("threshold", Kind::kInt).within(0), real("srn", "0").within(0),
                 real("stn", "0").within(0), real("min_theta", "0"), real("max_theta", "CV_PI")})

          .within(kScaled)
          .yielding("lines", Yields::kPoints)
          .is(TAPIBENCH_FUNCTION(
              void, HoughLines,
              (InputArray image, OutputArray lines, double rho, double theta, int threshold, double srn,
               double stn, double min_theta, double max_theta))),
      Op("HoughLinesP", "Finds pieces of lines in an edge image, as their two ends.")
          .with({real("rho").within(0.001), real("theta").within(0.00001), integer("threshold").within(0),
                 real("minLineLength", "0").within(0), real("maxLineGap", "0").within(0)})
          .yielding("lines", Yields::kSegments)
          .within(kSameLines)
          .is(TAPIBENCH_FUNCTION(void, HoughLinesP,
                                 (InputArray image, OutputArray lines, double rho, double theta,
                                  int threshold, double minLineLength, double maxLineGap))),
      Op("HoughCircles", "Finds circles, as x, y and radius.")
          .with({{"method", circle_methods, "HOUGH_GRADIENT"},
                 real("dp").within(0.1),
                 real("minDist").within(0),
                 real("param1", "100"),
                 real("param2", "100"),
                 integer("minRadius", "0"),
                 integer("maxRadius", "0")})
          .yielding("circles", Yields::kPoints)
          .skipping_result_if_none()
          .within(kScaled)
          .is(TAPIBENCH_FUNCTION(
              void, HoughCircles,
              (InputArray image, OutputArray circles, int method, double dp, double minDist, double param1,
               double param2, int minRadius, int maxRadius))),
      Op("matchTemplate", "Scores a template at every place.")

          .with({{"method", matches}, mask()})
          .needing({"a templ that fits inside the image",
                    [](const Call& c) {
                      return c.in(1).cols() <= c.in().cols() && c.in(1).rows() <= c.in().rows();
                    }})
          .masking_input()
          .from_neighbours()
          .within(kFloatTables)
          .is(TAPIBENCH_FUNCTION(
              void, matchTemplate,
              (InputArray image, InputArray templ, OutputArray dst, int method, InputArray mask))),
  };
}

}  // namespace tapibench::ops
