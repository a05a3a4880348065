#include "compiler/lower/colour_spaces.hpp"

#include <cfloat>

namespace tapibench::compiler {

namespace {

constexpr int kChromaBits = 14;
int fixed_point(float weight) { return cvRound(weight * (1 << kChromaBits)); }

/// A level from 0 to 1.
Expr unit_level(const Expr& level) { return level.is_float() ? level : to_float(level) * (1.F / 255); }

/// A hue as one of the six sectors between the primary and the secondary colours, and how far into that it
/// is.
struct HueSector {
  Expr sector;
  Expr fraction;

  HueSector(const Expr& hue, int turn) {
    const Expr sixths = to_float(hue) * (6.F / static_cast<float>(turn));
    const Expr whole = floor(sixths);
    sector = whole - floor((whole + 0.5F) * (1.F / 6)) * 6.F;
    fraction = sixths - whole;
  }

  /// Around the circle, each primary stays low, rises, stays high and falls.
  Pixel bgr(const Expr& least, const Expr& rising, const Expr& most, const Expr& falling) const {
    const Pixel cycle = {least, least, rising,
                         most,  most,  falling};  // Blue's. Green is two sectors ahead, and red four.
    return each_channel(3, [&](int channel) {
      Expr level = cycle[(5 + 2 * channel) % 6];
      for (int i = 4; i >= 0; --i) level = select(sector < real(i + 1), cycle[(i + 2 * channel) % 6], level);
      return level;
    });
  }
};

}  // namespace

Expr grey_of(const Pixel& bgr) {
  if (bgr[0].is_float()) return fma(bgr[2], 0.299F, fma(bgr[1], 0.587F, bgr[0] * 0.114F));
  // The same weights, times 2^15.
  return descale(bgr[0] * 3735 + bgr[1] * 19235 + bgr[2] * 9798, 15);
}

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
  const HueSector hue(hsv[0], turn);
  const Expr saturation = unit_level(hsv[1]);
  const Expr value = unit_level(hsv[2]);
  const auto lessened = [&](const Expr& share) { return value * fma(-saturation, share, 1.F); };
  Pixel bgr =
      hue.bgr(value * (1.F - saturation), lessened(1.F - hue.fraction), value, lessened(hue.fraction));
  if (hsv[0].is_float()) return bgr;
  for (Expr& level : bgr) level = floor(level * 255.F);  // OpenCV's vector code truncates.
  return bgr;
}

Pixel to_hls(const Pixel& bgr, int turn) {
  const Expr b = unit_level(bgr[0]), g = unit_level(bgr[1]), r = unit_level(bgr[2]);
  const Expr most = max(max(b, g), r);
  const Expr least = min(min(b, g), r);
  const Expr spread = most - least;
  const Expr lightness = (most + least) * 0.5F;
  const Expr saturation = spread / select(lightness < 0.5F, most + least, 2.F - (most + least));
  const auto by_primary = [&](const Expr& of_red, const Expr& of_green, const Expr& of_blue) {
    return select(equal(most, r), of_red, select(equal(most, g), of_green, of_blue));
  };
  const Expr degrees = fma(by_primary(g - b, b - r, r - g), 60.F / spread,
                           by_primary(select(g < b, 360.F, 0.F), 120.F, 240.F));
  const Expr has_colour = spread > FLT_EPSILON;
  const float full = bgr[0].is_float() ? 1 : 255;
  return {select(has_colour, degrees * (static_cast<float>(turn) / 360.F), 0.F), lightness * full,
          select(has_colour, saturation, 0.F) * full};
}

Pixel from_hls(const Pixel& hls, int turn) {
  const HueSector hue(hls[0], turn);
  const Expr lightness = unit_level(hls[1]);
  const Expr saturation = unit_level(hls[2]);
  const Expr swing = select(lightness <= 0.5F, lightness * saturation, saturation - lightness * saturation);
  const Expr slope = hue.fraction + hue.fraction;
  Pixel bgr = hue.bgr(lightness - swing, fma(swing, slope, lightness - swing), lightness + swing,
                      fma(-swing, slope, lightness + swing));
  for (Expr& level : bgr) level = level * (hls[0].is_float() ? 1.F : 255.F);
  return bgr;
}

// The weights of these two are BT.601's for video levels, times 2^20, as OpenCV rounds them.

Pixel from_video(const Expr& luma, const Expr& blue_chroma, const Expr& red_chroma) {
  const Expr base = max(luma - 16, 0) * 1220542 + (1 << 19);
  const Expr u = blue_chroma - 128;
  const Expr v = red_chroma - 128;
  return {(base + u * 2116026) >> 20, (base + (v * -852492 + u * -409993)) >> 20, (base + v * 1673527) >> 20};
}

Pixel to_video(const Pixel& bgr) {
  const auto weighted = [&](int blue, int green, int red, int offset) {
    return descale(bgr[0] * blue + bgr[1] * green + bgr[2] * red, 20) + offset;
  };
  return {weighted(102760, 528482, 269484, 16), weighted(460324, -305135, -155188, 128),
          weighted(-74448, -385875, 460324, 128)};
}

}  // namespace tapibench::compiler
