// Moments, whose sums depend on where a pixel lies. The kernel is codegen/kernels/moments.cl.
#include <cfloat>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

constexpr int kSpatialMoments = 10;
constexpr int kAllMoments = 24;

void infer_moments(Inferrer& s) {
  // OpenCV takes a list of pairs of floats for a contour.
  cover(s.depth() != CV_32F || (s.channels() == 1 && s.size().typical().width != 2),
        "the moments of a contour");
  s.require(s.channels() == 1, "one channel");
  s.give_numbers(kAllMoments);
}

/// As doubles on the host, in the order of cv::Moments.
Pixel spatial_moments(Builder& builder, const Image& src) {
  constexpr int kTile = 32;
  constexpr int kGroupTiles = 32;
  constexpr int kDigitBits = 11;  // A digit times a side then fits 31 bits.
  const double width = src.width().range().high;
  const double height = src.height().range().high;
  const double largest =
      UCHAR_MAX * std::min<double>(width * height, INT_MAX) * std::pow(std::max(width, height), 3);
  cover(std::max(width, height) <= runtime::kLargestSide, "an image with a side over 1048576");
  const int digits = std::ilogb(largest) / kDigitBits + 1;
  // Rows that are whole blocks have no padding, and so are read back in one piece.
  const Expr columns = pieces(kSpatialMoments * digits, runtime::kWidestBlock) * runtime::kWidestBlock;
  const Expr groups = pieces(pieces(src.width(), kTile) * pieces(src.height(), kTile), kGroupTiles);
  LibraryCall library = reading_bytes(builder, src, "moments.cl",
                                      {{"TILE", kTile},
                                       {"GROUP_TILES", kGroupTiles},
                                       {"DIGITS", digits},
                                       {"DIGIT_BITS", kDigitBits},
                                       {"COLUMNS", columns}});
  library.launches = {{"moments_of_tiles", groups}};
  const Image partials = builder.from_library("digits", {columns, groups}, CV_32SC1, {src.func}, library);
  const Pixel totals =
      builder.read_back(partials, runtime::ReadBack::Way::kColumnSums, kSpatialMoments * digits);
  return each_channel(kSpatialMoments,
                      [&](int moment) { return from_digits(&totals[moment * digits], digits, kDigitBits); });
}

/// Adds the central moments and the normalised ones, in OpenCV's order of operations.
Pixel with_central_moments(Pixel all) {
  const Expr m00 = all[0], m10 = all[1], m01 = all[2], m20 = all[3], m11 = all[4], m02 = all[5];
  const Expr m30 = all[6], m21 = all[7], m12 = all[8], m03 = all[9];
  const Expr per_mass = select(m00 > float64(DBL_EPSILON), float64(1) / m00, float64(0));
  const Expr x = m10 * per_mass;
  const Expr y = m01 * per_mass;
  const Expr mu20 = m20 - m10 * x;
  const Expr mu11 = m11 - m10 * y;
  const Expr mu02 = m02 - m01 * y;
  const Pixel central = {mu20,
                         mu11,
                         mu02,
                         m30 - x * (float64(3) * mu20 + x * m10),
                         m21 - x * (mu11 + mu11 + x * m01) - y * mu20,
                         m12 - y * (mu11 + mu11 + y * m10) - x * mu02,
                         m03 - y * (float64(3) * mu02 + y * m01)};
  all.insert(all.end(), central.begin(), central.end());
  const Expr second_scale = per_mass * per_mass;
  for (size_t i = 0; i < central.size(); ++i)
    all.push_back(central[i] * (i < 3 ? second_scale : second_scale * sqrt(per_mass)));
  return all;
}

void moments(CallBuilder& s) {
  Image src = s.image();
  if (s.call.flag("binaryImage")) {
    src = s.define("binary", src.size(), CV_8U, [&](const Expr& x, const Expr& y) {
      return Pixel{select(equal(to_float(s.at(s.image(), x, y, 0)), 0.F), 0, 1)};
    });
  }
  cover(s.depth(src) == CV_8U, "moments of other levels than bytes");
  s.give_numbers(with_central_moments(spatial_moments(s, src)), {});
  s.exact = false;  // OpenCV's own sums are rounded once they pass 2^53.
}

}  // namespace

Rules moment_rules() { return {{"moments", whole_image_rule(infer_moments, moments)}}; }

}  // namespace tapibench::compiler
