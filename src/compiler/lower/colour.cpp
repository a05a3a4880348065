// The rules for cvtColor and its kin: which code is which conversion, and how cameras lay their pixels out.
#include <opencv2/imgproc.hpp>

#include "compiler/lower/colour_spaces.hpp"
#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

// Each conversion goes from a source's pixel to B, G and R, or from those to another space.

namespace {

Expr full_scale(int depth) {
  return depth == CV_32F ? Expr(1.F) : Expr(static_cast<int>(range_of_depth(depth).high));
}

/// Bilinear. The outermost pixels repeat their neighbours. `shift` moves the pattern in which (1, 1) is blue.
Image demosaic(CallBuilder& s, cv::Point shift) {
  const Image src = s.image();
  const Extent size(max(src.width() - 2, 1), max(src.height() - 2, 1));
  const Image inner = s.define("demosaic", size, s.depth(src), [&](const Expr& x, const Expr& y) {
    const auto at = [&](int dx, int dy) { return s.at(src, x + 1 + dx, y + 1 + dy, 0); };
    const Expr across = at(-1, 0) + at(1, 0);
    const Expr down = at(0, -1) + at(0, 1);
    const Expr corners = descale((at(-1, -1) + at(-1, 1)) + (at(1, -1) + at(1, 1)), 2);
    const Expr blue_column = equal((x + shift.x) & 1, 0);
    const Expr blue_row = equal((y + shift.y) & 1, 0);
    const auto by_site = [&](const Expr& blue, const Expr& beside_blue, const Expr& beside_red,
                             const Expr& red) {
      return select(blue_row, select(blue_column, blue, beside_blue), select(blue_column, beside_red, red));
    };
    const Expr cross = descale(across + down, 2);
    return Pixel{by_site(at(0, 0), descale(across, 1), descale(down, 1), corners),
                 by_site(cross, at(0, 0), at(0, 0), cross),
                 by_site(corners, descale(down, 1), descale(across, 1), at(0, 0))};
  });
  return s.pad(inner, {1, 1}, {1, 1}, {});
}

enum class Space {
  kRgb,
  kGrey,
  kYCrCb,
  kYuv,
  kHsv,
  kHsvFull,
  kHls,
  kHlsFull,
  kLab,
  kLinearLab,
  kI420,
  kYv12,
  kNv12,
  kNv21,
  kYuyv,
  kUyvy,
  kYvyu,
  kBayer,
  kLuma
};

struct Conversion {
  Space from;
  Space to;
  bool swaps;              ///< Red comes first on the side that is RGB; if both are, on one of them.
  cv::Point shift;         ///< Of a Bayer pattern, or the channel that holds the luma.
  bool has_alpha = false;  ///< Unless `dstCn` says otherwise.
};

std::optional<Conversion> conversion_for(int code) {
  using namespace cv;
  static const std::map<int, Conversion> all = [] {
    std::map<int, Conversion> found;
    // The codes alternate: blue first, then red first.
    const auto add = [&](Space from, Space to, const std::vector<int>& codes) {
      for (size_t i = 0; i < codes.size(); ++i) found[codes[i]] = {from, to, i % 2 != 0};
    };
    add(Space::kRgb, Space::kRgb, {COLOR_BGR2BGRA, COLOR_BGR2RGBA, COLOR_BGRA2BGR, COLOR_RGBA2BGR});
    for (const int swap : {COLOR_BGR2RGB, COLOR_BGRA2RGBA}) found[swap] = {Space::kRgb, Space::kRgb, true};
    add(Space::kRgb, Space::kGrey, {COLOR_BGR2GRAY, COLOR_RGB2GRAY, COLOR_BGRA2GRAY, COLOR_RGBA2GRAY});
    add(Space::kGrey, Space::kRgb, {COLOR_GRAY2BGR, COLOR_GRAY2BGRA});
    add(Space::kRgb, Space::kYCrCb, {COLOR_BGR2YCrCb, COLOR_RGB2YCrCb});
    add(Space::kYCrCb, Space::kRgb, {COLOR_YCrCb2BGR, COLOR_YCrCb2RGB});
    add(Space::kRgb, Space::kYuv, {COLOR_BGR2YUV, COLOR_RGB2YUV});
    add(Space::kYuv, Space::kRgb, {COLOR_YUV2BGR, COLOR_YUV2RGB});
    add(Space::kRgb, Space::kHsv, {COLOR_BGR2HSV, COLOR_RGB2HSV});
    add(Space::kRgb, Space::kHsvFull, {COLOR_BGR2HSV_FULL, COLOR_RGB2HSV_FULL});
    add(Space::kHsv, Space::kRgb, {COLOR_HSV2BGR, COLOR_HSV2RGB});
    add(Space::kHsvFull, Space::kRgb, {COLOR_HSV2BGR_FULL, COLOR_HSV2RGB_FULL});
    add(Space::kRgb, Space::kHls, {COLOR_BGR2HLS, COLOR_RGB2HLS});
    add(Space::kRgb, Space::kHlsFull, {COLOR_BGR2HLS_FULL, COLOR_RGB2HLS_FULL});
    add(Space::kHls, Space::kRgb, {COLOR_HLS2BGR, COLOR_HLS2RGB});
    add(Space::kHlsFull, Space::kRgb, {COLOR_HLS2BGR_FULL, COLOR_HLS2RGB_FULL});
    add(Space::kRgb, Space::kLab, {COLOR_BGR2Lab, COLOR_RGB2Lab});
    add(Space::kRgb, Space::kLinearLab, {COLOR_LBGR2Lab, COLOR_LRGB2Lab});
    add(Space::kLab, Space::kRgb, {COLOR_Lab2BGR, COLOR_Lab2RGB});
    add(Space::kLinearLab, Space::kRgb, {COLOR_Lab2LBGR, COLOR_Lab2LRGB});
    add(Space::kRgb, Space::kI420,
        {COLOR_BGR2YUV_I420, COLOR_RGB2YUV_I420, COLOR_BGRA2YUV_I420, COLOR_RGBA2YUV_I420});
    add(Space::kRgb, Space::kYv12,
        {COLOR_BGR2YUV_YV12, COLOR_RGB2YUV_YV12, COLOR_BGRA2YUV_YV12, COLOR_RGBA2YUV_YV12});
    add(Space::kI420, Space::kRgb,
        {COLOR_YUV2BGR_I420, COLOR_YUV2RGB_I420, COLOR_YUV2BGRA_I420, COLOR_YUV2RGBA_I420});
    add(Space::kYv12, Space::kRgb,
        {COLOR_YUV2BGR_YV12, COLOR_YUV2RGB_YV12, COLOR_YUV2BGRA_YV12, COLOR_YUV2RGBA_YV12});
    add(Space::kNv12, Space::kRgb,
        {COLOR_YUV2BGR_NV12, COLOR_YUV2RGB_NV12, COLOR_YUV2BGRA_NV12, COLOR_YUV2RGBA_NV12});
    add(Space::kNv21, Space::kRgb,
        {COLOR_YUV2BGR_NV21, COLOR_YUV2RGB_NV21, COLOR_YUV2BGRA_NV21, COLOR_YUV2RGBA_NV21});
    add(Space::kYuyv, Space::kRgb,
        {COLOR_YUV2BGR_YUY2, COLOR_YUV2RGB_YUY2, COLOR_YUV2BGRA_YUY2, COLOR_YUV2RGBA_YUY2});
    add(Space::kUyvy, Space::kRgb,
        {COLOR_YUV2BGR_UYVY, COLOR_YUV2RGB_UYVY, COLOR_YUV2BGRA_UYVY, COLOR_YUV2RGBA_UYVY});
    add(Space::kYvyu, Space::kRgb,
        {COLOR_YUV2BGR_YVYU, COLOR_YUV2RGB_YVYU, COLOR_YUV2BGRA_YVYU, COLOR_YUV2RGBA_YVYU});
    for (const int luma : {COLOR_YUV2GRAY_420, COLOR_YUV2GRAY_YUY2, COLOR_YUV2GRAY_UYVY})
      found[luma] = {Space::kLuma, Space::kLuma, false, {luma == COLOR_YUV2GRAY_UYVY ? 1 : 0, 0}};
    const std::array<Point, 4> shifts = {{{0, 0}, {1, 0}, {1, 1}, {0, 1}}};  // BG, GB, RG and GR.
    for (int i = 0; i < 4; ++i)
      found[COLOR_BayerBG2BGR + i] =
          found[COLOR_BayerBG2BGRA + i] = {Space::kBayer, Space::kRgb, false, shifts.at(i)};
    for (const int code : {COLOR_BGR2BGRA,      COLOR_BGR2RGBA,      COLOR_BGRA2RGBA,     COLOR_GRAY2BGRA,
                           COLOR_YUV2BGRA_I420, COLOR_YUV2RGBA_I420, COLOR_YUV2BGRA_YV12, COLOR_YUV2RGBA_YV12,
                           COLOR_YUV2BGRA_NV12, COLOR_YUV2RGBA_NV12, COLOR_YUV2BGRA_NV21, COLOR_YUV2RGBA_NV21,
                           COLOR_YUV2BGRA_YUY2, COLOR_YUV2RGBA_YUY2, COLOR_YUV2BGRA_UYVY, COLOR_YUV2RGBA_UYVY,
                           COLOR_YUV2BGRA_YVYU, COLOR_YUV2RGBA_YVYU, COLOR_BayerBG2BGRA,  COLOR_BayerGB2BGRA,
                           COLOR_BayerRG2BGRA,  COLOR_BayerGR2BGRA})
      found[code].has_alpha = true;
    return found;
  }();
  return all.count(code) != 0 ? std::optional(all.at(code)) : std::nullopt;
}

bool has_three_planes(Space space) { return space == Space::kI420 || space == Space::kYv12; }

/// The pixel as B, G, R and, if the source has it, alpha. An RGB source is left in its own order.
Pixel decode(CallBuilder& s, const Image& src, Space from, const Expr& x, const Expr& y) {
  const int depth = s.depth(src);
  const auto of_pair = [&](int index, const Expr& row, int channel) {
    return s.at(src, (x >> 1) * 2 + index, row, channel);
  };
  const auto plane = [&](int index) {
    return s.is_image(1) ? s.at(s.image(1), x >> 1, y >> 1, index)
                         : of_pair(index, (y >> 1) + s.size().height, 0);
  };
  // Below the luma lie two planes of half its width and height, with two of their rows to each of the
  // image's.
  const auto half_plane = [&](int index) {
    const Expr half_row = (y >> 1) + (s.size().height >> 1) * index;
    const Expr row = (half_row >> 1) + s.size().height;
    return select(equal(half_row & 1, 0), s.at(src, x >> 1, row, 0),
                  s.at(src, (x >> 1) + (s.size().width >> 1), row, 0));
  };
  const auto turn = [&](int of_bytes) { return depth == CV_32F ? 360 : of_bytes; };
  Pixel pixel = s.at(src, x, y);
  switch (from) {
    case Space::kGrey:
      return {pixel[0], pixel[0], pixel[0]};
    case Space::kYCrCb:
      return from_chroma(pixel, depth, kYCrCb);
    case Space::kYuv:
      return from_chroma(pixel, depth, kYuv);
    case Space::kHsv:
    case Space::kHsvFull:
      return from_hsv(pixel, turn(from == Space::kHsv ? 180 : 255));
    case Space::kHls:
    case Space::kHlsFull:
      return from_hls(pixel, turn(from == Space::kHls ? 180 : 255));
    case Space::kLab:
    case Space::kLinearLab:
      return from_lab(s, pixel, from == Space::kLinearLab);
    case Space::kI420:
      return from_video(pixel[0], half_plane(0), half_plane(1));
    case Space::kYv12:
      return from_video(pixel[0], half_plane(1), half_plane(0));
    case Space::kNv12:
      return from_video(pixel[0], plane(0), plane(1));
    case Space::kNv21:
      return from_video(pixel[0], plane(1), plane(0));
    case Space::kYuyv:
      return from_video(pixel[0], of_pair(0, y, 1), of_pair(1, y, 1));
    case Space::kYvyu:
      return from_video(pixel[0], of_pair(1, y, 1), of_pair(0, y, 1));
    case Space::kUyvy:
      return from_video(pixel[1], of_pair(0, y, 0), of_pair(1, y, 0));
    default:
      return pixel;
  }
}

bool lacks_16_bits(Space space) { return space >= Space::kHsv && space <= Space::kLinearLab; }

/// What OpenCV demands of a camera's format. Gives the picture's size.
Extent infer_video(Inferrer& s, bool has_planes) {
  const Extent size = s.size();
  cover(!s.is_image(1) || s.channels() == 1, "a luma plane of several channels");
  s.require(s.type() == (has_planes ? CV_8UC1 : CV_8UC2), has_planes ? "an 8UC1 image" : "an 8UC2 image");
  const Expr is_even = equal(size.width & 1, 0);
  // OpenCV 4.6 takes half a pair of pixels, and reads past the row for the rest of it.
  cover(has_planes || !is_even.is(0), "an odd width");
  s.require(is_even, "an even width");
  if (!has_planes) return size;
  if (!s.is_image(1)) {
    s.require(equal(size.height % 3, 0), "rows for an even height, and half as many again");
    return {size.width, size.height / 3 * 2};
  }
  cover(s.type(1) == CV_8UC2, "a chroma plane of one channel");
  s.require(equal(s.size(1) + s.size(1), size), "a chroma plane of half the width and height");
  return size;
}

void infer_colour(Inferrer& s) {
  const int code = s.call.integer("code");
  const auto conversion = conversion_for(code);
  cover(conversion.has_value(), "this colour code");
  const Space from = conversion->from;
  const Space to = conversion->to;
  const bool has_planes = has_three_planes(from) || from == Space::kNv12 || from == Space::kNv21 ||
                          code == cv::COLOR_YUV2GRAY_420;
  s.require(!s.is_image(1) || from == Space::kNv12 || from == Space::kNv21, "a code of NV12 or NV21");
  Extent size = s.size();
  if (has_planes || from == Space::kYuyv || from == Space::kUyvy || from == Space::kYvyu) {
    size = infer_video(s, has_planes);
  } else if (from == Space::kLuma) {
    s.require(s.type() == CV_8UC2, "an 8UC2 image");
  } else {
    cover(from != Space::kRgb || to != Space::kRgb || s.channels() != 1, "a grey image for a code of colour");
    const int channels = from == Space::kGrey || from == Space::kBayer ? 1 : 3;
    s.require(s.channels() == channels || (from == Space::kRgb && s.channels() == 4),
              "other channels for this code");
    s.require(s.depth() != CV_16S && !(s.depth() == CV_16U && (lacks_16_bits(from) || lacks_16_bits(to))) &&
                  !(s.depth() == CV_32F && from == Space::kBayer),
              "another depth for this code");
  }
  if (has_three_planes(to)) {
    s.require_depth({CV_8U}, "an 8-bit image");
    s.require(equal((size.width | size.height) & 1, 0), "an even width and height");
    return s.give({size.width, size.height + (size.height >> 1)}, CV_8U, 1);
  }
  if (to != Space::kRgb) return s.give(size, s.depth(), to == Space::kGrey || to == Space::kLuma ? 1 : 3);
  const int wanted = s.call.has("dstCn") ? s.call.integer("dstCn") : 0;
  s.require(wanted == 0 || wanted >= 3, "a dstCn of 3 or 4");
  const int own = conversion->has_alpha ? 4 : 3;
  s.give(size, s.depth(), wanted > 0 ? wanted : own);
}

void infer_demosaiced(Inferrer& s) {
  const auto conversion = conversion_for(s.call.integer("code"));
  cover(conversion && conversion->from == Space::kBayer, "this colour code");
  infer_colour(s);
}

/// The chroma of each 2x2 pixels is that of the first of them.
void give_three_planes(CallBuilder& s, const Conversion& conversion) {
  const Image src = s.image();
  const Extent half(src.width() >> 1, src.height() >> 1);
  s.give([&](const Expr& x, const Expr& y) {
    const Expr is_luma = y < src.height();
    const Expr is_right = x >= half.width;
    const Expr half_row = (y - src.height()) * 2 + select(is_right, 1, 0);
    const Expr is_first_plane = half_row < half.height;
    Pixel bgr = s.at(src, select(is_luma, x, (x - select(is_right, half.width, 0)) * 2),
                     select(is_luma, y, (half_row - select(is_first_plane, 0, half.height)) * 2));
    if (conversion.swaps) std::swap(bgr[0], bgr[2]);
    Pixel yuv = to_video(bgr);
    if (conversion.to == Space::kYv12) std::swap(yuv[1], yuv[2]);
    return Pixel{select(is_luma, yuv[0], select(is_first_plane, yuv[1], yuv[2]))};
  });
}

void convert_colour(CallBuilder& s) {
  const auto conversion = conversion_for(s.call.integer("code"));
  if (has_three_planes(conversion->to)) return give_three_planes(s, *conversion);
  // OpenCV leaves a Bayer image black if no pixel of it has all its neighbours.
  const Expr is_black = truth(conversion->from == Space::kBayer) & (min(s.size().width, s.size().height) < 3);
  const Image src = conversion->from == Space::kBayer ? demosaic(s, conversion->shift) : s.image();
  const int depth = s.depth(src);
  s.give([&](const Expr& x, const Expr& y) {
    Pixel pixel = decode(s, src, conversion->from, x, y);
    if (conversion->swaps) std::swap(pixel[0], pixel[2]);
    switch (conversion->to) {
      case Space::kLuma:
        return Pixel{pixel[conversion->shift.x]};
      case Space::kGrey:
        return Pixel{grey_of(pixel)};
      case Space::kYCrCb:
        return to_chroma(pixel, depth, kYCrCb);
      case Space::kYuv:
        return to_chroma(pixel, depth, kYuv);
      case Space::kHsv:
        return to_hsv(s, pixel, 180);
      case Space::kHsvFull:
        return to_hsv(s, pixel, 256);
      case Space::kHls:
      case Space::kHlsFull:
        return to_hls(pixel, depth == CV_32F ? 360 : conversion->to == Space::kHls ? 180 : 256);
      case Space::kLab:
      case Space::kLinearLab:
        return to_lab(s, pixel, conversion->to == Space::kLinearLab);
      default:
        pixel.resize(s.result_channels(), full_scale(depth));
        for (Expr& value : pixel) value = select(is_black, constant_like(value, 0), value);
        return pixel;
    }
  });
}

void infer_false_colours(Inferrer& s) {
  s.require(s.type() == CV_8UC1 || s.type() == CV_8UC3, "an 8UC1 or an 8UC3 image");
  s.give(s.size(), CV_8U, 3);
}

/// A colour map is a table that OpenCV's own code fills.
std::vector<Probe> colour_map_probes(const CallBuilder& s) {
  Probe probe = bare_probe(s);
  probe.operands[0] = {all_levels(s, 0)};
  probe.is_whole = true;
  return {probe};
}

void false_colours(CallBuilder& s) {
  cv::Mat colours;
  // With a fourth channel, an entry is one aligned load.
  cv::cvtColor(run_on_mat(s, colour_map_probes(s)[0]), colours, cv::COLOR_BGR2BGRA);
  const Image table = s.table(colours);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Pixel pixel = s.at(s.image(), x, y);
    return s.at(table, pixel.size() == 1 ? pixel[0] : grey_of(pixel), 0, c);
  });
}

}  // namespace

Rules colour_rules() {
  return {{"cvtColor", {infer_colour, convert_colour}},
          {"cvtColorTwoPlane", {infer_colour, convert_colour}},
          {"demosaicing", {infer_demosaiced, convert_colour}},
          {"applyColorMap", {infer_false_colours, false_colours, colour_map_probes}}};
}

}  // namespace tapibench::compiler
