#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
namespace {

template <int kRows>
bool has_transform(const Call& c) {
  return c.array("M").size() == cv::Size(3, kRows) && is_float(c.array("M").depth());
}

/// An op that samples its source at computed places, some of which lie outside it.
Op sampler(const char* name, const char* summary, std::vector<Param> params) {
  Param border =
      border_type("BORDER_CONSTANT").taking([](auto& mode) { return mode.value != cv::BORDER_ISOLATED; });
  border.name = "borderMode";
  params.insert(params.end(), {border, {"borderValue", Kind::kScalar, "0"}});
  return Op(name, summary).with(std::move(params)).from_neighbours().within(kWeightedSum);
}

}  // namespace

Param interpolation(const char* name, const char* default_value) {
  static const EnumSet ways{
      {TAPIBENCH_ENUM(INTER_NEAREST), TAPIBENCH_ENUM(INTER_LINEAR), TAPIBENCH_ENUM(INTER_CUBIC),
       TAPIBENCH_ENUM(INTER_AREA), TAPIBENCH_ENUM(INTER_LANCZOS4), TAPIBENCH_ENUM(INTER_LINEAR_EXACT),
       TAPIBENCH_ENUM(INTER_NEAREST_EXACT)},
      {TAPIBENCH_ENUM(WARP_INVERSE_MAP), TAPIBENCH_ENUM(WARP_FILL_OUTLIERS)}};
  return {name, ways, default_value};
}

std::vector<Op> geometry_ops() {
  static const EnumSet polar_ways{
      {TAPIBENCH_ENUM(INTER_NEAREST), TAPIBENCH_ENUM(INTER_LINEAR), TAPIBENCH_ENUM(INTER_CUBIC)},
      {TAPIBENCH_ENUM(WARP_INVERSE_MAP), TAPIBENCH_ENUM(WARP_FILL_OUTLIERS), TAPIBENCH_ENUM(WARP_POLAR_LOG)}};
  // Each level may add a step to the difference of the one before, but blurs that one too.
  constexpr Tolerance kRepeatedSum{2, 1e-5, Tolerance::Scale::kData};
  const Param halving_border = border_type().taking([](auto& border) {
    return border.value != cv::BORDER_CONSTANT && border.value != cv::BORDER_ISOLATED;
  });
  const std::vector<Param> warp = {Param("M", Kind::kTransform).in_pixels(), extent("dsize"),
                                   interpolation("flags", "INTER_LINEAR").taking([](auto& way) {
                                     return way.name.find("EXACT") == std::string::npos;
                                   })};
  return {
      Op("resize", "Scales to dsize, or by fx and fy.")
          .with({extent("dsize"), real("fx", "0").within(0).fixed(), real("fy", "0").within(0).fixed(),
                 interpolation("interpolation", "INTER_LINEAR").taking([](auto& way) {
                   return way.name.find("INTER") == 0;
                 })})
          .needing({"an fx and an fy that keep the output within the limit of 268435456 pixels",
                    [](const Call& c) {
                      const auto side = [](double length) { return std::max(length, 1.0); };
                      return !c.size("dsize").empty() ||
                             side(c.real("fx") * c.in().cols()) * side(c.real("fy") * c.in().rows()) <=
                                 kLargestSide;
                    }})
          .needing({"a dsize, or both fx and fy, for at least one pixel",
                    [](const Call& c) {
                      return !c.size("dsize").empty() ||
                             std::min(c.real("fx") * c.in().cols(), c.real("fy") * c.in().rows()) > 0.5;
                    }})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(
              void, resize,
              (InputArray src, OutputArray dst, Size dsize, double fx, double fy, int interpolation))),
      sampler("warpAffine", "Applies a 2x3 transform.", warp)
          .needing({"an M of 2 rows of 3 floats", has_transform<2>})
          .is(TAPIBENCH_FUNCTION(void, warpAffine,
                                 (InputArray src, OutputArray dst, InputArray M, Size dsize, int flags,
                                  int borderMode, const Scalar& borderValue))),
      sampler("warpPerspective", "Applies a 3x3 transform.", warp)
          .needing({"an M of 3 rows of 3 floats", has_transform<3>})
          .is(TAPIBENCH_FUNCTION(void, warpPerspective,
                                 (InputArray src, OutputArray dst, InputArray M, Size dsize, int flags,
                                  int borderMode, const Scalar& borderValue))),
      sampler("remap", "Samples at the places that maps give.",
              {interpolation("interpolation", "INTER_LINEAR").taking([](auto& way) {
                return way.value <= cv::INTER_LANCZOS4;
              })})

          .needing({"a map1 of 32FC2 or 16SC2, or a map1 and a map2 of 32FC1 and one size",
                    [](const Call& c) {
                      return c.in(1).type() == CV_32FC2 || c.in(1).type() == CV_16SC2 ||
                             (c.in(1).type() == CV_32FC1 && c.in(2).type() == CV_32FC1 &&
                              c.in(1).sameSize(c.in(2)));
                    }})
          .optional("map2")
          .is(TAPIBENCH_FUNCTION(void, remap,
                                 (InputArray src, OutputArray dst, InputArray map1, InputArray map2,
                                  int interpolation, int borderMode, const Scalar& borderValue))),
      Op("warpPolar", "Maps to polar coordinates, or back.")
          .with({extent("dsize"),
                 {"center", Kind::kPlace},
                 real("maxRadius").within(0, kLargestSide).fixed().in_pixels(),
                 {"flags", polar_ways, "INTER_LINEAR|WARP_FILL_OUTLIERS"}})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(
              void, warpPolar,
              (InputArray src, OutputArray dst, Size dsize, Point2f center, double maxRadius, int flags))),
      Op("getRectSubPix", "Cuts out a patch around a place, which an earlier stage may compute.")
          .with(
              {extent("patchSize", "").within(1, kLargestSide), {"center", Kind::kPlace}, depth("patchType")})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(
              void, getRectSubPix,
              (InputArray image, Size patchSize, Point2f center, OutputArray patch, int patchType))),
      Op("pyrDown", "Blurs and halves.")
          .needing({"a dstsize within a pixel of half the image's",
                    [](const Call& c) {
                      const cv::Size off = c.size("dstsize") * 2 - c.in().size();
                      return c.size("dstsize").empty() ||
                             std::max(std::abs(off.width), std::abs(off.height)) <= 2;
                    }})
          .with({extent("dstsize"), halving_border})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, pyrDown,
                                 (InputArray src, OutputArray dst, const Size& dstsize, int borderType))),
      Op("pyrUp", "Doubles and blurs.")
          .needing({"a dstsize within a pixel of twice the image's",
                    [](const Call& c) {
                      const cv::Size off = c.size("dstsize") - c.in().size() * 2;
                      return c.size("dstsize").empty() ||
                             std::max(std::abs(off.width), std::abs(off.height)) <= 1;
                    }})
          .with({extent("dstsize"),
                 border_type().taking([](auto& border) { return border.value == cv::BORDER_DEFAULT; })})
          .from_neighbours()
          .within(kWeightedSum)
          .is(TAPIBENCH_FUNCTION(void, pyrUp,
                                 (InputArray src, OutputArray dst, const Size& dstsize, int borderType))),
      Op("buildPyramid", "Halves again and again. `out` names each level from 1 to maxlevel.")
          .with({integer("maxlevel").within(1, 8).fixed(), halving_border})
          .writing({"level1", "level2", "level3", "level4", "level5", "level6", "level7", "level8"}, 7)
          .within(kRepeatedSum)
          .is(TAPIBENCH_HELPER(void, build_pyramid,
                               (InputArray src, OutputArrayOfArrays dst, int maxlevel, int borderType)))
          .is(TAPIBENCH_WRAPPED(void, buildPyramid,
                                (InputArray src, OutputArrayOfArrays dst, int maxlevel, int borderType))),
  };
}

}  // namespace tapibench::ops
