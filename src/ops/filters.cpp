#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "groups.hpp"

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

template <class Function>
void morph(Call& c, Function function) {
  function(c.in(), c.out(), c.array("kernel"), c.point("anchor"), c.integer("iterations"),
           c.integer("borderType"),
           c.list("borderValue").empty() ? cv::morphologyDefaultBorderValue() : c.scalar("borderValue"));
}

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
          .calls([](Call& c) {
            cv::GaussianBlur(c.in(), c.out(), c.size("ksize"), c.real("sigmaX"), c.real("sigmaY"),
                             c.integer("borderType"));
          }),
      Op("blur", "Blurs with a normalised box.")
          .with({box, anchor(), border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::blur(c.in(), c.out(), c.size("ksize"), c.point("anchor"), c.integer("borderType"));
          }),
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
          .calls([](Call& c) {
            cv::Sobel(c.in(), c.out(), c.integer("ddepth"), c.integer("dx"), c.integer("dy"),
                      c.integer("ksize"), c.real("scale"), c.real("delta"), c.integer("borderType"));
          }),

      Op("boxFilter", "Sums or averages over a box.")
          .with({depth("ddepth"), box, anchor(), {"normalize", Kind::kBool, "true"}, border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::boxFilter(c.in(), c.out(), c.integer("ddepth"), c.size("ksize"), c.point("anchor"),
                          c.flag("normalize"), c.integer("borderType"));
          }),
      Op("medianBlur", "Takes the median of a square.")
          .with({Param("ksize", Kind::kInt).within(1, 255).odd()})
          .from_neighbours()
          .calls([](Call& c) { cv::medianBlur(c.in(), c.out(), c.integer("ksize")); }),
      Op("bilateralFilter", "Blurs, but not across edges.")
          .with({Param("d", Kind::kInt).within(-1, kLargestKernel), real("sigmaColor"),
                 real("sigmaSpace").within(-1, kLargestKernel), border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::bilateralFilter(c.in(), c.out(), c.integer("d"), c.real("sigmaColor"), c.real("sigmaSpace"),
                                c.integer("borderType"));
          }),
      Op("filter2D", "Correlates with a kernel.")
          .with({depth("ddepth"), {"kernel", Kind::kMatrix}, anchor(), delta, border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::filter2D(c.in(), c.out(), c.integer("ddepth"), c.array("kernel"), c.point("anchor"),
                         c.real("delta"), c.integer("borderType"));
          }),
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
          .calls([](Call& c) {
            cv::sepFilter2D(c.in(), c.out(), c.integer("ddepth"), c.array("kernelX"), c.array("kernelY"),
                            c.point("anchor"), c.real("delta"), c.integer("borderType"));
          }),
      Op("Scharr", "Takes a first derivative with Scharr's 3x3 kernel.")
          .with({depth("ddepth"), dx, dy, scale, delta, border_type()})
          .needing({"a dx and a dy that add up to 1", is_first_derivative})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::Scharr(c.in(), c.out(), c.integer("ddepth"), c.integer("dx"), c.integer("dy"),
                       c.real("scale"), c.real("delta"), c.integer("borderType"));
          }),
      Op("Laplacian", "Adds the second derivatives.")
          .with({depth("ddepth"), Param("ksize", Kind::kInt, "1").within(1, 31).odd(), scale, delta,
                 border_type()})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) {
            cv::Laplacian(c.in(), c.out(), c.integer("ddepth"), c.integer("ksize"), c.real("scale"),
                          c.real("delta"), c.integer("borderType"));
          }),
      morphology("erode", "Takes the minimum under a kernel, 3x3 if there is none.").calls([](Call& c) {
        morph(c, cv::erode);
      }),
      morphology("dilate", "Takes the maximum under a kernel, 3x3 if there is none.").calls([](Call& c) {
        morph(c, cv::dilate);
      }),
      morphology("morphologyEx", "Opens, closes, or takes a gradient, top hat or black hat.",
                 {{"operation", operations}})
          .calls([](Call& c) {
            morph(c, [&](const auto& src, const auto& dst, const auto&... rest) {
              cv::morphologyEx(src, dst, c.integer("operation"), rest...);
            });
          }),
  };
}

}  // namespace tapibench::ops
