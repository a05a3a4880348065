#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
namespace {

Op morphology(const char* name, const char* summary, std::vector<Param> params = {}) {
  params.insert(params.end(), {{"kernel", Kind::kElement, "none"},
                               anchor(),
                               Param("iterations", Kind::kInt, "1").within(0, 1000),
                               border_type("BORDER_CONSTANT"),
                               {"borderValue", Kind::kScalar, "none"}});
  return Op(name, summary).with(std::move(params)).from_neighbours();
}

bool is_first_derivative(const Call& c) { return c.integer("dx") + c.integer("dy") == 1; }

}  // namespace

Param border_type(const char* default_value) {
  static const EnumSet borders{
      {TAPIBENCH_ENUM(BORDER_CONSTANT), TAPIBENCH_ENUM(BORDER_REPLICATE), TAPIBENCH_ENUM(BORDER_REFLECT),
       TAPIBENCH_ENUM(BORDER_WRAP), TAPIBENCH_ENUM(BORDER_REFLECT_101), TAPIBENCH_ENUM(BORDER_REFLECT101),
       TAPIBENCH_ENUM(BORDER_DEFAULT)},
      {TAPIBENCH_ENUM(BORDER_ISOLATED)}};
  return Param("borderType", borders, default_value).taking([](auto& border) {
    return border.value != cv::BORDER_WRAP;
  });
}

std::vector<Op> filter_ops() {
  const Param box = Param("ksize", Kind::kSize).within(1, kLargestKernel);
  const Param scale("scale", Kind::kReal, "1");
  const Param delta("delta", Kind::kReal, "0");
  const Param dx = Param("dx", Kind::kInt).within(0, 30);
  const Param dy = Param("dy", Kind::kInt).within(0, 30);
  static const EnumSet operations{
      {TAPIBENCH_ENUM(MORPH_ERODE), TAPIBENCH_ENUM(MORPH_DILATE), TAPIBENCH_ENUM(MORPH_OPEN),
       TAPIBENCH_ENUM(MORPH_CLOSE), TAPIBENCH_ENUM(MORPH_GRADIENT), TAPIBENCH_ENUM(MORPH_TOPHAT),
       TAPIBENCH_ENUM(MORPH_BLACKHAT), TAPIBENCH_ENUM(MORPH_HITMISS)},
      {}};
  return {
      Op("GaussianBlur", "Blurs with a Gaussian kernel.")
          .with({Param("ksize", Kind::kSize).within(0, kLargestKernel).odd_or_auto(),
                 Param("sigmaX", Kind::kReal, "0").within(-1, kLargestKernel),
                 Param("sigmaY", Kind::kReal, "0").within(-1, kLargestKernel), border_type()})
          .needing({"a sigmaX above 0, to derive a ksize of 0 from",
                    [](const Call& c) { return !c.size("ksize").empty() || c.real("sigmaX") > 0; }})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(
              void, GaussianBlur,
              (InputArray src, OutputArray dst, Size ksize, double sigmaX, double sigmaY, int borderType))),
      Op("blur", "Blurs with a normalised box.")
          .with({box, anchor(), border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(
              void, blur, (InputArray src, OutputArray dst, Size ksize, Point anchor, int borderType))),
      Op("Sobel", "Takes a smoothed derivative; a ksize of -1 is Scharr's.")
          .with({depth("ddepth"), dx, dy, Param("ksize", Kind::kInt, "3").within(-1, 31).odd_or_auto(), scale,
                 delta, border_type()})
          .needing({"a dx or a dy above 0, and a ksize above both; with a ksize of -1, they must add up to 1",
                    [](const Call& c) {
                      const int ksize = c.integer("ksize");
                      const int order = std::max(c.integer("dx"), c.integer("dy"));
                      return ksize <= 0 ? is_first_derivative(c) : order > 0 && order < std::max(ksize, 3);
                    }})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, Sobel,
                                 (InputArray src, OutputArray dst, int ddepth, int dx, int dy, int ksize,
                                  double scale, double delta, int borderType))),

      Op("boxFilter", "Sums or averages over a box.")
          .with({depth("ddepth"), box, anchor(), {"normalize", Kind::kBool, "true"}, border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, boxFilter,
                                 (InputArray src, OutputArray dst, int ddepth, Size ksize, Point anchor,
                                  bool normalize, int borderType))),
      Op("sqrBoxFilter", "Sums or averages the squares over a box.")
          .with({depth("ddepth"), box, anchor(), flag("normalize", "true"), border_type()})
          .from_neighbours()
          .within(kLongSum)
          .is(TAPIBENCH_FUNCTION(void, sqrBoxFilter,
                                 (InputArray src, OutputArray dst, int ddepth, Size ksize, Point anchor,
                                  bool normalize, int borderType))),
      Op("medianBlur", "Takes the median of a square.")
          .with({Param("ksize", Kind::kInt).within(1, 255).odd()})
          .from_neighbours()
          .is(TAPIBENCH_FUNCTION(void, medianBlur, (InputArray src, OutputArray dst, int ksize))),
      Op("bilateralFilter", "Blurs, but not across edges.")
          .with({Param("d", Kind::kInt).within(-1, kLargestKernel), real("sigmaColor"),
                 real("sigmaSpace").within(-1, kLargestKernel), border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, bilateralFilter,
                                 (InputArray src, OutputArray dst, int d, double sigmaColor,
                                  double sigmaSpace, int borderType))),
      Op("filter2D", "Correlates with a kernel.")
          .with({depth("ddepth"), {"kernel", Kind::kMatrix}, anchor(), delta, border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, filter2D,
                                 (InputArray src, OutputArray dst, int ddepth, InputArray kernel,
                                  Point anchor, double delta, int borderType))),
      Op("sepFilter2D", "Correlates with a row kernel, then a column kernel.")
          .with({depth("ddepth"),
                 {"kernelX", Kind::kMatrix},
                 {"kernelY", Kind::kMatrix},
                 anchor(),
                 delta,
                 border_type()})
          .needing({"a kernelX and a kernelY of one row or one column each",
                    [](const Call& c) {
                      const auto is_line = [](cv::Size size) { return size.width == 1 || size.height == 1; };
                      return is_line(c.array("kernelX").size()) && is_line(c.array("kernelY").size());
                    }})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, sepFilter2D,
                                 (InputArray src, OutputArray dst, int ddepth, InputArray kernelX,
                                  InputArray kernelY, Point anchor, double delta, int borderType))),
      Op("Scharr", "Takes a first derivative with Scharr's 3x3 kernel.")
          .with({depth("ddepth"), dx, dy, scale, delta, border_type()})
          .needing({"a dx and a dy that add up to 1", is_first_derivative})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, Scharr,
                                 (InputArray src, OutputArray dst, int ddepth, int dx, int dy, double scale,
                                  double delta, int borderType))),
      Op("spatialGradient", "Takes both of Sobel's 3x3 first derivatives.")
          .with({integer("ksize", "3").constant(), border_type().taking([](auto& border) {
                   return border.value == cv::BORDER_DEFAULT || border.value == cv::BORDER_REPLICATE;
                 })})
          .from_neighbours()
          .is(TAPIBENCH_FUNCTION(
              void, spatialGradient,
              (InputArray src, OutputArray dx, OutputArray dy, int ksize, int borderType))),
      Op("Laplacian", "Adds the second derivatives.")
          .with({depth("ddepth"), Param("ksize", Kind::kInt, "1").within(1, 31).odd(), scale, delta,
                 border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, Laplacian,
                                 (InputArray src, OutputArray dst, int ddepth, int ksize, double scale,
                                  double delta, int borderType))),
      morphology("erode", "Takes the minimum under a kernel, 3x3 if there is none.")
          .is(TAPIBENCH_FUNCTION(void, erode,
                                 (InputArray src, OutputArray dst, InputArray kernel, Point anchor,
                                  int iterations, int borderType, const Scalar& borderValue))),
      morphology("dilate", "Takes the maximum under a kernel, 3x3 if there is none.")
          .is(TAPIBENCH_FUNCTION(void, dilate,
                                 (InputArray src, OutputArray dst, InputArray kernel, Point anchor,
                                  int iterations, int borderType, const Scalar& borderValue))),
      morphology("morphologyEx", "Opens, closes, or takes a gradient, top hat or black hat.",
                 {{"operation", operations}})
          .is(TAPIBENCH_FUNCTION(void, morphologyEx,
                                 (InputArray src, OutputArray dst, int operation, InputArray kernel,
                                  Point anchor, int iterations, int borderType, const Scalar& borderValue))),
  };
}

}  // namespace tapibench::ops
