// Linear filters. Floats are added in the order of OpenCV's vector code.
#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

/// As doubles. Those that vary are taken for fractions.
using Weights = std::vector<Expr>;
using Tap = std::function<Expr(int)>;

/// Every tap is written out, so there is a limit to them.
constexpr int kMostTapsInLine = 256;
constexpr int kMostTapsInPlane = 31 * 31;
/// Each weight that varies is an argument of the kernel.
constexpr int kMostVaryingTaps = 9 * 9;

Weights weights_of(const cv::Mat& kernel) {
  Weights weights;
  for (const double weight : cv::Mat_<double>(kernel.clone())) weights.push_back(float64(weight));
  return weights;
}

void cover_taps(const Weights& weights, int most, const char* what_is_not) {
  const auto count = [&](bool (*holds)(const Expr&)) {
    return std::count_if(weights.begin(), weights.end(), holds);
  };
  cover(count([](const Expr& weight) { return !weight.is(0); }) <= most, what_is_not);
  cover(count([](const Expr& weight) { return !weight.is_constant(); }) <= kMostVaryingTaps,
        "over 81 weights that vary");
}

/// The sum of their magnitudes if they are integers, and else infinity.
double integer_gain(const Weights& weights) {
  double gain = 0;
  for (const Expr& weight : weights)
    gain += weight.is(std::floor(weight.constant())) ? std::abs(weight.constant()) : HUGE_VAL;
  return gain;
}

/// Whether every partial sum is an integer that a float holds, so that the order of adding does not matter.
bool stays_exact(int depth, double gain, const Expr& delta) {
  const Range range = range_of_depth(depth);
  return std::max(range.high, -range.low) * gain + integer_gain({delta}) <= 0x1p24;
}

/// Taps of one magnitude are added first, which halves the products of a symmetric kernel.
Expr integer_sum(const Weights& weights, const Tap& tap) {
  std::map<int, Expr> by_magnitude;
  for (const bool positive : {true, false}) {
    for (size_t k = 0; k < weights.size(); ++k) {
      const auto weight = static_cast<int>(weights[k].constant());
      if (weight == 0 || (weight > 0) != positive) continue;
      Expr& sum = by_magnitude[std::abs(weight)];
      sum = positive ? sum + tap(static_cast<int>(k)) : sum - tap(static_cast<int>(k));
    }
  }
  Expr total = 0;
  for (const auto& [magnitude, sum] : by_magnitude) total = total + sum * magnitude;
  return total;
}

Expr float_sum(const Weights& weights, const Tap& tap, const Expr& delta) {
  Expr total = to_float(delta);
  for (size_t k = 0; k < weights.size(); ++k) {
    if (!weights[k].is(0)) total = fma(to_float(tap(static_cast<int>(k))), to_float(weights[k]), total);
  }
  return total;
}

/// From the centre outward, if the kernel is symmetric or antisymmetric.
Expr paired_float_sum(const Weights& weights, const Tap& tap, const Expr& delta) {
  const auto mirrors = [&](double sign) {
    const auto is_mirrored = [&](const Expr& a, const Expr& b) { return is_same(a, b * float64(sign)); };
    return weights.size() % 2 != 0 &&
           std::equal(weights.begin(), weights.end(), weights.rbegin(), is_mirrored);
  };
  if (!mirrors(1) && !mirrors(-1)) return float_sum(weights, tap, delta);
  const int centre = static_cast<int>(weights.size() / 2);
  const Opcode pair = mirrors(1) ? Opcode::kAdd : Opcode::kSubtract;
  const Tap paired = [&](int k) {
    return k == 0 ? tap(centre) : make(pair, to_float(tap(centre + k)), to_float(tap(centre - k)));
  };
  return float_sum({weights.begin() + centre, weights.end()}, paired, delta);
}

/// One pass of a separable filter. `sum` is given the taps along its axis.
Image filter_pass(Builder& builder, const Image& padded, const Extent& size, bool is_across, int depth,
                  const std::function<Expr(const Tap&)>& sum) {
  return builder.define_each(
      is_across ? "across" : "down", size, depth, padded, [&](const Expr& x, const Expr& y, int c) {
        return sum([&](int k) {
          return is_across ? builder.at(padded, x + k, y, c) : builder.at(padded, x, y + k, c);
        });
      });
}

cv::Size box_of(const Weights& across, const Weights& down) {
  return {static_cast<int>(across.size()), static_cast<int>(down.size())};
}

/// Down first, while the values are still small: the wider second pass then reads a tile in local memory.
Image integer_filter(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                     cv::Point anchor, const Border& border) {
  const Pass pass = [&](const Image& padded, const Extent& size, bool is_across) {
    return filter_pass(builder, padded, size, is_across, Builder::kAnyDepth,
                       [&](const Tap& tap) { return integer_sum(is_across ? across : down, tap); });
  };
  return two_passes(builder, src, box_of(across, down), anchor, border, false, pass);
}

/// As cv::sepFilter2D, without the final rounding.
Image separable_filter(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                       cv::Point anchor, const Expr& delta, const Border& border) {
  constexpr size_t kWidestPaired = 5;
  for (const Weights* line : {&across, &down}) cover_taps(*line, kMostTapsInLine, "over 256 taps in a line");
  if (stays_exact(builder.depth(src), integer_gain(across) * integer_gain(down), delta)) {
    const Image sums = integer_filter(builder, src, across, down, anchor, border);
    if (delta.is(0)) return sums;
    return builder.define_each(
        "offset", sums.size(), Builder::kAnyDepth, sums,
        [&](const Expr& x, const Expr& y, int c) { return builder.at(sums, x, y, c) + whole(delta); });
  }
  const bool pairs_across = across.size() <= kWidestPaired && builder.depth(src) == CV_32F;
  const Pass pass = [&](const Image& padded, const Extent& size, bool is_across) {
    return filter_pass(builder, padded, size, is_across, CV_32F, [&](const Tap& tap) {
      if (!is_across) return paired_float_sum(down, tap, delta);
      return pairs_across ? paired_float_sum(across, tap, 0) : float_sum(across, tap, 0);
    });
  };
  return two_passes(builder, src, box_of(across, down), anchor, border, true, pass);
}

/// They total 2^bits. Each is rounded with the error of those outside it, and the centre takes what is left.
Weights fixed_point_gaussian(int taps, double sigma, int bits) {
  const cv::Mat_<double> exact = cv::getGaussianKernel(taps, sigma, CV_64F);
  cv::Mat_<double> weights(taps, 1);
  weights(taps / 2) = 1 << bits;
  double error = 0;
  for (int i = 0; i < taps / 2; ++i) {
    const double wanted = exact(i) * (1 << bits) + error;
    weights(i) = weights(taps - 1 - i) = cvRound(wanted);
    error = wanted - weights(i);
    weights(taps / 2) -= 2 * weights(i);
  }
  return weights_of(weights);
}

/// Divides integer weights by the power of two that they share, so that sums fit narrower types. It returns
/// the exponent.
int take_out_power_of_two(Weights& weights) {
  const auto is_even = [](const Expr& weight) { return std::fmod(weight.constant(), 2) == 0; };
  int bits = 0;
  for (; std::all_of(weights.begin(), weights.end(), is_even); ++bits) {
    for (Expr& weight : weights) weight = float64(weight.constant() / 2);
  }
  return bits;
}

/// The exact sum has 48 bits, so the second pass takes the halves of the first one's sums apart.
Image gaussian_16_bits(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                       const Border& border) {
  const auto upper = [](const Expr& value) { return (value >> 16) & 0xFFFF; };
  const Pass pass = [&](const Image& padded, const Extent& size, bool is_across) {
    return filter_pass(builder, padded, size, is_across, CV_32S, [&](const Tap& tap) {
      if (!is_across) return integer_sum(down, tap);
      const Expr high = integer_sum(across, [&](int k) { return upper(tap(k)); });
      const Expr low = integer_sum(across, [&](int k) { return tap(k) & 0xFFFF; });
      return upper(high + upper(low) + 0x8000);
    });
  };
  return two_passes(builder, src, box_of(across, down), {-1, -1}, border, false, pass);
}

/// The taps and the sigma of a GaussianBlur along one axis.
struct Bell {
  int taps;
  double sigma;

  Bell(const Parameters& call, int axis, int depth)
      : taps(axis == kX ? call.size("ksize").width : call.size("ksize").height),
        sigma(std::max(axis == kY && call.real("sigmaY") > 0 ? call.real("sigmaY") : call.real("sigmaX"),
                       0.0)) {
    if (taps <= 0 && sigma > 0) taps = cvRound(sigma * (depth == CV_8U ? 6 : 8) + 1) | 1;
  }
};

void infer_gaussian(Inferrer& s) {
  const cv::Size box(Bell(s.call, kX, s.depth()).taps, Bell(s.call, kY, s.depth()).taps);
  s.require(!box.empty(), "a sigmaX above 0, to derive a ksize of 0 from");
  infer_filter(s, box);
}

/// OpenCV blurs 8 and 16 bits in fixed point, unless it has to read a ROI's parent.
void gaussian_blur(CallBuilder& s) {
  const Image src = s.image();
  const Border border = s.border();
  const int depth = s.result_depth();
  const Expr is_alone = truth(border.is_isolated()) | !s.is_roi(src);
  const auto weights = [&](int axis, int bits) {
    Bell bell(s.call, axis, depth);
    if (src.size().along(axis).is(1) && is_alone.is(1) && border.mode() != cv::BORDER_CONSTANT) bell.taps = 1;
    const Weights found = bits > 0 ? fixed_point_gaussian(bell.taps, bell.sigma, bits)
                                   : weights_of(cv::getGaussianKernel(bell.taps, bell.sigma, CV_32F));
    cover_taps(found, kMostTapsInLine, "over 256 taps in a line");
    return found;
  };
  const auto in_floats = [&] {
    return separable_filter(s, src, weights(kX, 0), weights(kY, 0), {-1, -1}, float64(0), border);
  };
  if (is_alone.is(0) || (depth != CV_8U && depth != CV_16U)) return s.give(in_floats());
  const int bits = depth == CV_8U ? 8 : 16;
  Weights across = weights(kX, bits);
  Weights down = weights(kY, bits);
  const int fraction_bits =
      depth == CV_8U ? 2 * bits - take_out_power_of_two(across) - take_out_power_of_two(down) : 0;
  const Image sums = depth == CV_8U ? integer_filter(s, src, across, down, {-1, -1}, border)
                                    : gaussian_16_bits(s, src, across, down, border);
  const std::optional<Image> of_roi = is_alone.is(1) ? std::nullopt : std::optional(in_floats());
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr alone = fraction_bits > 0 ? descale(s.at(sums, x, y, c), fraction_bits) : s.at(sums, x, y, c);
    return of_roi ? select(is_alone, alone, saturate(s.at(*of_roi, x, y, c), depth)) : alone;
  });
}

void give_correlation(CallBuilder& s, const Matrix& kernel, cv::Point anchor) {
  constexpr int kLeastAreaForFourier = 50;
  cover_taps(kernel.numbers, kMostTapsInPlane, "a kernel of over 961 taps");
  const Expr delta = s.call.number("delta");
  const cv::Size before(centred(anchor, kernel.size));
  const Image src = s.pad(s.image(), before, kernel.size - before - cv::Size(1, 1), s.border());
  if (kernel.size.area() >= kLeastAreaForFourier) s.exact = false;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Tap tap = [&](int k) { return s.at(src, x + k % kernel.size.width, y + k / kernel.size.width, c); };
    if (!stays_exact(s.depth(src), integer_gain(kernel.numbers), delta))
      return float_sum(kernel.numbers, tap, delta);
    return integer_sum(kernel.numbers, tap) + whole(delta);
  });
}

/// A kernel that a stage computes must keep the size that the code is written for.
Extent steady_size(Inferrer& s, const char* param) {
  const Extent size = s.matrix_size(param);
  cover(!size.width.is(0), "an image whose size depends on the pixels");
  s.require(equal(size, size.typical()), "a kernel that keeps its size");
  return size.typical();
}

/// Without a separate pass for the rows, OpenCV has fewer pairs of depths.
void require_depths_of_plane_filter(Inferrer& s) {
  const int depth = s.depth_from("ddepth", s.depth());
  s.require(s.depth() == CV_8U || depth == s.depth() || depth >= CV_32F,
            "a ddepth that holds the image's values");
}

void infer_correlation(Inferrer& s) {
  require_depths_of_plane_filter(s);
  infer_filter(s, steady_size(s, "kernel"));
}

void infer_separable(Inferrer& s) {
  const Extent across = steady_size(s, "kernelX");
  const Extent down = steady_size(s, "kernelY");
  const auto is_line = [](const Extent& size) { return size.width.is(1) || size.height.is(1); };
  s.require(is_line(across) && is_line(down), "a kernelX and a kernelY of one row or one column each");
  infer_filter(s, {across.area(), down.area()});
}

void give_separable(CallBuilder& s) {
  const Weights across = s.matrix("kernelX").numbers;
  const Weights down = s.matrix("kernelY").numbers;
  s.give(separable_filter(s, s.image(), across, down, s.call.point("anchor"), s.call.number("delta"),
                          s.border()));
}

int derivative_size(const Parameters& call) {
  return call.has("ksize") ? call.integer("ksize") : cv::FILTER_SCHARR;
}

void infer_derivative(Inferrer& s) {
  const int ksize = derivative_size(s.call);
  const int dx = s.call.integer("dx");
  const int dy = s.call.integer("dy");
  const bool is_defined = ksize <= 0 ? dx + dy == 1 : dx + dy > 0 && std::max(dx, dy) < std::max(ksize, 3);
  s.require(is_defined, "a dx and a dy that its ksize has a kernel for");
  infer_filter(s, {3, 3});
}

void give_derivative(CallBuilder& s) {
  s.give(derivative(s, s.image(), {s.call.integer("dx"), s.call.integer("dy")}, derivative_size(s.call),
                    s.call.number("scale"), s.call.number("delta"), s.border()));
}

void infer_laplacian(Inferrer& s) {
  if (s.call.integer("ksize") <= 3) require_depths_of_plane_filter(s);
  infer_filter(s, {3, 3});
}

void laplacian(CallBuilder& s) {
  const int ksize = s.call.integer("ksize");
  const Expr scale = s.call.number("scale");
  const Expr delta = s.call.number("delta");
  if (ksize <= 3) {
    const std::vector<int> edges = {0, 1, 0, 1, -4, 1, 0, 1, 0};
    const std::vector<int> corners = {2, 0, 2, 0, -8, 0, 2, 0, 2};
    Matrix kernel{{}, {3, 3}};
    for (const int weight : ksize == 1 ? edges : corners)
      kernel.numbers.push_back(weight == 0 ? float64(0) : to_double(to_float(float64(weight) * scale)));
    return give_correlation(s, kernel, {-1, -1});
  }
  const Image across = derivative(s, s.image(), {2, 0}, ksize, float64(1), float64(0), s.border());
  const Image down = derivative(s, s.image(), {0, 2}, ksize, float64(1), float64(0), s.border());
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr sum = s.at(across, x, y, c) + s.at(down, x, y, c);
    return scale.is(1) && delta.is(0) ? sum : fma(to_float(sum), to_float(scale), to_float(delta));
  });
}

}  // namespace

void infer_filter(Inferrer& s, const Extent& box) {
  const bool has_anchor = s.call.has("anchor");
  s.require(!has_anchor || (s.call.point("anchor").x < box.width.typical() &&
                            s.call.point("anchor").y < box.height.typical()),
            "an anchor inside the kernel");
  cover(Border{s.call.integer("borderType")}.mode() != cv::BORDER_WRAP, "BORDER_WRAP in a filter");
  s.give(s.size(), s.depth_from("ddepth", s.depth()), s.channels());
}

Image two_passes(Builder& builder, const Image& src, cv::Size box, cv::Point anchor, const Border& border,
                 bool across_first, const Pass& pass) {
  const auto along = [](bool is_across, cv::Size size) {
    return is_across ? Extent(size.width, 0) : Extent(0, size.height);
  };
  const cv::Size before(centred(anchor, box));
  const cv::Size after = box - before - cv::Size(1, 1);
  if (!border.is_isolated() && !builder.is_whole(src)) {
    // The first pass also covers the parent's pixels that the second needs.
    const Image padded = builder.pad(src, before, after, border);
    const Image first = pass(padded, src.size() + along(!across_first, before + after), across_first);
    return pass(first, src.size(), !across_first);
  }
  const auto padded_along = [&](const Image& image, bool is_across) {
    return builder.pad(image, along(is_across, before), along(is_across, after), border);
  };
  const Image first = pass(padded_along(src, across_first), src.size(), across_first);
  return pass(padded_along(first, !across_first), src.size(), !across_first);
}

Image gaussian_in_floats(Builder& builder, const Image& src, cv::Size box, const Border& border) {
  const auto weights = [](const Expr& length, int taps) {
    return weights_of(cv::getGaussianKernel(length.is(1) ? 1 : taps, 0, CV_32F));
  };
  return separable_filter(builder, src, weights(src.width(), box.width), weights(src.height(), box.height),
                          {-1, -1}, float64(0), border);
}

Image derivative(Builder& builder, const Image& src, cv::Point order, int ksize, const Expr& scale,
                 const Expr& delta, const Border& border) {
  cv::Mat across_kernel;
  cv::Mat down_kernel;
  cv::getDerivKernels(across_kernel, down_kernel, order.x, order.y, ksize, false, CV_32F);
  Weights across = weights_of(across_kernel);
  Weights down = weights_of(down_kernel);
  for (Expr& weight : order.x == 0 ? across : down) {
    if (!weight.is(0)) weight = to_double(to_float(weight) * to_float(scale));
  }
  return separable_filter(builder, src, across, down, {-1, -1}, delta, border);
}

Rules filter_rules() {
  const auto correlate = [](CallBuilder& s) {
    give_correlation(s, s.matrix("kernel"), s.call.point("anchor"));
  };
  return {
      {"GaussianBlur", {infer_gaussian, gaussian_blur}}, {"Laplacian", {infer_laplacian, laplacian}},
      {"Sobel", {infer_derivative, give_derivative}},    {"Scharr", {infer_derivative, give_derivative}},
      {"filter2D", {infer_correlation, correlate}},      {"sepFilter2D", {infer_separable, give_separable}}};
}

}  // namespace tapibench::compiler
