#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "groups.hpp"

namespace tapibench::ops {
namespace {

Param interpolation(const char* name, const char* default_value) {
  static const EnumSet ways{
      {TAPIBENCH_ENUM(INTER_NEAREST), TAPIBENCH_ENUM(INTER_LINEAR), TAPIBENCH_ENUM(INTER_CUBIC),
       TAPIBENCH_ENUM(INTER_AREA), TAPIBENCH_ENUM(INTER_LANCZOS4), TAPIBENCH_ENUM(INTER_LINEAR_EXACT),
       TAPIBENCH_ENUM(INTER_NEAREST_EXACT)},
      {TAPIBENCH_ENUM(WARP_INVERSE_MAP), TAPIBENCH_ENUM(WARP_FILL_OUTLIERS)}};
  return {name, ways, default_value};
}

Param target_size(const char* name) { return Param(name, Kind::kSize, "0x0").within(0, kLargestSide); }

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

std::vector<Op> geometry_ops() {
  const std::vector<Param> warp = {{"M", Kind::kTransform},
                                   target_size("dsize"),
                                   interpolation("flags", "INTER_LINEAR").taking([](auto& way) {
                                     return way.name.find("EXACT") == std::string::npos;
                                   })};
  return {
      Op("resize", "Scales to dsize, or by fx and fy.")
          .with({target_size("dsize"), real("fx", "0").within(0), real("fy", "0").within(0),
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
          .calls([](Call& c) {
            cv::resize(c.in(), c.out(), c.size("dsize"), c.real("fx"), c.real("fy"),
                       c.integer("interpolation"));
          }),
      sampler("warpAffine", "Applies a 2x3 transform.", warp)
          .needing({"an M of 2 rows of 3 floats", has_transform<2>})
          .calls([](Call& c) {
            cv::warpAffine(c.in(), c.out(), c.array("M"), c.size("dsize"), c.integer("flags"),
                           c.integer("borderMode"), c.scalar("borderValue"));
          }),
      sampler("warpPerspective", "Applies a 3x3 transform.", warp)
          .needing({"an M of 3 rows of 3 floats", has_transform<3>})
          .calls([](Call& c) {
            cv::warpPerspective(c.in(), c.out(), c.array("M"), c.size("dsize"), c.integer("flags"),
                                c.integer("borderMode"), c.scalar("borderValue"));
          }),
      sampler("remap", "Samples at the places that maps give.",
              {interpolation("interpolation", "INTER_LINEAR").taking([](auto& way) {
                return way.value <= cv::INTER_LANCZOS4;
              })})
          .reading({"src", "map1", "map2"}, 1)
          .needing({"a map1 of 32FC2 or 16SC2, or a map1 and a map2 of 32FC1 and one size",
                    [](const Call& c) {
                      return c.in(1).type() == CV_32FC2 || c.in(1).type() == CV_16SC2 ||
                             (c.in(1).type() == CV_32FC1 && c.in(2).type() == CV_32FC1 &&
                              c.in(1).sameSize(c.in(2)));
                    }})
          .written("cv::remap({src}, {dst}, {map1}, {map2}, {interpolation}, {borderMode}, {borderValue})")
          .calls([](Call& c) {
            cv::remap(c.in(0), c.out(), c.in(1), c.in(2), c.integer("interpolation"), c.integer("borderMode"),
                      c.scalar("borderValue"));
          }),
      Op("pyrDown", "Blurs and halves.")
          .needing({"a dstsize within a pixel of half the image's",
                    [](const Call& c) {
                      const cv::Size off = c.size("dstsize") * 2 - c.in().size();
                      return c.size("dstsize").empty() ||
                             std::max(std::abs(off.width), std::abs(off.height)) <= 2;
                    }})
          .with({target_size("dstsize"), border_type().taking([](auto& border) {
                   return border.value != cv::BORDER_CONSTANT && border.value != cv::BORDER_ISOLATED;
                 })})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) { cv::pyrDown(c.in(), c.out(), c.size("dstsize"), c.integer("borderType")); }),
      Op("pyrUp", "Doubles and blurs.")
          .needing({"a dstsize within a pixel of twice the image's",
                    [](const Call& c) {
                      const cv::Size off = c.size("dstsize") - c.in().size() * 2;
                      return c.size("dstsize").empty() ||
                             std::max(std::abs(off.width), std::abs(off.height)) <= 1;
                    }})
          .with({target_size("dstsize"),
                 border_type().taking([](auto& border) { return border.value == cv::BORDER_DEFAULT; })})
          .from_neighbours()
          .within(kWeightedSum)
          .calls([](Call& c) { cv::pyrUp(c.in(), c.out(), c.size("dstsize"), c.integer("borderType")); }),
  };
}

}  // namespace tapibench::ops
