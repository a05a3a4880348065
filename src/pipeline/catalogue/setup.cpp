#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {

// An op without operands takes no UMat, so it runs on the host on every lane.
std::vector<Op> setup_ops() {
  const std::vector<Param> corners = {{"src", Kind::kMatrix}, {"dst", Kind::kMatrix}};
  return {
      Op("getPerspectiveTransform", "Makes the 3x3 transform that takes four points to four others.")
          .moved_in_5("geometry")
          .with({corners[0], corners[1], decomposition("solveMethod")})
          .needing({"a src and a dst of four [X, Y] each",
                    [](const Call& c) {
                      return c.array("src").size() == cv::Size(2, 4) &&
                             c.array("dst").size() == cv::Size(2, 4);
                    }})
          .returning("M")
          .is(TAPIBENCH_UNWATCHED(TAPIBENCH_FUNCTION(Mat, getPerspectiveTransform,
                                                     (InputArray src, InputArray dst, int solveMethod)))),
      Op("getAffineTransform", "Makes the 2x3 transform that takes three points to three others.")
          .moved_in_5("geometry")
          .with(corners)
          .returning("M")
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_FUNCTION(Mat, getAffineTransform, (InputArray src, InputArray dst)))),
      Op("getRotationMatrix2D", "Makes the 2x3 transform that turns and scales about a place.")
          .moved_in_5("geometry")
          .with({{"center", Kind::kPlace}, real("angle"), real("scale", "1")})
          .returning("M")
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_FUNCTION(Mat, getRotationMatrix2D, (Point2f center, double angle, double scale)))),
      Op("invertAffineTransform", "Inverts a 2x3 transform.")
          .moved_in_5("geometry")
          .with({{"M", Kind::kTransform}})
          .is(TAPIBENCH_FUNCTION(void, invertAffineTransform, (InputArray M, OutputArray iM))),
      Op("getGaussianKernel", "Makes a column of Gaussian weights.")
          .with({integer("ksize").within(1, kLargestKernel).fixed(),
                 real("sigma"),
                 {"ktype", Kind::kDepth, "64F"}})
          .returning("kernel")
          .is(TAPIBENCH_UNWATCHED(
              TAPIBENCH_FUNCTION(Mat, getGaussianKernel, (int ksize, double sigma, int ktype)))),
      Op("convertMaps", "Converts remap's maps, as to its faster fixed-point form.")
          .with({{"dstmap1type", Kind::kType}, flag("nninterpolation")})
          .optional("map2")
          .is(TAPIBENCH_FUNCTION(void, convertMaps,
                                 (InputArray map1, InputArray map2, OutputArray dstmap1, OutputArray dstmap2,
                                  int dstmap1type, bool nninterpolation))),
  };
}

}  // namespace tapibench::ops
