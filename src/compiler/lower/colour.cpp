#include <cfloat>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

// Each conversion goes from a source's pixel to B, G and R, or from those to another space.

namespace {

/// value / 2^bits, rounded.
Expr descale(const Expr& value, int bits) { return (value + (1 << (bits - 1))) >> bits; }

Expr full_scale(int depth) {
  return depth == CV_32F ? Expr(1.F) : Expr(static_cast<int>(range_of_depth(depth).high));
}

Expr grey_of(const Pixel& bgr) {
  if (bgr[0].is_float()) return fma(bgr[2], 0.299F, fma(bgr[1], 0.587F, bgr[0] * 0.114F));
  return descale(bgr[0] * 3735 + bgr[1] * 19235 + bgr[2] * 9798, 15);
}

/// The weights of Y'CrCb or YUV. OpenCV's integer ones are these in 14 bits.
struct ChromaWeights {
  float from_red, from_blue, red, green_of_red, green_of_blue, blue;
  bool blue_first;
};
constexpr ChromaWeights kYCrCb{0.713F, 0.564F, 1.403F, -0.714F, -0.344F, 1.773F, false};
constexpr ChromaWeights kYuv{0.877F, 0.492F, 1.140F, -0.581F, -0.395F, 2.032F, true};
constexpr int kChromaBits = 14;
int fixed_point(float weight) { return cvRound(weight * (1 << kChromaBits)); }

Pixel to_chroma(const Pixel& bgr, int depth, const ChromaWeights& weights) {
  const Expr luma =
      depth == CV_32F ? grey_of(bgr) : descale(bgr[0] * 1868 + bgr[1] * 9617 + bgr[2] * 4899, kChromaBits);
  const auto difference = [&](const Expr& primary, float weight) {
    if (depth == CV_32F) return fma(primary - luma, weight, 0.5F);
    return descale((primary - luma) * fixed_point(weight), kChromaBits) + (depth == CV_8U ? 128 : 32768);
  };
  const Expr red = difference(bgr[2], weights.from_red);
  const Expr blue = difference(bgr[0], weights.from_blue);
  return weights.blue_first ? Pixel{luma, blue, red} : Pixel{luma, red, blue};
}

Pixel from_chroma(const Pixel& pixel, int depth, const ChromaWeights& weights) {
  const Expr middle = depth == CV_32F ? Expr(0.5F) : Expr(depth == CV_8U ? 128 : 32768);
  const Expr red = pixel[weights.blue_first ? 2 : 1] - middle;
  const Expr blue = pixel[weights.blue_first ? 1 : 2] - middle;
  const auto primary = [&](float of_red, float of_blue) {
    if (depth == CV_32F) {  // A weight of 0 is left out, or it would turn an infinity into NaN.
      const Expr with_blue = of_blue != 0 ? fma(blue, of_blue, pixel[0]) : pixel[0];
      return of_red != 0 ? fma(red, of_red, with_blue) : with_blue;
    }
    return pixel[0] + descale(red * fixed_point(of_red) + blue * fixed_point(of_blue), kChromaBits);
  };
  return {primary(0, weights.blue), primary(weights.green_of_red, weights.green_of_blue),
          primary(weights.red, 0)};
}

/// `turn` is the hue of a full circle.
Pixel to_hsv(Builder& builder, const Pixel& bgr, int turn) {
  constexpr int kBits = 12;
  const Expr &b = bgr[0], &g = bgr[1], &r = bgr[2];
  const Expr value = max(max(b, g), r);
  const Expr spread = value - min(min(b, g), r);
  if (value.is_float()) {
    const Expr scale = 60.F / (spread + FLT_EPSILON);
    const Expr hue = select(equal(value, r), (g - b) * scale,
                            select(equal(value, g), fma(b - r, scale, 120.F), fma(r - g, scale, 240.F)));
    return {select(hue < 0.F, hue + 360.F, hue), spread / (abs(value) + FLT_EPSILON), value};
  }
  const auto reciprocal = [&](double numerator, const Expr& level) {
    std::vector<int> quotients = {0};
    for (int divisor = 1; divisor < 256; ++divisor)
      quotients.push_back(cvRound(numerator * (1 << kBits) / divisor));
    return builder.look_up({quotients}, level)[0];
  };
  const Expr sixths =
      select(equal(value, r), g - b, select(equal(value, g), b - r + spread * 2, r - g + spread * 4));
  const Expr hue = descale(sixths * reciprocal(turn / 6.0, spread), kBits);
  return {select(hue < 0, hue + turn, hue), descale(spread * reciprocal(255, value), kBits) & 255, value};
}

Pixel from_hsv(const Pixel& hsv, int turn) {
  const bool bytes = !hsv[0].is_float();
  const Expr saturation = bytes ? to_float(hsv[1]) * (1.F / 255) : hsv[1];
  const Expr value = bytes ? to_float(hsv[2]) * (1.F / 255) : hsv[2];
  const Expr sixths = to_float(hsv[0]) * (6.F / static_cast<float>(turn));
  const Expr whole = floor(sixths);
  const Expr sector = whole - floor((whole + 0.5F) * (1.F / 6)) * 6.F;
  const Expr fraction = sixths - whole;
  const Expr least = value * (1.F - saturation);
  const Expr falling = value * fma(saturation * -1.F, fraction, 1.F);
  const Expr rising = value * fma(saturation * -1.F, 1.F - fraction, 1.F);
  const Pixel cycle = {least, least, rising,
                       value, value, falling};  // Blue's. Green is two sectors ahead, and red four.
  Pixel bgr;
  for (size_t channel = 0; channel < 3; ++channel) {
    Expr level = cycle[(5 + 2 * channel) % 6];
    for (size_t i = 5; i-- > 0;)
      level = select(sector < static_cast<float>(i + 1), cycle[(i + 2 * channel) % 6], level);
    bgr.push_back(bytes ? floor(level * 255.F) : level);  // OpenCV's vector code truncates.
  }
  return bgr;
}

/// BT.601 in video range, in 20 bits.
Pixel from_video(const Expr& luma, const Expr& blue_chroma, const Expr& red_chroma) {
  const Expr base = max(luma - 16, 0) * 1220542 + (1 << 19);
  const Expr u = blue_chroma - 128;
  const Expr v = red_chroma - 128;
  return {(base + u * 2116026) >> 20, (base + (v * -852492 + u * -409993)) >> 20, (base + v * 1673527) >> 20};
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
    for (const int code : {COLOR_BGR2BGRA, COLOR_BGR2RGBA, COLOR_BGRA2RGBA, COLOR_GRAY2BGRA,
                           COLOR_YUV2BGRA_NV12, COLOR_YUV2RGBA_NV12, COLOR_YUV2BGRA_NV21, COLOR_YUV2RGBA_NV21,
                           COLOR_YUV2BGRA_YUY2, COLOR_YUV2RGBA_YUY2, COLOR_YUV2BGRA_UYVY, COLOR_YUV2RGBA_UYVY,
                           COLOR_YUV2BGRA_YVYU, COLOR_YUV2RGBA_YVYU, COLOR_BayerBG2BGRA, COLOR_BayerGB2BGRA,
                           COLOR_BayerRG2BGRA, COLOR_BayerGR2BGRA})
      found[code].has_alpha = true;
    return found;
  }();
  return all.count(code) != 0 ? std::optional(all.at(code)) : std::nullopt;
}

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
  Pixel pixel = s.at(src, x, y);
  switch (from) {
    case Space::kGrey:
      return {pixel[0], pixel[0], pixel[0]};
    case Space::kYCrCb:
      return from_chroma(pixel, depth, kYCrCb);
    case Space::kYuv:
      return from_chroma(pixel, depth, kYuv);
    case Space::kHsv:
      return from_hsv(pixel, depth == CV_32F ? 360 : 180);
    case Space::kHsvFull:
      return from_hsv(pixel, depth == CV_32F ? 360 : 255);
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

bool is_hsv(Space space) { return space == Space::kHsv || space == Space::kHsvFull; }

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
  const bool has_planes = from == Space::kNv12 || from == Space::kNv21 || code == cv::COLOR_YUV2GRAY_420;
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
    s.require(s.depth() != CV_16S && !(s.depth() == CV_16U && (is_hsv(from) || is_hsv(to))) &&
                  !(s.depth() == CV_32F && from == Space::kBayer),
              "another depth for this code");
  }
  if (to != Space::kRgb) return s.give(size, s.depth(), to == Space::kGrey || to == Space::kLuma ? 1 : 3);
  const int wanted = s.call.has("dstCn") ? s.call.integer("dstCn") : 0;
  s.require(wanted == 0 || wanted >= 3, "a dstCn of 3 or 4");
  const int own = conversion->has_alpha ? 4 : 3;
  s.give(size, s.depth(), wanted > 0 ? wanted : own);
}

void convert_colour(CallBuilder& s) {
  const auto conversion = conversion_for(s.call.integer("code"));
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
      default:
        pixel.resize(s.result_channels(), full_scale(depth));
        for (Expr& value : pixel) value = select(is_black, constant_like(value, 0), value);
        return pixel;
    }
  });
}

}  // namespace

Rules colour_rules() {
  return {{"cvtColor", {infer_colour, convert_colour}}, {"cvtColorTwoPlane", {infer_colour, convert_colour}}};
}

}  // namespace tapibench::compiler
