#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

std::vector<Op> shape_ops() {
  static const EnumSet retrievals{{TAPIBENCH_ENUM(RETR_EXTERNAL), TAPIBENCH_ENUM(RETR_LIST),
                                   TAPIBENCH_ENUM(RETR_CCOMP), TAPIBENCH_ENUM(RETR_TREE)},
                                  {}};
  static const EnumSet approximations{
      {TAPIBENCH_ENUM(CHAIN_APPROX_NONE), TAPIBENCH_ENUM(CHAIN_APPROX_SIMPLE),
       TAPIBENCH_ENUM(CHAIN_APPROX_TC89_L1), TAPIBENCH_ENUM(CHAIN_APPROX_TC89_KCOS)},
      {}};
  static const EnumSet distances{{TAPIBENCH_ENUM(DIST_L1), TAPIBENCH_ENUM(DIST_L2), TAPIBENCH_ENUM(DIST_C)},
                                 {}};
  static const EnumSet masks{
      {TAPIBENCH_ENUM(DIST_MASK_3), TAPIBENCH_ENUM(DIST_MASK_5), TAPIBENCH_ENUM(DIST_MASK_PRECISE)}, {}};
  // Whole numbers are added in doubles, and the third-order sums of a large image outgrow their 53 bits.
  constexpr Tolerance kLargeSums{0, 1e-13, Tolerance::Scale::kOutput};
  const std::vector<Holds> shapes = {Holds::kImage, Holds::kPoints, Holds::kContours};
  const std::vector<Holds> outlines = {Holds::kPoints, Holds::kContours};
  const std::vector<Param> labelling = {integer("connectivity", "8").within(4, 8),
                                        {"ltype", Kind::kDepth, "32S"}};
  return {
      Op("findContours", "Follows the outlines in a binary image.")
          .with({{"mode", retrievals}, {"method", approximations}, {"offset", Kind::kPoint, "[0, 0]"}})
          .yielding("contours", Yields::kContours)
          .yielding("hierarchy", Yields::kRows)
          .optional("hierarchy")
          .is(TAPIBENCH_FUNCTION(void, findContours,
                                 (InputArray image, OutputArrayOfArrays contours, OutputArray hierarchy,
                                  int mode, int method, Point offset))),
      Op("largestContour", "Keeps the contour with the largest cv::contourArea.")
          .moved_in_5("geometry")
          .is(TAPIBENCH_HELPER(void, largest_contour, (const Contours& contours, Contours& largest))),
      Op("contourArea", "Takes the area of one contour.")
          .moved_in_5("geometry")
          .skipping_empty()
          .with({flag("oriented")})
          .accepting("contour", outlines)
          .returning("area")
          .is(TAPIBENCH_FUNCTION(double, contourArea, (InputArray contour, bool oriented))),
      Op("boundingRect", "Gives the rectangle around one contour, some points, or a mask's pixels.")
          .moved_in_5("geometry")
          .accepting("array", shapes)
          .returning("rect", "x y width height")
          .is(TAPIBENCH_FUNCTION(Rect, boundingRect, (InputArray array))),
      Op("minAreaRect", "Gives the smallest turned rectangle around one contour, or some points.")
          .moved_in_5("geometry")
          .skipping_empty()
          .accepting("points", outlines)
          .returning("rect", "x y width height angle")
          .is(TAPIBENCH_FUNCTION(RotatedRect, minAreaRect, (InputArray points))),
      Op("boxPoints", "Makes a contour of a turned rectangle, such as minAreaRect's.")
          .with({{"center", Kind::kPlace}, {"size", Kind::kPlace}, real("angle")})
          .is(TAPIBENCH_HELPER(void, box_contour,
                               (Point2f center, Point2f size, float angle, Contours& box))),
      Op("moments", "Takes the moments of an image, or of one contour.")
          .moved_in_5("geometry")
          .with({flag("binaryImage")})
          .accepting("array", shapes)
          .returning("moments",
                     "m00 m10 m01 m20 m11 m02 m30 m21 m12 m03 mu20 mu11 mu02 mu30 mu21 mu12 mu03 nu20 nu11 "
                     "nu02 nu30 nu21 nu12 nu03")
          .within(kLargeSums)
          .is(TAPIBENCH_FUNCTION(Moments, moments, (InputArray array, bool binaryImage))),
      Op("connectedComponents", "Numbers the connected regions of a binary image.")
          .with(labelling)
          .returning("count")
          .is(TAPIBENCH_FUNCTION(int, connectedComponents,
                                 (InputArray image, OutputArray labels, int connectivity, int ltype))),
      Op("connectedComponentsWithStats", "Numbers them, and gives each one's box, area and centre.")
          .with(labelling)
          .yielding("stats", Yields::kRows)
          .yielding("centroids", Yields::kRows)
          .returning("count")
          .is(TAPIBENCH_FUNCTION(int, connectedComponentsWithStats,
                                 (InputArray image, OutputArray labels, OutputArray stats,
                                  OutputArray centroids, int connectivity, int ltype))),
      Op("distanceTransform", "Gives each pixel its distance from the nearest zero.")
          .with({{"distanceType", distances}, {"maskSize", masks}, {"dstType", Kind::kDepth, "32F"}})
          .within(kPointwise)
          .is(TAPIBENCH_FUNCTION(
              void, distanceTransform,
              (InputArray src, OutputArray dst, int distanceType, int maskSize, int dstType))),
      Op("findNonZero", "Lists the places of the pixels that are not 0.")
          .yielding("idx", Yields::kPoints)
          .is(TAPIBENCH_FUNCTION(void, findNonZero, (InputArray src, OutputArray idx))),
      Op("KeyPoint::convert", "Gives the places of key points, as optical flow takes them.")
          .yielding("points2f", Yields::kPoints)
          .is(TAPIBENCH_HELPER(void, points_of,
                               (const std::vector<KeyPoint>& keypoints, OutputArray points2f))),
  };
}

}  // namespace tapibench::ops
