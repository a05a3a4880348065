#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/builder.hpp"
#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

// Linear filters. Floats are added in the order of OpenCV's vector code.

namespace {

using Weights = std::vector<double>;
using Tap = std::function<Expr(int)>;

/// Every tap is written out, so there is a limit to them.
constexpr int kMostTapsInLine = 256;
constexpr int kMostTapsInPlane = 31 * 31;

Weights weights_of(const cv::Mat& kernel) {
  const cv::Mat_<double> values = kernel.clone();
  return {values.begin(), values.end()};
}

int count_taps(const Weights& weights) {
  return static_cast<int>(weights.size() - std::count(weights.begin(), weights.end(), 0));
}

/// The sum of their magnitudes if they are integers, and else infinity.
double integer_gain(const Weights& weights) {
  double gain = 0;
  for (const double weight : weights) gain += weight == std::floor(weight) ? std::abs(weight) : HUGE_VAL;
  return gain;
}

/// Whether every partial sum is an integer that a float holds, so that the order of adding does not matter.
bool stays_exact(const Func& src, double gain, double delta) {
  const Range range = range_of_depth(src.depth());
  return std::max(range.high, -range.low) * gain + integer_gain({delta}) <= 0x1p24;
}

/// Taps of one magnitude are added first, which halves the products of a symmetric kernel.
Expr integer_sum(const Weights& weights, const Tap& tap) {
  std::map<int, Expr> by_magnitude;
  for (const bool positive : {true, false}) {
    for (size_t k = 0; k < weights.size(); ++k) {
      if (weights[k] == 0 || (weights[k] > 0) != positive) continue;
      Expr& sum = by_magnitude[static_cast<int>(std::abs(weights[k]))];
      sum = positive ? sum + tap(static_cast<int>(k)) : sum - tap(static_cast<int>(k));
    }
  }
  Expr total = 0;
  for (const auto& [magnitude, sum] : by_magnitude) total = total + sum * magnitude;
  return total;
}

Expr float_sum(const Weights& weights, const Tap& tap, double delta) {
  Expr total = real(delta);
  for (size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] != 0) total = fma(to_float(tap(static_cast<int>(k))), real(weights[k]), total);
  }
  return total;
}

/// From the centre outward, if the kernel is symmetric or antisymmetric.
Expr paired_float_sum(const Weights& weights, const Tap& tap, double delta) {
  const auto mirrors = [&](double sign) {
    return weights.size() % 2 != 0 && std::equal(weights.begin(), weights.end(), weights.rbegin(),
                                                 [&](double a, double b) { return a == sign * b; });
  };
  if (!mirrors(1) && !mirrors(-1)) return float_sum(weights, tap, delta);
  const int centre = static_cast<int>(weights.size() / 2);
  const Opcode pair = mirrors(1) ? Opcode::kAdd : Opcode::kSubtract;
  return float_sum(
      {weights.begin() + centre, weights.end()},
      [&](int k) {
        return k == 0 ? tap(centre) : make(pair, to_float(tap(centre + k)), to_float(tap(centre - k)));
      },
      delta);
}

/// Gives an image that is `box` - 1 smaller, which `box` is one pixel across or down.
using Pass = std::function<Image(const Image& padded, cv::Size size, bool is_across)>;

/// Runs a filter along one axis and then the other. A view's first pass also covers the parent's pixels that
/// the second needs.
Image two_passes(Builder& builder, const Image& src, cv::Size box, cv::Point anchor, const Border& border,
                 bool across_first, const Pass& pass) {
  const auto along = [](bool is_across, cv::Size size) {
    return is_across ? cv::Size(size.width, 0) : cv::Size(0, size.height);
  };
  const cv::Size before(centred(anchor, box));
  const cv::Size after = box - before - cv::Size(1, 1);
  const cv::Size margin = along(!across_first, box);
  cv::Rect grown(src.rect.tl() - cv::Point(margin), src.size() + margin * 2);
  grown &= border.is_isolated() ? src.rect : cv::Rect({}, builder.func(src).size);
  const Image first =
      pass(builder.pad({src.func, grown}, along(across_first, before), along(across_first, after), border),
           grown.size(), across_first);
  const Image part = first.crop(src.rect - grown.tl());
  return pass(builder.pad(part, along(!across_first, before), along(!across_first, after),
                          {border.mode(), border.value}),
              src.size(), !across_first);
}

/// Down first, while the values are still small: the wider second pass then reads a tile in local memory.
Image integer_filter(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                     cv::Point anchor, const Border& border) {
  const cv::Size box(static_cast<int>(across.size()), static_cast<int>(down.size()));
  return two_passes(builder, src, box, anchor, border, false,
                    [&](const Image& padded, cv::Size size, bool is_across) {
                      return builder.define_each(is_across ? "across" : "down", size, Builder::kAnyDepth,
                                                 padded, [&](const Expr& x, const Expr& y, int c) {
                                                   return integer_sum(is_across ? across : down, [&](int k) {
                                                     return builder.at(padded, is_across ? x + k : x,
                                                                       is_across ? y : y + k, c);
                                                   });
                                                 });
                    });
}

/// They total 2^bits. Each is rounded with the error of those outside it, and the centre takes what is left.
Weights gaussian_weights(int taps, double sigma, int bits) {
  const Weights exact = weights_of(cv::getGaussianKernel(taps, sigma, bits > 0 ? CV_64F : CV_32F));
  if (bits == 0) return exact;
  Weights weights(taps);
  weights[taps / 2] = 1 << bits;
  double error = 0;
  for (int i = 0; i < taps / 2; ++i) {
    const double wanted = exact[i] * (1 << bits) + error;
    weights[i] = weights[taps - 1 - i] = cvRound(wanted);
    error = wanted - weights[i];
    weights[taps / 2] -= 2 * weights[i];
  }
  return weights;
}

/// The exact sum has 48 bits, so the second pass takes the halves of the first one's sums apart.
Image gaussian_16_bits(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                       const Border& border) {
  const auto upper = [](const Expr& value) { return (value >> 16) & 0xFFFF; };
  const cv::Size box(static_cast<int>(across.size()), static_cast<int>(down.size()));
  return two_passes(
      builder, src, box, {-1, -1}, border, false, [&](const Image& padded, cv::Size size, bool is_across) {
        return builder.define_each(
            is_across ? "across" : "down", size, CV_32S, padded, [&](const Expr& x, const Expr& y, int c) {
              if (!is_across)
                return integer_sum(down, [&](int k) { return builder.at(padded, x, y + k, c); });
              const Expr high =
                  integer_sum(across, [&](int k) { return upper(builder.at(padded, x + k, y, c)); });
              const Expr low =
                  integer_sum(across, [&](int k) { return builder.at(padded, x + k, y, c) & 0xFFFF; });
              return upper(high + upper(low) + 0x8000);
            });
      });
}

void gaussian_blur(StageBuilder& s) {
  const Image src = s.image();
  const Border border = s.border();
  const int depth = s.result_depth();
  const bool alone = border.is_isolated() || !s.is_view(src);
  const int bits = alone && depth == CV_8U ? 8 : alone && depth == CV_16U ? 16 : 0;
  const auto weights = [&](int taps, double sigma, int length) {
    if (length == 1 && alone && border.mode() != cv::BORDER_CONSTANT) taps = 1;
    if (taps <= 0) taps = cvRound(sigma * (depth == CV_8U ? 6 : 8) + 1) | 1;
    const Weights found = gaussian_weights(taps, std::max(sigma, 0.0), bits);
    cover(count_taps(found) <= kMostTapsInLine, "over 256 taps in a line");
    return found;
  };
  const double sigma = s.call.real("sigmaX");
  const Weights across = weights(s.call.size("ksize").width, sigma, src.rect.width);
  const Weights down = weights(s.call.size("ksize").height,
                               s.call.real("sigmaY") > 0 ? s.call.real("sigmaY") : sigma, src.rect.height);
  if (bits == 0) return s.give(separable_filter(s, src, across, down, {-1, -1}, 0, border));
  if (bits == 16) return s.give(gaussian_16_bits(s, src, across, down, border));
  const Image sums = integer_filter(s, src, across, down, {-1, -1}, border);
  s.give_each([&](const Expr& x, const Expr& y, int c) { return (s.at(sums, x, y, c) + 0x8000) >> 16; });
}

/// The least sum that gives each grey level when it is scaled in this precision.
template <class Real>
std::vector<int> rounding_limits(int area) {
  std::vector<int> limits = {0};
  for (int level = 1; level < 256; ++level) {
    auto sum = static_cast<int>((level - 0.5) * area * (1 - 1e-6)) - 1;
    while (cvRound(static_cast<Real>(sum) * static_cast<Real>(1.0 / area)) < level) ++sum;
    limits.push_back(sum);
  }
  limits.push_back(INT_MAX);
  return limits;
}

constexpr int kLargestFixedPointArea = 256;

/// OpenCV divides a small box of 8-bit pixels in fixed point. It scales a larger one in float, but the last
/// few elements of each row in double, and for some areas those two round otherwise.
bool rounds_alike_everywhere(int area) {
  return area <= kLargestFixedPointArea || rounding_limits<double>(area) == rounding_limits<float>(area);
}

Image mean_of_bytes(Builder& builder, const Image& sums, int area) {
  constexpr int kVectorElements = 8;
  const double factor = 0x1p23 / area;
  const int up = factor - std::floor(factor) < 0.5 ? 0 : 1;
  const std::vector<int> limits = rounding_limits<double>(area);
  const bool agree = rounds_alike_everywhere(area);
  const int channels = builder.channels(sums);
  return builder.define_each("mean", sums.size(), CV_8U, sums, [&](const Expr& x, const Expr& y, int c) {
    const Expr sum = builder.at(sums, x, y, c);
    if (area == 1) return sum;
    if (area <= kLargestFixedPointArea)
      return ((sum + (area / 2 + 1 - up)) * (static_cast<int>(factor) + up)) >> 23;
    if (agree && area % 2 != 0) return (sum + area / 2) / area;
    const Expr mean = saturate(to_float(sum) * real(1.0 / area), CV_8U);
    const Expr in_vectors = x * channels + c < sums.rect.width * channels / kVectorElements * kVectorElements;
    if (agree || in_vectors.is(1)) return mean;
    const Pixel bounds =
        builder.look_up({{limits.begin(), limits.end() - 1}, {limits.begin() + 1, limits.end()}}, mean);
    return select(in_vectors, mean,
                  select(sum < bounds[0], mean - 1, select(sum >= bounds[1], mean + 1, mean)));
  });
}

/// OpenCV adds a box of floats in doubles. Here they are first scaled down by a power of two, which rounds
/// nothing, so that no sum overflows where its own does not.
void give_box_of_large_floats(StageBuilder& s, cv::Size box, bool normalize) {
  const int bits = std::ilogb(box.area()) + 2;
  const Image whole{s.image().func, {{}, s.func(s.image()).size}};
  const Image scaled = s.define_each(
      "scaled", whole.size(), CV_32F, whole,
      [&](const Expr& x, const Expr& y, int c) { return s.at(whole, x, y, c) * real(std::ldexp(1, -bits)); });
  const Image sums =
      box_window(s, Opcode::kAdd, scaled.crop(s.image().rect), box, s.call.point("anchor"), s.border());
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr sum = s.at(sums, x, y, c);
    const Expr result = sum * real(std::ldexp(1, bits) / (normalize ? box.area() : 1));
    // Rounding may carry the mean of the largest floats beyond them.
    return normalize ? select(abs(sum) <= FLT_MAX, clamp(result, -FLT_MAX, FLT_MAX), result) : result;
  });
}

void box_filter(StageBuilder& s) {
  const Image src = s.image();
  const bool normalize = s.declared.op->find("normalize") < 0 || s.call.flag("normalize");
  cv::Size box = s.call.size("ksize");
  if (normalize && s.border().is_isolated())
    box = {src.rect.width == 1 ? 1 : box.width, src.rect.height == 1 ? 1 : box.height};
  cover(box.area() <= (s.depth(src) == CV_8U    ? 1 << 23
                       : s.depth(src) == CV_32F ? INT_MAX
                                                : 1 << 15),
        "a box whose sum needs over 32 bits");
  const double largest_safe = 0.5 * FLT_MAX / box.area();
  const std::vector<Range>& ranges = s.func(src).ranges;
  if (!std::all_of(ranges.begin(), ranges.end(),
                   [&](Range range) { return range.within(-largest_safe, largest_safe); }))
    return give_box_of_large_floats(s, box, normalize);
  const Image sums = box_window(s, Opcode::kAdd, src, box, s.call.point("anchor"), s.border());
  if (!normalize) return s.give(sums);
  if (s.depth(src) == CV_8U && s.result_depth() == CV_8U) {
    s.exact = rounds_alike_everywhere(box.area());
    return s.give(mean_of_bytes(s, sums, box.area()));
  }
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return to_float(s.at(sums, x, y, c)) * real(1.0 / box.area());
  });
}

void adaptive_threshold(StageBuilder& s) {
  const Image src = s.image();
  const int side = s.call.integer("blockSize");
  Image mean;
  if (s.call.integer("adaptiveMethod") == cv::ADAPTIVE_THRESH_MEAN_C) {
    const cv::Size box(src.rect.width == 1 ? 1 : side, src.rect.height == 1 ? 1 : side);
    cover(box.area() <= 1 << 23, "a box whose sum needs over 32 bits");
    mean = mean_of_bytes(s, box_window(s, Opcode::kAdd, src, box, {-1, -1}, {}), box.area());
  } else {
    const auto weights = [&](int length) { return gaussian_weights(length == 1 ? 1 : side, 0, 0); };
    mean = separable_filter(s, src, weights(src.rect.width), weights(src.rect.height), {-1, -1}, 0, {});
  }
  const bool inverts = s.call.integer("thresholdType") == cv::THRESH_BINARY_INV;
  const int margin = inverts ? cvFloor(s.call.real("C")) : cvCeil(s.call.real("C"));
  const int most = cv::saturate_cast<uchar>(s.call.real("maxValue"));
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return select(s.at(src, x, y, c) + margin > saturate(s.at(mean, x, y, c), CV_8U), inverts ? 0 : most,
                  inverts ? most : 0);
  });
}

/// With few levels and no margin, many pixels are next to their mean, and so show how that is rounded.
std::vector<Probe> adaptive_probes(const StageBuilder& s) {
  if (!s.facts().exact) return {};
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {64, 12}, Range{0, 3});
  set_parameter(probe, s, "C", {0});
  return {probe};
}

void give_correlation(StageBuilder& s, const cv::Mat& kernel, cv::Point anchor) {
  constexpr int kLeastAreaForFourier = 50;
  const Weights weights = weights_of(kernel);
  cover(count_taps(weights) <= kMostTapsInPlane, "a kernel of over 961 taps");
  const double delta = s.call.real("delta");
  const cv::Size before(centred(anchor, kernel.size()));
  const Image src = s.pad(s.image(), before, kernel.size() - before - cv::Size(1, 1), s.border());
  if (kernel.size().area() >= kLeastAreaForFourier) s.exact = false;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Tap tap = [&](int k) { return s.at(src, x + k % kernel.cols, y + k / kernel.cols, c); };
    if (!stays_exact(s.func(src), integer_gain(weights), delta)) return float_sum(weights, tap, delta);
    return integer_sum(weights, tap) + static_cast<int>(delta);
  });
}

void give_derivative(StageBuilder& s, int ksize) {
  s.give(derivative(s, s.image(), {s.call.integer("dx"), s.call.integer("dy")}, ksize, s.call.real("scale"),
                    s.call.real("delta"), s.border()));
}

void laplacian(StageBuilder& s) {
  const int ksize = s.call.integer("ksize");
  const double scale = s.call.real("scale");
  if (ksize <= 3) {
    const cv::Matx33f kernel =
        ksize == 1 ? cv::Matx33f(0, 1, 0, 1, -4, 1, 0, 1, 0) : cv::Matx33f(2, 0, 2, 0, -8, 0, 2, 0, 2);
    return give_correlation(s, cv::Mat(kernel * scale), {-1, -1});
  }
  const Image across = derivative(s, s.image(), {2, 0}, ksize, 1, 0, s.border());
  const Image down = derivative(s, s.image(), {0, 2}, ksize, 1, 0, s.border());
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr sum = s.at(across, x, y, c) + s.at(down, x, y, c);
    return scale == 1 && s.call.real("delta") == 0
               ? sum
               : fma(to_float(sum), real(scale), real(s.call.real("delta")));
  });
}

}  // namespace

Image separable_filter(Builder& builder, const Image& src, const Weights& across, const Weights& down,
                       cv::Point anchor, double delta, const Border& border) {
  constexpr size_t kWidestPaired = 5;
  cover(std::max(count_taps(across), count_taps(down)) <= kMostTapsInLine, "over 256 taps in a line");
  if (stays_exact(builder.func(src), integer_gain(across) * integer_gain(down), delta)) {
    const Image sums = integer_filter(builder, src, across, down, anchor, border);
    if (delta == 0) return sums;
    return builder.define_each("offset", sums.size(), Builder::kAnyDepth, sums,
                               [&](const Expr& x, const Expr& y, int c) {
                                 return builder.at(sums, x, y, c) + static_cast<int>(delta);
                               });
  }
  const cv::Size box(static_cast<int>(across.size()), static_cast<int>(down.size()));
  const bool pairs_across = across.size() <= kWidestPaired && builder.depth(src) == CV_32F;
  return two_passes(
      builder, src, box, anchor, border, true, [&](const Image& padded, cv::Size size, bool is_across) {
        return builder.define_each(
            is_across ? "across" : "down", size, CV_32F, padded, [&](const Expr& x, const Expr& y, int c) {
              if (!is_across)
                return paired_float_sum(
                    down, [&](int k) { return builder.at(padded, x, y + k, c); }, delta);
              return (pairs_across ? paired_float_sum : float_sum)(
                  across, [&](int k) { return builder.at(padded, x + k, y, c); }, 0);
            });
      });
}

Image derivative(Builder& builder, const Image& src, cv::Point order, int ksize, double scale, double delta,
                 const Border& border) {
  cv::Mat across;
  cv::Mat down;
  cv::getDerivKernels(across, down, order.x, order.y, ksize, false, CV_32F);
  (order.x == 0 ? across : down) *= scale;
  return separable_filter(builder, src, weights_of(across), weights_of(down), {-1, -1}, delta, border);
}

Image box_window(Builder& builder, Opcode code, const Image& src, cv::Size box, cv::Point anchor,
                 const Border& border) {
  // A long run is made of short ones, so that no kernel writes out thousands of taps.
  constexpr int kLongestRun = 160;
  constexpr int kShortRun = 32;
  return two_passes(
      builder, src, box, anchor, border, false, [&](const Image& padded, cv::Size size, bool is_across) {
        const cv::Point step = is_across ? cv::Point(1, 0) : cv::Point(0, 1);
        const auto runs = [&](cv::Size of, int count) {
          return builder.define_each(is_across ? "across" : "down", of, Builder::kAnyDepth, padded,
                                     [&](const Expr& x, const Expr& y, int c) {
                                       return builder.window(code, padded, x, y, c, count, step);
                                     });
        };
        const int count = is_across ? box.width : box.height;
        if (count <= kLongestRun) return runs(size, count);
        const Image parts = runs(padded.size() - cv::Size(step * (kShortRun - 1)), kShortRun);
        const int rest = count % kShortRun;
        return builder.define_each(
            "long", size, Builder::kAnyDepth, padded, [&](const Expr& x, const Expr& y, int c) {
              const Expr most = builder.window(code, parts, x + step.x * rest, y + step.y * rest, c,
                                               count / kShortRun, step * kShortRun);
              return rest == 0 ? most : make(code, most, builder.window(code, padded, x, y, c, rest, step));
            });
      });
}

Rules filter_rules() {
  return {
      {"GaussianBlur", gaussian_blur},
      {"blur", box_filter},
      {"boxFilter", box_filter},
      {"adaptiveThreshold", {adaptive_threshold, adaptive_probes}},
      {"Laplacian", laplacian},
      {"Sobel", [](StageBuilder& s) { give_derivative(s, s.call.integer("ksize")); }},
      {"Scharr", [](StageBuilder& s) { give_derivative(s, cv::FILTER_SCHARR); }},
      {"filter2D", [](StageBuilder& s) { give_correlation(s, s.matrix("kernel"), s.call.point("anchor")); }},
      {"sepFilter2D", [](StageBuilder& s) {
         s.give(separable_filter(s, s.image(), weights_of(s.matrix("kernelX")),
                                 weights_of(s.matrix("kernelY")), s.call.point("anchor"),
                                 s.call.real("delta"), s.border()));
       }}};
}

}  // namespace tapibench::compiler
