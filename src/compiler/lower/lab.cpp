// CIE L*a*b*, with the white of D65. OpenCV converts 8 bits in fixed point, by tables that it fills in
// software floats, so that every machine has the same. A "level" is a value as sRGB encodes it, and a "light"
// is linear.
#include <opencv2/core/softfloat.hpp>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/colour_spaces.hpp"

namespace tapibench::compiler {

namespace {

using cv::softdouble;
using cv::softfloat;

const cv::Vec3d kWhite(0.950456, 1, 1.088754);
// Both have blue first.
const cv::Matx33d kXyzOfBgr(0.180423, 0.357580, 0.412453, 0.072169, 0.715160, 0.212671, 0.950227, 0.119193,
                            0.019334);
const cv::Matx33d kBgrOfXyz(0.055648, -0.204043, 1.057311, -0.969256, 1.875991, 0.041556, 3.240479, -1.53715,
                            -0.498535);

// sRGB's curve is a line near black, and then a power.
constexpr double kLastLinearLevel = 0.04045;
constexpr double kLastLinearLight = 0.0031308;
constexpr double kLinearSlope = 12.92;
constexpr double kGamma = 2.4;
constexpr double kGammaOffset = 0.055;

constexpr int kMatrixBits = 12;
constexpr int kLabBits = 14;  ///< Of L*a*b*'s own curve, on the way back and for floats.
constexpr int kLabOne = 1 << kLabBits;

softfloat light_of_level(softdouble level) {
  if (level <= softdouble(kLastLinearLevel)) return level / softdouble(kLinearSlope);
  return cv::pow((level + softdouble(kGammaOffset)) / softdouble(1 + kGammaOffset), softdouble(kGamma));
}

softfloat level_of_light(softdouble light) {
  if (light <= softdouble(kLastLinearLight)) return light * softdouble(kLinearSlope);
  return cv::pow(light, softdouble(1 / kGamma)) * softdouble(1 + kGammaOffset) - softdouble(kGammaOffset);
}

softfloat ratio(int numerator, int denominator) { return softfloat(numerator) / softfloat(denominator); }

/// A cube root, with a line near black.
softfloat lab_curve(softfloat light) {
  return light < ratio(216, 24389) ? cv::mulAdd(light, ratio(841, 108), ratio(16, 116)) : cv::cbrt(light);
}

/// Each of `indices` in one table of `length` entries.
Pixel through_table(Builder& builder, const Pixel& indices, int length,
                    const std::function<softfloat(int)>& entry) {
  cv::Mat_<ushort> entries(1, length);
  for (int i = 0; i < length; ++i) entries(i) = cv::saturate_cast<ushort>(entry(i));
  const Image table = builder.table(entries);
  return each_channel(static_cast<int>(indices.size()),
                      [&](int c) { return builder.at(table, indices[c], 0, 0); });
}

/// Each row of the matrix times the pixel, in fixed point, less `dropped_bits`.
Pixel fixed_point_product(const cv::Matx33d& matrix, const Pixel& pixel, int dropped_bits) {
  return each_channel(3, [&](int row) {
    const auto term = [&](int column) {
      return pixel[column] * cvRound(matrix(row, column) * (1 << kMatrixBits));
    };
    return descale(term(0) + term(1) + term(2), dropped_bits);
  });
}

Pixel bytes_to_lab(Builder& builder, const Pixel& bgr, bool is_linear) {
  constexpr int kLightScale = 8;
  constexpr int kFullLight = 255 * kLightScale;
  constexpr int kCurveBits = 15;
  const Pixel lights = is_linear ? each_channel(3, [&](int c) { return bgr[c] * kLightScale; })
                                 : through_table(builder, bgr, 256, [](int level) {
                                     return softfloat(kFullLight) * light_of_level(ratio(level, 255));
                                   });
  const cv::Matx33d to_xyz = cv::Matx33d::diag({1 / kWhite[0], 1, 1 / kWhite[2]}) * kXyzOfBgr;
  const Pixel curved = through_table(
      builder, fixed_point_product(to_xyz, lights, kMatrixBits), 256 * kLightScale, [](int light) {
        return softfloat(1 << kCurveBits) * lab_curve(ratio(1, kFullLight) * softfloat(light));
      });
  // L = 116 f(Y) - 16 goes from 0 to 100, which a byte stretches to 255.
  const auto stretched = [](int number) { return (number * 255 + 50) / 100; };
  return {descale(curved[1] * stretched(116) - stretched(16 << kCurveBits), kCurveBits),
          descale((curved[0] - curved[1]) * 500, kCurveBits) + 128,
          descale((curved[1] - curved[2]) * 200, kCurveBits) + 128};
}

/// By the byte of L: the light Y, and where that lies on the curve.
std::vector<std::vector<int>> lights_and_curves() {
  // Up to L = 8 the curve is a line, on which Y = L (3/29)^3 and f = L / 116 + 16 / 116. Here L = 100 level /
  // 255, with the fractions reduced.
  constexpr int kLastLevelOnLine = 20;
  std::vector<std::vector<int>> columns(2);
  for (int level = 0; level < 256; ++level) {
    const softfloat on_root = ratio(level * 100 * kLabOne, 255 * 116) + ratio(16 * kLabOne, 116);
    const softfloat on_line = softfloat(kLabOne) * (ratio(16, 116) + ratio(level * 5, 3 * 17 * 29));
    columns[0].push_back(cvRound(level <= kLastLevelOnLine
                                     ? ratio(level * kLabOne * 180, 17 * 29 * 29 * 29)
                                     : on_root * on_root * on_root / softfloat(kLabOne * kLabOne)));
    columns[1].push_back(cvRound(level <= kLastLevelOnLine ? on_line : on_root));
  }
  return columns;
}

Pixel lab_to_bytes(Builder& builder, const Pixel& lab, bool is_linear) {
  constexpr int kLightBits = 12;
  const auto uncurved = [](const Expr& curved) {
    constexpr int kLastOnLine = 3390;  // 6/29 of kLabOne, as OpenCV rounds it.
    const Expr steps = abs(curved) * 108 / 841;
    return select(curved <= kLastOnLine, select(curved < 0, -steps, steps) - kLabOne * 16 / 116 * 108 / 841,
                  (((curved * curved) >> kLabBits) * curved) >> kLabBits);
  };
  const Pixel of_l = builder.look_up(lights_and_curves(), lab[0]);
  // (a - 128) / 500 and (b - 128) / 200 of kLabOne, as OpenCV approximates them, with its extra step in the
  // second.
  constexpr int kOver500 = 268435;  // 2^27 / 500.
  constexpr int kOver200 = 41943;   // 2^23 / 200.
  const Expr of_a = ((lab[1] * kOver500 + 128) >> 13) - 128 * kLabOne / 500;
  const Expr of_b = ((lab[2] * kOver200 + 16) >> 9) - 128 * kLabOne / 200 + 1;
  Pixel lights = fixed_point_product(kBgrOfXyz * cv::Matx33d::diag(kWhite),
                                     {uncurved(of_l[1] + of_a), of_l[0], uncurved(of_l[1] - of_b)},
                                     kMatrixBits + kLabBits - kLightBits);
  for (Expr& light : lights) light = clamp(light, 0, (1 << kLightBits) - 1);
  if (is_linear) return each_channel(3, [&](int c) { return (lights[c] * 255) >> kLightBits; });
  return through_table(builder, lights, 1 << kLightBits, [](int light) {
    return softfloat(255) * level_of_light(ratio(light, 1 << kLightBits));
  });
}

// OpenCV converts floats of sRGB by interpolating in a cube of colours, whose entries count these units from
// these least values.
constexpr int kCubeBits = 5;
constexpr int kCubeSide = (1 << kCubeBits) + 1;
const cv::Scalar kCubeUnits(100.0 / kLabOne, 256.0 / kLabOne, 256.0 / kLabOne);
const cv::Scalar kCubeLeast(0, -128, -128);

/// It is read off OpenCV's own conversion of the cube's corners. Blue goes across, and then green; red goes
/// down.
cv::Mat cube_of_colours() {
  cv::Mat_<cv::Vec3f> colours(kCubeSide, kCubeSide * kCubeSide);
  colours.forEach([](cv::Vec3f& colour, const int* place) {
    colour = cv::Vec3f(cv::Vec3i(place[1] % kCubeSide, place[1] / kCubeSide, place[0])) / (kCubeSide - 1);
  });
  cv::cvtColor(colours, colours, cv::COLOR_BGR2Lab);
  cv::Mat entries;
  cv::divide(colours - kCubeLeast, kCubeUnits, entries, 1, CV_16S);
  return entries;
}

Pixel floats_to_lab(Builder& builder, const Pixel& bgr) {
  constexpr int kShareBits = 4;
  const Image cube = builder.table(cube_of_colours());
  const Pixel places = each_channel(3, [&](int c) {
    const Expr level = select(bgr[c] < 0.F, 0.F, select(bgr[c] <= 1.F, bgr[c], 1.F));
    return clamp(make(Opcode::kRound, level * real(kLabOne)), 0, kLabOne) >>
           (kLabBits - kCubeBits - kShareBits);
  });
  const auto along = [&](int axis, const std::function<Expr(const Expr&)>& at) {
    const Expr first = places[axis] >> kShareBits;
    const Expr before = at(first);
    return before * (1 << kShareBits) +
           (at(min(first + 1, kCubeSide - 1)) - before) * (places[axis] & ((1 << kShareBits) - 1));
  };
  return each_channel(3, [&](int c) {
    const Expr sum = along(2, [&](const Expr& red) {
      return along(1, [&](const Expr& green) {
        return along(0, [&](const Expr& blue) { return builder.at(cube, green * kCubeSide + blue, red, c); });
      });
    });
    return fma(to_float(descale(sum, 3 * kShareBits)), real(kCubeUnits[c]), real(kCubeLeast[c]));
  });
}

constexpr int kSplinePieces = 1024;

/// OpenCV takes sRGB's curve for floats as a natural cubic spline. Each entry has one piece's coefficients.
cv::Mat spline_of_levels() {
  std::vector<double> levels;
  for (int i = 0; i <= kSplinePieces; ++i)
    levels.push_back(static_cast<float>(level_of_light(ratio(i, kSplinePieces))));
  // Half the second derivatives solve c[i-1] + 4 c[i] + c[i+1] = 3 (the second difference), by elimination.
  std::vector<double> bends(levels.size());
  std::vector<double> pivots(levels.size());
  for (int i = 1; i < kSplinePieces; ++i) {
    pivots[i] = 1 / (4 - pivots[i - 1]);
    bends[i] = (3 * (levels[i + 1] - 2 * levels[i] + levels[i - 1]) - bends[i - 1]) * pivots[i];
  }
  cv::Mat_<cv::Vec4f> pieces(1, kSplinePieces);
  for (int i = kSplinePieces - 1; i >= 0; --i) {
    bends[i] -= pivots[i] * bends[i + 1];
    pieces(i) = cv::Vec4d(levels[i], levels[i + 1] - levels[i] - (bends[i + 1] + 2 * bends[i]) / 3, bends[i],
                          (bends[i + 1] - bends[i]) / 3);
  }
  return pieces;
}

Pixel levels_of_lights(Builder& builder, const Pixel& lights) {
  const Image spline = builder.table(spline_of_levels());
  return each_channel(3, [&](int c) {
    const Expr place = lights[c] * real(kSplinePieces);
    const Expr piece = min(floor(place), real(kSplinePieces - 1));
    const Pixel terms = builder.at(spline, make(Opcode::kRound, piece), 0);
    const Expr rest = place - piece;
    return fma(fma(fma(terms[3], rest, terms[2]), rest, terms[1]), rest, terms[0]);
  });
}

Pixel lights_of_lab(const Pixel& lab) {
  constexpr float kLineSlope = 7.787F;
  constexpr float kLineOffset = 16.F / 116;
  const auto uncurved = [&](const Expr& curved) {
    return select(curved <= 6.F / 29, (curved - kLineOffset) * (1 / kLineSlope), curved * curved * curved);
  };
  const Expr is_dark = lab[0] <= 8.F;
  const Expr dark_y = lab[0] * (1 / 903.3F);
  const Expr curved_y = select(is_dark, fma(dark_y, kLineSlope, kLineOffset), (lab[0] + 16.F) * (1.F / 116));
  const Pixel xyz = {uncurved(fma(lab[1], 1.F / 500, curved_y)),
                     select(is_dark, dark_y, curved_y * curved_y * curved_y),
                     uncurved(fma(lab[2], -1.F / 200, curved_y))};
  return each_channel(3, [&](int c) {
    const auto weight = [&](int i) { return real(kBgrOfXyz(c, i) * kWhite[i]); };
    return clamp(fma(xyz[0], weight(0), fma(xyz[1], weight(1), xyz[2] * weight(2))), 0.F, 1.F);
  });
}

}  // namespace

Pixel to_lab(Builder& builder, const Pixel& bgr, bool is_linear) {
  if (!bgr[0].is_float()) return bytes_to_lab(builder, bgr, is_linear);
  cover(!is_linear, "linear floats to Lab");
  return floats_to_lab(builder, bgr);
}

Pixel from_lab(Builder& builder, const Pixel& lab, bool is_linear) {
  if (!lab[0].is_float()) return lab_to_bytes(builder, lab, is_linear);
  return is_linear ? lights_of_lab(lab) : levels_of_lights(builder, lights_of_lab(lab));
}

}  // namespace tapibench::compiler
