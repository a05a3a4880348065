#include <climits>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/interpolation.hpp"
#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

// warpAffine, warpPerspective and remap. OpenCV 4 places their samples on a grid of 1/32 of a pixel. OpenCV
// 5, for most types, and KleidiCV on Arm, use plain floats.

namespace {

struct WarpArithmetic {
  bool floats = false;
  bool fused = false;  ///< The CPU has a fused multiply-add.
  /// The columns that one step of OpenCV's vector loop takes. Those that are left over round otherwise.
  int step = 1;

  Expr multiply_add(const Expr& a, const Expr& b, const Expr& c) const {
    return fused ? fma(a, b, c) : a * b + c;
  }
};
constexpr std::array<WarpArithmetic, 5> kWarpArithmetics = {{
    {},                // OpenCV 4.
    {true, true, 16},  // AVX2.
    {true, false, 8},  // SSE.
    {true, true, 8},   // NEON.
    {true, true, 32},  // Vectors of 512 bits.
}};

int taps_in(int flags) { return taps_of(flags & cv::INTER_MAX); }

/// Only the nearest and the linear modes have variants.
WarpArithmetic arithmetic_for(CallBuilder& s, int taps) {
  return taps <= 2 ? s.choose(kWarpArithmetics) : WarpArithmetic{};
}

/// OpenCV's warps hold a place in 16 bits.
void require_short_source(Inferrer& s) {
  s.require(max(s.size().width, s.size().height) < SHRT_MAX, "a source with no side over 32766");
}

/// One channel of the source, with its border.
Expr source_at(const CallBuilder& s, const Expr& x, const Expr& y, int channel) {
  const Image src = s.image();
  const int mode = s.border("borderMode").mode();
  const Expr value = s.at(src, fold(x, src.width(), mode), fold(y, src.height(), mode), channel);
  if (mode != cv::BORDER_CONSTANT) return value;
  return select(inside(x, src.width()) & inside(y, src.height()), value,
                saturate(s.call.scalar("borderValue")[channel], s.result_depth()));
}

/// Cubic or Lanczos samples. `places` gives the source's x and y in 32nds.
void give_wide_samples(CallBuilder& s, int taps, const Builder::Body& places) {
  constexpr int kWeightsInPixel = 4;
  const bool bytes = s.result_depth() == CV_8U;
  const Image table = s.table(bytes ? fixed_warp_weights(taps) : float_warp_weights(taps));
  const auto entry = [&](const Expr& list, int length, int index) {
    return s.at(table, list * (length / kWeightsInPixel) + index / kWeightsInPixel, 0,
                index % kWeightsInPixel);
  };
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel place = places(x, y);
    const Expr left = saturate(place[kX] >> kFractionBits, CV_16S) + (1 - taps / 2);
    const Expr top = saturate(place[kY] >> kFractionBits, CV_16S) + (1 - taps / 2);
    const Expr across = place[kX] & (kFractions - 1);
    const Expr down = place[kY] & (kFractions - 1);
    const Extent source = s.image().size();
    const Expr is_inside =
        (left >= 0) & (left + taps <= source.width) & (top >= 0) & (top + taps <= source.height);
    return each_channel(s.result_channels(), [&](int c) {
      // At an edge OpenCV adds up the differences from the border's value, whatever the border. Floats show
      // that.
      const Expr base =
          select(is_inside, 0.F, to_float(saturate(s.call.scalar("borderValue")[c], s.result_depth())));
      Expr sum = bytes ? Expr(0) : base;
      for (int k = 0; k < taps * taps; ++k) {
        const Expr tap = source_at(s, left + k % taps, top + k / taps, c);
        sum = sum + (bytes ? tap * entry(down * kFractions + across, taps * taps, k)
                           : (to_float(tap) - base) *
                                 (entry(down, taps, k / taps) * entry(across, taps, k % taps)));
      }
      return bytes ? descale(sum, kWarpWeightBits) : sum;
    });
  });
}

/// `places` gives the source's x and y as integers: in pixels for a single tap, and else in 32nds.
void give_grid_samples(CallBuilder& s, int taps, const Builder::Body& places) {
  if (taps > 2) return give_wide_samples(s, taps, places);
  const bool linear = taps == 2;
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel place = places(x, y);
    const Expr left = saturate(linear ? place[0] >> kFractionBits : place[0], CV_16S);
    const Expr top = saturate(linear ? place[1] >> kFractionBits : place[1], CV_16S);
    const Expr right_share = place[0] & (kFractions - 1);
    const Expr lower_share = place[1] & (kFractions - 1);
    Pixel pixel;
    for (int c = 0; c < s.result_channels(); ++c) {
      const auto tap = [&](int dx, int dy) { return source_at(s, left + dx, top + dy, c); };
      if (!linear) {
        pixel.push_back(tap(0, 0));
      } else if (s.result_depth() == CV_8U) {
        const auto row = [&](int dy) {
          return tap(0, dy) * (kFractions - right_share) + tap(1, dy) * right_share;
        };
        pixel.push_back(((row(0) * (kFractions - lower_share) + row(1) * lower_share + 512) >> 10) & 255);
      } else {
        const auto weighted = [&](int dx, int dy) {
          const Expr weight = (dx != 0 ? right_share : kFractions - right_share) *
                              (dy != 0 ? lower_share : kFractions - lower_share);
          return to_float(tap(dx, dy)) * (to_float(weight) * (1.F / 1024));
        };
        pixel.push_back(weighted(0, 0) + weighted(1, 0) + weighted(0, 1) + weighted(1, 1));
      }
    }
    return pixel;
  });
}

/// `places` gives the source's x and y as floats.
void give_float_samples(CallBuilder& s, bool linear, const WarpArithmetic& arithmetic,
                        const Builder::Body& places) {
  // Far outside any image, and yet with room for a border's arithmetic.
  constexpr int kFarthest = 1 << 29;
  const auto index = [](const Expr& place) { return clamp(saturate(place, CV_32S), -kFarthest, kFarthest); };
  const auto between = [&](const Expr& from, const Expr& to, const Expr& share) {
    return arithmetic.multiply_add(share, to - from, from);
  };
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel place = places(x, y);
    const Expr left = linear ? floor(place[0]) : place[0];
    const Expr top = linear ? floor(place[1]) : place[1];
    // There OpenCV weighs nothing, which matters for a place that is not finite, as on a horizon.
    const Extent source = s.image().size();
    const Expr is_all_border =
        s.border("borderMode").mode() == cv::BORDER_CONSTANT
            ? !(inside(index(left) + 1, source.width + 1) & inside(index(top) + 1, source.height + 1))
            : truth(false);
    Pixel pixel;
    for (int c = 0; c < s.result_channels(); ++c) {
      const auto tap = [&](int dx, int dy) { return source_at(s, index(left) + dx, index(top) + dy, c); };
      const auto row = [&](int dy) {
        return between(to_float(tap(0, dy)), to_float(tap(1, dy)), place[0] - left);
      };
      pixel.push_back(
          linear ? select(is_all_border, to_float(tap(0, 0)), between(row(0), row(1), place[1] - top))
                 : tap(0, 0));
    }
    return pixel;
  });
}

/// `to_source` has two rows, or three for a perspective.
void give_float_warp(CallBuilder& s, bool linear, const WarpArithmetic& arithmetic, const Matrix& to_source) {
  const Expr vector_columns = s.size().width / arithmetic.step * arithmetic.step;
  give_float_samples(s, linear, arithmetic, [&](const Expr& x, const Expr& y) {
    const auto coordinate = [&](int row) {
      const Expr across = to_float(to_source(row, 0));
      const Expr of_y = to_float(y) * to_float(to_source(row, 1));
      const Expr offset = to_float(to_source(row, 2));
      return select(x < vector_columns, arithmetic.multiply_add(to_float(x), across, of_y + offset),
                    arithmetic.multiply_add(to_float(x), across, of_y) + offset);
    };
    if (to_source.size.height == 2) return Pixel{coordinate(0), coordinate(1)};
    return Pixel{coordinate(0) / coordinate(2), coordinate(1) / coordinate(2)};
  });
}

/// As cv::warpAffine inverts its matrix, which rounds otherwise than cv::invertAffineTransform.
Matrix inverse_of_affine(const Matrix& m) {
  const Expr determinant = m(0, 0) * m(1, 1) - m(0, 1) * m(1, 0);
  const Expr scale = select(equal(determinant, float64(0)), float64(0), float64(1) / determinant);
  const auto row = [&](const Expr& of_x, const Expr& of_y) {
    return std::vector<Expr>{of_x, of_y, -of_x * m(0, 2) - of_y * m(1, 2)};
  };
  Matrix inverse{row(m(1, 1) * scale, m(0, 1) * -scale), m.size};
  for (const Expr& number : row(m(1, 0) * -scale, m(0, 0) * scale)) inverse.numbers.push_back(number);
  return inverse;
}

/// As cv::invert does a 3x3 matrix: by its cofactors, with zeros if it is singular.
Matrix inverse_of_perspective(const Matrix& m) {
  Matrix inverse{{}, m.size};
  if (std::all_of(m.numbers.begin(), m.numbers.end(),
                  [](const Expr& number) { return number.is_constant(); })) {
    cv::Mat_<double> known(m.size);
    std::transform(m.numbers.begin(), m.numbers.end(), known.begin(),
                   [](const Expr& number) { return number.constant(); });
    cv::invert(known, known);
    for (const double number : known) inverse.numbers.push_back(float64(number));
    return inverse;
  }
  const auto cofactor = [&](int row, int column) {
    const auto at = [&](int down, int across) { return m((row + down) % 3, (column + across) % 3); };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  };
  const Expr determinant = m(0, 0) * cofactor(0, 0) + m(0, 1) * cofactor(0, 1) + m(0, 2) * cofactor(0, 2);
  for (int i = 0; i < m.size.area(); ++i) {
    inverse.numbers.push_back(select(equal(determinant, float64(0)), float64(0),
                                     cofactor(i % 3, i / 3) * (float64(1) / determinant)));
  }
  return inverse;
}

template <int kRows>
void infer_warp(Inferrer& s) {
  const Argument& matrix = s.call["M"];
  const int type = matrix.is_image() ? s.shape_of(matrix.image).type : CV_64FC1;
  cover(!s.matrix_size("M").width.is(0), "an image whose size depends on the pixels");
  s.require(equal(s.matrix_size("M"), {3, kRows}) & truth(type == CV_32FC1 || type == CV_64FC1),
            "an M of " + std::to_string(kRows) + " rows of 3 floats");
  require_short_source(s);
  const Extent given = s.call.extent("dsize");
  s.give(given.width.is(0) || given.height.is(0) ? s.size() : given, s.depth(), s.channels());
}

void warp_affine(CallBuilder& s) {
  const int taps = taps_in(s.call.integer("flags"));
  const bool interpolates = taps > 1;
  const bool is_inverse = (s.call.integer("flags") & cv::WARP_INVERSE_MAP) != 0;
  const Matrix m = is_inverse ? s.matrix("M") : inverse_of_affine(s.matrix("M"));
  const WarpArithmetic arithmetic = arithmetic_for(s, taps);
  if (arithmetic.floats) return give_float_warp(s, interpolates, arithmetic, m);

  // OpenCV rounds a term for each column and one for each row to 1/1024, and adds them.
  constexpr int kBits = 10;
  const int shift = interpolates ? kBits - kFractionBits : kBits;
  const auto in_fixed_point = [](const Expr& term) { return rounded(term * float64(1 << kBits)); };
  const auto terms_of_column = [&](const Expr& x) {
    return each_channel(2, [&](int axis) { return in_fixed_point(m(axis, 0) * to_double(x)); });
  };
  const auto terms_of_row = [&](const Expr& y) {
    return each_channel(2, [&](int axis) { return in_fixed_point(m(axis, 1) * to_double(y) + m(axis, 2)); });
  };
  give_grid_samples(s, taps, [&](const Expr& x, const Expr& y) {
    const Pixel of_column = s.tabulated(s.size().width, x, terms_of_column);
    const Pixel of_row = s.tabulated(s.size().height, y, terms_of_row);
    const int half = 1 << (shift - 1);
    return Pixel{(of_column[0] + of_row[0] + half) >> shift, (of_column[1] + of_row[1] + half) >> shift};
  });
}

void warp_perspective(CallBuilder& s) {
  const int taps = taps_in(s.call.integer("flags"));
  const bool interpolates = taps > 1;
  const bool is_inverse = (s.call.integer("flags") & cv::WARP_INVERSE_MAP) != 0;
  const Matrix m = is_inverse ? s.matrix("M") : inverse_of_perspective(s.matrix("M"));
  const WarpArithmetic arithmetic = arithmetic_for(s, taps);
  if (arithmetic.floats) return give_float_warp(s, interpolates, arithmetic, m);

  // OpenCV divides in double precision at every pixel. It works in blocks of 1024 pixels, at most 16 high,
  // and starts each row of a block afresh.
  constexpr int kBlockPixels = 1024;
  constexpr int kBlockRows = 16;
  constexpr int kBitsOfFullBlock = 6;  // It is 64 pixels across.
  const Expr block_width = kBlockPixels / min(s.size().height, kBlockRows);
  const auto place = [&](const Expr& x, const Expr& y) {
    const Expr block_start =
        block_width.is(1 << kBitsOfFullBlock) ? (x >> kBitsOfFullBlock) * block_width : x - x % block_width;
    const auto coordinate = [&](int row) {
      return (m(row, 0) * to_double(block_start) + m(row, 1) * to_double(y) + m(row, 2)) +
             m(row, 0) * to_double(x - block_start);
    };
    const Expr scale = select(equal(coordinate(2), float64(0)), float64(0),
                              float64(interpolates ? kFractions : 1) / coordinate(2));
    return each_channel(
        2, [&](int axis) { return make(Opcode::kRound, min(coordinate(axis) * scale, float64(INT_MAX))); });
  };
  give_grid_samples(s, taps, [&](const Expr& x, const Expr& y) { return s.mapped(s.size(), x, y, place); });
}

void infer_remapped(Inferrer& s) {
  const int second = s.is_image(2) ? s.type(2) : -1;
  const bool is_fixed_point =
      s.type(1) == CV_16SC2 && (second < 0 || second == CV_16UC1 || second == CV_16SC1);
  const bool is_float =
      (s.type(1) == CV_32FC2 && second < 0) || (s.type(1) == CV_32FC1 && second == CV_32FC1);
  cover(is_fixed_point || is_float, "these types of maps");
  if (s.is_image(2)) s.require(equal(s.size(1), s.size(2)), "two maps of one size");
  require_short_source(s);
  s.require(max(s.size(1).width, s.size(1).height) < SHRT_MAX, "maps with no side over 32766");
  s.give(s.size(1), s.depth(), s.channels());
}

void remap(CallBuilder& s) {
  const int taps = taps_in(s.call.integer("interpolation"));
  const bool interpolates = taps > 1;
  const bool fixed_point = s.func(s.image(1)).type == CV_16SC2;
  cover(!fixed_point || interpolates == s.is_image(2), "these maps with this interpolation");
  const auto mapped = [&](const Expr& x, const Expr& y) {
    Pixel place = s.at(s.image(1), x, y);
    if (place.size() == 1) place.push_back(s.at(s.image(2), x, y, 0));
    return place;
  };
  const WarpArithmetic arithmetic = fixed_point ? WarpArithmetic{} : arithmetic_for(s, taps);
  if (arithmetic.floats) return give_float_samples(s, interpolates, arithmetic, mapped);

  if (s.result_depth() == CV_8U) s.exact = true;  // Multiplying by 32 rounds nothing.
  give_grid_samples(s, taps, [&](const Expr& x, const Expr& y) {
    Pixel place = mapped(x, y);
    for (int axis = 0; axis < 2; ++axis) {
      if (!fixed_point) place[axis] = saturate(place[axis] * (interpolates ? 32.F : 1.F), CV_32S);
      if (fixed_point && interpolates)
        place[axis] = place[axis] * kFractions +
                      ((s.at(s.image(2), x, y, 0) >> (axis * kFractionBits)) & (kFractions - 1));
    }
    return place;
  });
}

/// One less than a multiple of any vector's width, so that each leaves another number of columns over.
const cv::Size kWarpProbeSize(63, 12);

/// The source is wide, since a float places a sample less finely the further right it is. Every tenth place
/// is half-way between two pixels, where the way of rounding shows which is nearest.
std::vector<Probe> warp_probes(const CallBuilder& s) {
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {990, 8});
  const int flags = s.call.integer("flags");
  const int rows = s.declared.op->name == "warpAffine" ? 2 : 3;
  std::vector<double> to_source = {16.1, 0.3, -3.5, 0.1, 0.3, -1.5};
  if (rows == 3) {
    const double tilt = taps_in(flags) > 1 ? 1e-4 : 0;
    to_source.insert(to_source.end(), {tilt, 7 * tilt, 1});
    for (double& entry : to_source) entry *= 0.7;  // The same transform, with a division that rounds.
  }
  set_parameter(probe, s, "M", to_source, rows);
  set_parameter(probe, s, "flags", {1.0 * (flags | cv::WARP_INVERSE_MAP)});
  set_parameter(probe, s, "dsize", {1.0 * kWarpProbeSize.width, 1.0 * kWarpProbeSize.height});
  return {probe};
}

std::vector<Probe> remap_probes(const CallBuilder& s) {
  constexpr int kSide = 16;
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {kSide, kSide});
  for (size_t map = 1; s.is_image(map); ++map) {
    const bool holds_fractions = map == 2 && s.depth(s.image(map)) != CV_32F;
    give_noise(probe, s, map, kWarpProbeSize,
               holds_fractions ? Range{0, kFractions * kFractions - 1} : Range{-2, kSide + 1});
  }
  return {probe};
}

}  // namespace

Rules warp_rules() {
  return {{"warpAffine", {infer_warp<2>, warp_affine, warp_probes}},
          {"warpPerspective", {infer_warp<3>, warp_perspective, warp_probes}},
          {"remap", {infer_remapped, remap, remap_probes}}};
}

}  // namespace tapibench::compiler
