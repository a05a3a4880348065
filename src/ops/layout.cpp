#include <opencv2/imgproc.hpp>
#include <stdexcept>

#include "groups.hpp"

namespace tapibench::ops {
namespace {

void split(Call& c) {
  c.on_images([&](auto& src, auto& /*first*/) {
    using Image = std::decay_t<decltype(src)>;
    const auto channels = static_cast<size_t>(src.channels());
    if (!c.spare_results && c.results.size() != channels)
      throw std::runtime_error("`out` must name one buffer for each channel, or a single one");
    std::vector<Image> planes;
    for (size_t i = 0; i < channels; ++i) planes.push_back(c.results.at(i).image<Image>());
    cv::split(src, planes);
    for (size_t i = 0; i < channels; ++i) c.results[i].image<Image>() = planes[i];
  });
}

}  // namespace

std::vector<Op> layout_ops() {
  static const EnumSet colour_codes{{
#include "colour_codes.inc"
                                    },
                                    {}};
  static const EnumSet turns{{TAPIBENCH_ENUM(ROTATE_90_CLOCKWISE), TAPIBENCH_ENUM(ROTATE_180),
                              TAPIBENCH_ENUM(ROTATE_90_COUNTERCLOCKWISE)},
                             {}};
  const auto side = [](const char* name) { return Param(name, Kind::kInt).within(0, kLargestSide); };
  return {
      Op("cvtColor", "Converts between colour spaces, Bayer and YUV camera formats included.")
          .with({{"code", colour_codes}, Param("dstCn", Kind::kInt, "0").within(0, 4)})
          .within(kWeightedSum)
          .calls([](Call& c) { cv::cvtColor(c.in(), c.out(), c.integer("code"), c.integer("dstCn")); }),

      Op("cvtColorTwoPlane", "Converts NV12 or NV21 that comes as a Y plane and a UV plane.")
          .reading({"src1", "src2"})
          .with({Param("code", colour_codes).taking([](auto& code) {
            return code.name.find("_NV") != std::string::npos && code.name.find("GRAY") == std::string::npos;
          })})
          .within(kWeightedSum)
          .calls([](Call& c) { cv::cvtColorTwoPlane(c.in(0), c.in(1), c.out(), c.integer("code")); }),
      Op("convertTo", "Scales, shifts and converts to another depth.")
          .with({depth("rtype"), real("alpha", "1"), real("beta", "0")})
          .within(kScaled)
          .written("{src}.convertTo({dst}, {rtype}, {alpha}, {beta})")
          .calls([](Call& c) {
            c.on_images([&](auto& src, auto& dst) {
              src.convertTo(dst, c.integer("rtype"), c.real("alpha"), c.real("beta"));
            });
          }),
      Op("copyTo", "Copies all pixels, or those under a mask.")
          .with({mask()})
          .written("{src}.copyTo({dst}, {mask})")
          .calls([](Call& c) { c.in().copyTo(c.out(), c.array("mask")); }),
      Op("setTo", "Sets all pixels of a buffer, or those under a mask.")
          .reading({"dst", "value"})
          .or_scalars()
          .with({mask()})
          .updating()
          .written("{dst}.setTo({value}, {mask})")
          .calls([](Call& c) { c.out().setTo(c.in(1), c.array("mask")); }),
      Op("split", "Gives each channel a buffer. With one `out`, N, they are N, N.1, N.2 and N.3.")
          .yielding(Yields::kPlanes, {"dst0", "dst1", "dst2", "dst3"})
          .written("split_into({src}, {{outs}})")
          .calls(split),
      Op("merge", "Joins images as the channels of one.")
          .reading({"src0", "src1", "src2", "src3"}, 2)
          .written("cv::merge(list_of({{ins}}), {dst})")
          .calls([](Call& c) {
            c.on_images([&](auto& first, auto& dst) { cv::merge(c.all_like(first), dst); });
          }),
      Op("extractChannel", "Takes one channel.")
          .with({Param("coi", Kind::kInt).within(0, 3)})
          .needing({"a coi below the image's count of channels; the first is 0",
                    [](const Call& c) { return c.integer("coi") < c.in().channels(); }})
          .calls([](Call& c) { cv::extractChannel(c.in(), c.out(), c.integer("coi")); }),
      Op("LUT", "Looks each 8-bit element up in a table of 256.")
          .reading({"src", "lut"})
          .needing({"a lut of 256 elements", [](const Call& c) { return c.in(1).total() == 256; }})
          .calls([](Call& c) { cv::LUT(c.in(0), c.in(1), c.out()); }),
      Op("flip", "Mirrors: 0 top to bottom, 1 left to right, -1 both.")
          .with({{"flipCode", Kind::kInt}})
          .calls([](Call& c) { cv::flip(c.in(), c.out(), c.integer("flipCode")); }),
      Op("rotate", "Turns by a multiple of 90 degrees.").with({{"rotateCode", turns}}).calls([](Call& c) {
        cv::rotate(c.in(), c.out(), c.integer("rotateCode"));
      }),
      Op("transpose", "Swaps rows and columns.").calls([](Call& c) { cv::transpose(c.in(), c.out()); }),
      Op("copyMakeBorder", "Adds a border.")
          .with({side("top"),
                 side("bottom"),
                 side("left"),
                 side("right"),
                 border_type("").taking(nullptr),
                 {"value", Kind::kScalar, "0"}})
          .calls([](Call& c) {
            cv::copyMakeBorder(c.in(), c.out(), c.integer("top"), c.integer("bottom"), c.integer("left"),
                               c.integer("right"), c.integer("borderType"), c.scalar("value"));
          }),
      Op("roi", "Makes a view into a buffer, which shares its pixels.")
          .with({Param("rect", Kind::kRect).within(0)})
          .needing({"a rect, [X, Y, W, H], that lies inside the image",
                    [](const Call& c) {
                      const std::vector<double>& rect = c.list("rect");
                      return rect[0] + rect[2] <= c.in().cols() && rect[1] + rect[3] <= c.in().rows();
                    }})
          .yielding(Yields::kView, {"view"})
          .written("{view} = {src}({rect})")
          .calls([](Call& c) {
            c.on_images(
                [&](auto& src, auto& view) { view = src(cv::Rect(c.point("rect"), c.size("rect", 2))); });
          }),
  };
}

}  // namespace tapibench::ops
