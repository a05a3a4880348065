// resize's cubic, Lanczos and EXACT modes.
#include "compiler/lower/interpolation.hpp"
#include "compiler/lower/resizing.hpp"

namespace tapibench::compiler {

namespace {

constexpr int kTapWeightBits = 11;

/// The source pixels that one column or row of the result weighs. An 8-bit image has weights in fixed point.
struct Taps {
  Pixel sources;
  Pixel weights;
};

Taps taps_at(Builder& builder, const ResizeAxis& axis, const Expr& index, int count, bool in_fixed_point) {
  constexpr int kWeightsInLoad = 4;
  const auto place = [&](const Expr& i) { return to_float(axis.place_of(i)); };
  const Expr before = builder.tabulated(axis.to, index, [&](const Expr& i) {
    return Pixel{clamp(whole(floor(place(i))), -1, axis.from + count)};
  })[0];
  Taps taps;
  for (int k = 0; k < count; ++k) taps.sources.push_back(axis.bounded(before + (k + 1 - count / 2)));
  for (int first = 0; first < count; first += kWeightsInLoad) {
    const auto entry = [&](const Expr& i) {
      const Pixel weights = interpolation_weights(count, place(i) - floor(place(i)));
      return each_channel(kWeightsInLoad, [&](int k) {
        const Expr& weight = weights[first + k];
        return in_fixed_point ? saturate(weight * real(1 << kTapWeightBits), CV_16S) : bits_of(weight);
      });
    };
    for (const Expr& weight : builder.tabulated(axis.to, index, entry))
      taps.weights.push_back(in_fixed_point ? weight : float_of_bits(weight));
  }
  return taps;
}

Expr weighted_sum(const Taps& taps, const std::function<Expr(const Expr& source)>& at) {
  const auto term = [&](size_t k) {
    const Expr value = at(taps.sources[k]);
    return (taps.weights[k].is_float() ? to_float(value) : value) * taps.weights[k];
  };
  Expr sum = term(0);
  for (size_t k = 1; k < taps.sources.size(); ++k) sum = sum + term(k);
  return sum;
}

/// OpenCV's vector code ends an 8-bit cubic resize in floats, from the last row to the first.
Taps as_floats_in_reverse(const Taps& taps) {
  Taps reversed{{taps.sources.rbegin(), taps.sources.rend()}, {taps.weights.rbegin(), taps.weights.rend()}};
  for (Expr& weight : reversed.weights) weight = to_float(weight) * real(std::ldexp(1, -2 * kTapWeightBits));
  return reversed;
}

/// Whether a place that is half-way between two pixels goes to the first in all images, as up to OpenCV 4.7,
/// or only in those with a side of odd length.
constexpr std::array<bool, 2> kRoundsDownVariants = {true, false};

}  // namespace

void resize_by_taps(CallBuilder& s, const Resizing& resizing, int taps) {
  const Image& src = resizing.src;
  const bool bytes = s.result_depth() == CV_8U;
  const Image rows = s.define(
      "rows", {s.size().width, src.height()}, bytes ? CV_32S : CV_32F, [&](const Expr& x, const Expr& y) {
        const Taps across = taps_at(s, resizing.axes[kX], x, taps, bytes);
        return each_channel(s.channels(src), [&](int c) {
          return weighted_sum(across, [&](const Expr& column) { return s.at(src, column, y, c); });
        });
      });
  const bool ends_in_integers = bytes && taps != kCubicTaps;
  s.exact = ends_in_integers;
  s.give([&](const Expr& x, const Expr& y) {
    Taps down = taps_at(s, resizing.axes[kY], y, taps, bytes);
    if (bytes && !ends_in_integers) down = as_floats_in_reverse(down);
    return each_channel(s.channels(src), [&](int c) {
      const Expr sum = weighted_sum(down, [&](const Expr& row) { return s.at(rows, x, row, c); });
      return ends_in_integers ? descale(sum, 2 * kTapWeightBits) : sum;
    });
  });
}

/// The weights have as many bits as the pixels do. For 16 of them OpenCV's sums need 64, so floats stand in.
void resize_linear_exact(CallBuilder& s, const Resizing& resizing) {
  const bool bytes = s.result_depth() == CV_8U;
  const int bits = bytes ? 8 : 16;
  const auto sources_and_share = [&](int along, const Expr& index) {
    const ResizeAxis& axis = resizing.axes[along];
    return s.tabulated(axis.to, index, [&](const Expr& i) {
      const Expr place = axis.place_of(i);
      const Expr source = whole(floor(place));
      const Expr share = clamp(whole((place - floor(place)) * float64(1 << bits)), 0, 1 << bits);
      return Pixel{axis.bounded(source), axis.bounded(source + 1), share};
    });
  };
  const auto between = [&](const Expr& a, const Expr& b, const Expr& share) {
    if (bytes) return a * (1 << bits) + (b - a) * share;
    return fma(to_float(b) - to_float(a), to_float(share) * real(1.0 / (1 << bits)), to_float(a));
  };
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel column = sources_and_share(kX, x);
    const Pixel row = sources_and_share(kY, y);
    return each_channel(s.result_channels(), [&](int c) {
      const auto line = [&](int j) {
        return between(s.at(resizing.src, column[0], row[j], c), s.at(resizing.src, column[1], row[j], c),
                       column[2]);
      };
      const Expr value = between(line(0), line(1), row[2]);
      return bytes ? descale(value, 2 * bits) : value;
    });
  });
}

void resize_nearest_exact(CallBuilder& s, const Resizing& resizing) {
  constexpr int kBits = 16;
  const bool always_rounds_down = s.choose(kRoundsDownVariants);
  const auto nearest = [&](const ResizeAxis& axis, const Expr& index) {
    // Larger sides have been refused. The `min` only shows that the product fits.
    const Expr step = (min(axis.from, SHRT_MAX) * (1 << kBits) + (axis.to >> 1)) / axis.to;
    const Expr start = (step >> 1) - (always_rounds_down ? 1 : axis.from & 1);
    return axis.bounded((index * step + start) >> kBits);
  };
  s.give([&](const Expr& x, const Expr& y) {
    return s.at(resizing.src, nearest(resizing.axes[kX], x), nearest(resizing.axes[kY], y));
  });
}

}  // namespace tapibench::compiler
