#include <opencv2/imgproc.hpp>

#include "core/base/text.hpp"
#include "pipeline/catalogue/declare.hpp"

namespace tapibench::ops {
Param colour_code() {
  static const EnumSet colour_codes{{
#include "colour_codes.inc"
                                    },
                                    {}};
  return {"code", colour_codes};
}

std::vector<Op> layout_ops() {
  static const EnumSet colour_maps{
      {TAPIBENCH_ENUM(COLORMAP_AUTUMN),   TAPIBENCH_ENUM(COLORMAP_BONE),
       TAPIBENCH_ENUM(COLORMAP_JET),      TAPIBENCH_ENUM(COLORMAP_WINTER),
       TAPIBENCH_ENUM(COLORMAP_RAINBOW),  TAPIBENCH_ENUM(COLORMAP_OCEAN),
       TAPIBENCH_ENUM(COLORMAP_SUMMER),   TAPIBENCH_ENUM(COLORMAP_SPRING),
       TAPIBENCH_ENUM(COLORMAP_COOL),     TAPIBENCH_ENUM(COLORMAP_HSV),
       TAPIBENCH_ENUM(COLORMAP_PINK),     TAPIBENCH_ENUM(COLORMAP_HOT),
       TAPIBENCH_ENUM(COLORMAP_PARULA),   TAPIBENCH_ENUM(COLORMAP_MAGMA),
       TAPIBENCH_ENUM(COLORMAP_INFERNO),  TAPIBENCH_ENUM(COLORMAP_PLASMA),
       TAPIBENCH_ENUM(COLORMAP_VIRIDIS),  TAPIBENCH_ENUM(COLORMAP_CIVIDIS),
       TAPIBENCH_ENUM(COLORMAP_TWILIGHT), TAPIBENCH_ENUM(COLORMAP_TWILIGHT_SHIFTED),
       TAPIBENCH_ENUM(COLORMAP_TURBO),    TAPIBENCH_ENUM(COLORMAP_DEEPGREEN)},
      {}};
  static const EnumSet turns{{TAPIBENCH_ENUM(ROTATE_90_CLOCKWISE), TAPIBENCH_ENUM(ROTATE_180),
                              TAPIBENCH_ENUM(ROTATE_90_COUNTERCLOCKWISE)},
                             {}};
  const auto side = [](const char* name) { return integer(name).within(0, kLargestSide).fixed(); };
  const Names images = {"src0", "src1", "src2", "src3", "src4", "src5", "src6", "src7"};
  return {
    Op("cvtColor", "Converts between colour spaces, Bayer and YUV camera formats included.")
        .with({colour_code(), integer("dstCn", "0").within(0, 4).fixed()})
        .within(kWeightedSum)
        .is(TAPIBENCH_FUNCTION(void, cvtColor, (InputArray src, OutputArray dst, int code, int dstCn))),

        Op("cvtColorTwoPlane", "Converts NV12 or NV21 that comes as a Y plane and a UV plane.")

            .with({colour_code().taking([](auto& code) {
              return code.name.find("_NV") != std::string::npos &&
                     code.name.find("GRAY") == std::string::npos;
            })})
            .within(kWeightedSum)
            .is(TAPIBENCH_FUNCTION(void, cvtColorTwoPlane,
                                   (InputArray src1, InputArray src2, OutputArray dst, int code))),
        Op("demosaicing", "Makes colours from a Bayer mosaic.")
            .with({colour_code().taking(
                       [](auto& code) { return code.name.find("Bayer") != std::string::npos; }),
                   integer("dstCn", "0").within(0, 4).fixed()})
            .from_neighbours()
            .is(TAPIBENCH_FUNCTION(void, demosaicing,
                                   (InputArray src, OutputArray dst, int code, int dstCn))),
        Op("applyColorMap", "Shows grey levels in false colours.")
            .with({{"colormap", colour_maps}})
            .is(TAPIBENCH_FUNCTION(void, applyColorMap, (InputArray src, OutputArray dst, int colormap))),
        Op("convertTo", "Scales, shifts and converts to another depth.")
            .with({depth("rtype"), real("alpha", "1"), real("beta", "0")})
            .within(kScaled)
            .is(TAPIBENCH_MEMBER(void, convertTo, (OutputArray dst, int rtype, double alpha, double beta))),
#if CV_VERSION_MAJOR < 5
        Op("convertFp16", "Converts 32F to half floats in 16S, or back.")
            .within({1})
            .is(TAPIBENCH_FUNCTION(void, convertFp16, (InputArray src, OutputArray dst))),
#endif
        Op("copyTo", "Copies all pixels, or those under a mask.")
            .with({mask()})
            .is(TAPIBENCH_MEMBER(void, copyTo, (OutputArray dst, InputArray mask))),
        Op("clone", "Copies into a new buffer, on every call.")
            .returning("dst")
            .replacing_result()
            .is(TAPIBENCH_UNWATCHED(TAPIBENCH_MEMBER(UMat, clone, ()))),
        Op("setTo", "Sets all pixels of a buffer, or those under a mask.")
            .reading({"dst", "value"})
            .or_scalars()
            .with({mask()})
            .updating()
            .writing({"dst"})
            .is(TAPIBENCH_CHANGING_MEMBER(setTo, (InputArray value, InputArray mask))),
        Op("split", "Gives each channel a buffer. With one `out`, N, they are N, N.1, N.2 and N.3.")

            .writing({"dst0", "dst1", "dst2", "dst3"}, 3)
            .yielding("dst0", Yields::kPlanes)
            .is(TAPIBENCH_FUNCTION(void, split, (InputArray src, OutputArrayOfArrays mv)))
            .is(TAPIBENCH_WRAPPED(void, split, (const Mat& src, Mat* mv))),
        Op("merge", "Joins images as the channels of one.")
            .reading({"src0", "src1", "src2", "src3"}, 2)
            .is(TAPIBENCH_FUNCTION(void, merge, (InputArrayOfArrays mv, OutputArray dst)))
            .is(TAPIBENCH_WRAPPED(void, merge, (const Mat* mv, size_t count, OutputArray dst))),
        Op("extractChannel", "Takes one channel.")
            .with({Param("coi", Kind::kInt).within(0, 3)})
            .needing({"a coi below the image's count of channels; the first is 0",
                      [](const Call& c) { return c.integer("coi") < c.in().channels(); }})
            .is(TAPIBENCH_FUNCTION(void, extractChannel, (InputArray src, OutputArray dst, int coi))),
        Op("insertChannel", "Overwrites one channel of the buffer that `out` or a second `in` names.")
            .with({integer("coi").within(0, 3)})
            .needing({"a buffer to change, named by `out`, of src's size and depth and with more than coi "
                      "channels",
                      [](const Call& c) {
                        return c.out().sameSize(c.in()) && c.integer("coi") < c.out().channels();
                      }})
            .is(TAPIBENCH_FUNCTION(void, insertChannel, (InputArray src, InputOutputArray dst, int coi))),
        Op("mixChannels", "Copies channels by pairs of numbers. Several outputs must exist already.")
            .with({Param("fromTo", Kind::kList).within(-1, 15)})
            .reading({"src0", "src1", "src2", "src3"}, 3)
            .writing({"dst0", "dst1", "dst2", "dst3"}, 3)
            .updating()
            .is(TAPIBENCH_HELPER(
                void, mix_channels,
                (InputArrayOfArrays src, InputOutputArrayOfArrays dst, const std::vector<int>& fromTo)))
            .is(TAPIBENCH_WRAPPED(
                void, mixChannels,
                (InputArrayOfArrays src, InputOutputArrayOfArrays dst, const std::vector<int>& fromTo))),
        Op("hconcat", "Sets images side by side.")
            .reading(images, images.size() - 2)
            .is(TAPIBENCH_FUNCTION(void, hconcat, (InputArrayOfArrays src, OutputArray dst)))
            .is(TAPIBENCH_WRAPPED(void, hconcat, (const Mat* src, size_t count, OutputArray dst))),
        Op("vconcat", "Stacks images.")
            .reading(images, images.size() - 2)
            .is(TAPIBENCH_FUNCTION(void, vconcat, (InputArrayOfArrays src, OutputArray dst)))
            .is(TAPIBENCH_WRAPPED(void, vconcat, (const Mat* src, size_t count, OutputArray dst))),
        Op("repeat", "Tiles an image.")
            .with({side("ny").within(1, kLargestKernel), side("nx").within(1, kLargestKernel)})
            .is(TAPIBENCH_FUNCTION(void, repeat, (InputArray src, int ny, int nx, OutputArray dst))),
        Op("LUT", "Looks each 8-bit element up in a table of 256.")

            .needing({"a lut of 256 elements", [](const Call& c) { return c.in(1).total() == 256; }})
            .is(TAPIBENCH_FUNCTION(void, LUT, (InputArray src, InputArray lut, OutputArray dst))),
        Op("flip", "Mirrors: 0 top to bottom, 1 left to right, -1 both.")
            .with({{"flipCode", Kind::kInt}})
            .is(TAPIBENCH_FUNCTION(void, flip, (InputArray src, OutputArray dst, int flipCode))),
        Op("rotate", "Turns by a multiple of 90 degrees.")
            .with({{"rotateCode", turns}})
            .is(TAPIBENCH_FUNCTION(void, rotate, (InputArray src, OutputArray dst, int rotateCode))),
        Op("transpose", "Swaps rows and columns.")
            .is(TAPIBENCH_FUNCTION(void, transpose, (InputArray src, OutputArray dst))),
        Op("copyMakeBorder", "Adds a border.")
            .with({side("top"),
                   side("bottom"),
                   side("left"),
                   side("right"),
                   border_type("").taking(nullptr),
                   {"value", Kind::kScalar, "0"}})
            .is(TAPIBENCH_FUNCTION(void, copyMakeBorder,
                                   (InputArray src, OutputArray dst, int top, int bottom, int left, int right,
                                    int borderType, const Scalar& value))),
        Op("paste",
           "Copies an image into the buffer that `out` or a second `in` names, with its corner at a place.")
            .with({{"corner", Kind::kPoint}})
            .needing(
                {"a buffer to change, named by `out`, of src's type and with room for src at that corner",
                 [](const Call& c) {
                   const cv::Rect rect(c.point("corner"), c.in().size());
                   return c.out().type() == c.in().type() && (rect & cv::Rect({}, c.out().size())) == rect;
                 }})
            .is(TAPIBENCH_HELPER(void, paste, (InputArray src, InputOutputArray dst, Point corner))),
        Op("roi", "Makes a view into a buffer, which shares its pixels.")
            .with({Param("rect", Kind::kRect).within(0).fixed().settable()})
            .needing({"a rect, [X, Y, W, H], that lies inside the image",
                      [](const Call& c) {
                        const std::vector<double>& rect = c.list("rect");
                        return rect[0] + rect[2] <= c.in().cols() && rect[1] + rect[3] <= c.in().rows();
                      }})

            .reading({"src"})
            .writing({"view"})
            .yielding("view", Yields::kView)
            .calls(
                [](Call& c) {
                  c.on_images([&](auto& src, auto& view) {
                    view = src(cv::Rect(c.point("rect"), c.size("rect", 2)));
                  });
                },
                "{view} = {src}({rect})"),
  };
}

}  // namespace tapibench::ops
