// Box filters, and adaptiveThreshold, which compares each pixel with such a mean.
#include <cfloat>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

namespace {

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
constexpr int kLargestAreaOfBytes = 1 << 23;

/// OpenCV divides a small box of 8-bit pixels in fixed point. It scales a larger one in float, but the last
/// few elements of each row in double, and for some areas those two round otherwise.
bool rounds_alike_everywhere(int area) {
  return area <= kLargestFixedPointArea || rounding_limits<double>(area) == rounding_limits<float>(area);
}

/// `in_vectors` says whether a loop of OpenCV's over vectors of that many elements takes this one.
Expr mean_of_bytes(Builder& builder, const Expr& sum, int area, const std::function<Expr(int)>& in_vectors) {
  constexpr int kFixedPointVector = 16;
  constexpr int kFloatVector = 8;
  constexpr int kBits = 23;
  if (area == 1) return sum;
  // The mean of two white pixels comes to 256. The vector loop saturates that, and the rest wraps it to 0.
  if (area == 2) return select(in_vectors(kFixedPointVector), min(sum / 2 + 1, 255), (sum / 2 + 1) & 255);
  if (area <= kLargestFixedPointArea) {
    const double factor = std::ldexp(1, kBits) / area;
    const int up = factor - std::floor(factor) < 0.5 ? 0 : 1;
    return ((sum + (area / 2 + 1 - up)) * (static_cast<int>(factor) + up)) >> kBits;
  }
  const bool agree = rounds_alike_everywhere(area);
  if (agree && area % 2 != 0) return (sum + area / 2) / area;
  const Expr mean = saturate(to_float(sum) * real(1.0 / area), CV_8U);
  if (agree || in_vectors(kFloatVector).is(1)) return mean;
  const std::vector<int> limits = rounding_limits<double>(area);
  const Pixel bounds =
      builder.look_up({{limits.begin(), limits.end() - 1}, {limits.begin() + 1, limits.end()}}, mean);
  return select(in_vectors(kFloatVector), mean,
                select(sum < bounds[0], mean - 1, select(sum >= bounds[1], mean + 1, mean)));
}

/// A mean over a box. With an isolated border, OpenCV narrows the box to 1 where the image is 1 across or
/// down.
class BoxMean {
 public:
  BoxMean(const Image& src, cv::Size box, const Border& border)
      : box_(box), repeats_(border.mode() != cv::BORDER_CONSTANT) {
    for (const int axis : {kX, kY})
      is_thin_[axis] = truth(border.is_isolated()) & equal(src.size().along(axis), 1);
    if (is_thin_[kX].is(1)) box_.width = 1;
    if (is_thin_[kY].is(1)) box_.height = 1;
  }

  /// The box to add up.
  cv::Size box() const { return box_; }
  /// Calls `mean` with a sum and its area. Where only a call tells whether the image is thin, it does so for
  /// each case.
  Expr of(const Expr& sum, const std::function<Expr(const Expr& sum, int area)>& mean) const {
    const auto narrowed = [&](int width, int height) {
      const int repeats = repeats_ ? box_.area() / (width * height) : 1;
      return mean(sum.is_float() ? sum / real(repeats) : divided(sum, repeats), width * height);
    };
    const auto by_height = [&](int width) {
      const Expr whole_box = narrowed(width, box_.height);
      return is_thin_[kY].is_constant() ? whole_box : select(is_thin_[kY], narrowed(width, 1), whole_box);
    };
    const Expr whole_box = by_height(box_.width);
    return is_thin_[kX].is_constant() ? whole_box : select(is_thin_[kX], by_height(1), whole_box);
  }

 private:
  /// The sum is a multiple of the divisor, and may be negative.
  static Expr divided(const Expr& sum, int divisor) {
    if (divisor == 1 || sum.range().low >= 0) return sum / divisor;
    return select(sum < 0, -(abs(sum) / divisor), abs(sum) / divisor);
  }

  cv::Size box_;
  bool repeats_;  ///< The border repeats a thin image's one pixel all over the box.
  std::array<Expr, 2> is_thin_;
};

Image means_of_bytes(Builder& builder, const Image& src, const BoxMean& box, cv::Point anchor,
                     const Border& border) {
  cover(box.box().area() <= kLargestAreaOfBytes, "a box whose sum needs over 32 bits");
  const Image sums = box_window(builder, Opcode::kAdd, src, box.box(), anchor, border);
  const int channels = builder.channels(sums);
  return builder.define_each("mean", sums.size(), CV_8U, sums, [&](const Expr& x, const Expr& y, int c) {
    const auto in_vectors = [&](int vector) {
      return x * channels + c < sums.width() * channels / vector * vector;
    };
    return box.of(builder.at(sums, x, y, c),
                  [&](const Expr& sum, int area) { return mean_of_bytes(builder, sum, area, in_vectors); });
  });
}

/// OpenCV adds a box of floats in doubles. Here they are first scaled down by a power of two, which rounds
/// nothing, so that no sum overflows where its own does not.
void give_box_of_large_floats(CallBuilder& s, const BoxMean& box, bool normalize) {
  const int bits = std::ilogb(box.box().area()) + 2;
  const Image whole = s.parent_of(s.image());
  const Image scaled = s.define_each(
      "scaled", whole.size(), CV_32F, whole,
      [&](const Expr& x, const Expr& y, int c) { return s.at(whole, x, y, c) * real(std::ldexp(1, -bits)); });
  const Image sums =
      box_window(s, Opcode::kAdd, scaled.crop(s.image().box), box.box(), s.call.point("anchor"), s.border());
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    if (!normalize) return s.at(sums, x, y, c) * real(std::ldexp(1, bits));
    return box.of(s.at(sums, x, y, c), [&](const Expr& sum, int area) {
      const Expr mean = sum * real(std::ldexp(1, bits) / area);
      // Rounding may carry the mean of the largest floats beyond them.
      return select(abs(sum) <= FLT_MAX, clamp(mean, -FLT_MAX, FLT_MAX), mean);
    });
  });
}

void box_filter(CallBuilder& s) {
  constexpr int kLargestAreaOf16Bits = 1 << 15;
  const Image src = s.image();
  const bool normalize = !s.call.has("normalize") || s.call.flag("normalize");
  const cv::Point anchor = s.call.point("anchor");
  const BoxMean box(src, s.call.size("ksize"), normalize ? s.border() : Border{s.border().mode()});
  const int area = box.box().area();
  if (normalize && s.depth(src) == CV_8U && s.result_depth() == CV_8U) {
    s.exact = rounds_alike_everywhere(area);
    return s.give(means_of_bytes(s, src, box, anchor, s.border()));
  }
  cover(
      s.depth(src) == CV_32F || area <= (s.depth(src) == CV_8U ? kLargestAreaOfBytes : kLargestAreaOf16Bits),
      "a box whose sum needs over 32 bits");
  const double largest_safe = 0.5 * FLT_MAX / area;
  const std::vector<Range> ranges = s.func(src).ranges;
  if (!std::all_of(ranges.begin(), ranges.end(),
                   [&](Range range) { return range.within(-largest_safe, largest_safe); }))
    return give_box_of_large_floats(s, box, normalize);
  const Image sums = box_window(s, Opcode::kAdd, src, box.box(), anchor, s.border());
  if (!normalize) return s.give(sums);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return box.of(s.at(sums, x, y, c),
                  [](const Expr& sum, int count) { return to_float(sum) * real(1.0 / count); });
  });
}

void infer_adaptive(Inferrer& s) {
  s.require(s.type() == CV_8UC1, "an 8UC1 image");
  s.give_like();
}

void adaptive_threshold(CallBuilder& s) {
  constexpr int kBeyondAnyDifference = 1024;
  const Image src = s.image();
  const cv::Size box(s.call.integer("blockSize"), s.call.integer("blockSize"));
  const Image mean = s.call.integer("adaptiveMethod") == cv::ADAPTIVE_THRESH_MEAN_C
                         ? means_of_bytes(s, src, BoxMean(src, box, {}), {-1, -1}, {})
                         : gaussian_in_floats(s, src, box, {});
  const bool inverts = s.call.integer("thresholdType") == cv::THRESH_BINARY_INV;
  const Expr margin = clamp(whole(inverts ? floor(s.call.number("C")) : ceil(s.call.number("C"))),
                            -kBeyondAnyDifference, kBeyondAnyDifference);
  const Expr most = saturate(s.call.number("maxValue"), CV_8U);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return select(s.at(src, x, y, c) + margin > saturate(s.at(mean, x, y, c), CV_8U), inverts ? 0 : most,
                  inverts ? most : 0);
  });
}

/// With few levels and no margin, many pixels are next to their mean, and so show how that is rounded.
std::vector<Probe> adaptive_probes(const CallBuilder& s) {
  if (!s.facts().exact) return {};
  Probe probe = bare_probe(s);
  give_noise(probe, s, 0, {64, 12}, Range{0, 3});
  set_parameter(probe, s, "C", {0});
  return {probe};
}

}  // namespace

Image box_window(Builder& builder, Opcode code, const Image& src, cv::Size box, cv::Point anchor,
                 const Border& border) {
  // A long run is made of short ones, so that no kernel writes out thousands of taps.
  constexpr int kLongestRun = 160;
  constexpr int kShortRun = 32;
  const Pass pass = [&](const Image& padded, const Extent& size, bool is_across) {
    const int axis = is_across ? kX : kY;
    const auto along = [&](int length) { return is_across ? Extent(length, 0) : Extent(0, length); };
    const auto runs = [&](const Extent& of, int count) {
      return builder.define_each(is_across ? "across" : "down", of, Builder::kAnyDepth, padded,
                                 [&](const Expr& x, const Expr& y, int c) {
                                   return builder.window(code, padded, x, y, c, count, axis);
                                 });
    };
    const int count = is_across ? box.width : box.height;
    if (count <= kLongestRun) return runs(size, count);
    const Image parts = runs(padded.size() - along(kShortRun - 1), kShortRun);
    const int rest = count % kShortRun;
    return builder.define_each(
        "long", size, Builder::kAnyDepth, padded, [&](const Expr& x, const Expr& y, int c) {
          const Expr most = builder.window(code, parts, x + along(rest).width, y + along(rest).height, c,
                                           count / kShortRun, axis, kShortRun);
          return rest == 0 ? most : make(code, most, builder.window(code, padded, x, y, c, rest, axis));
        });
  };
  return two_passes(builder, src, box, anchor, border, false, pass);
}

Rules box_rules() {
  const auto infer_box = [](Inferrer& s) { infer_filter(s, s.call.size("ksize")); };
  return {{"blur", {infer_box, box_filter}},
          {"boxFilter", {infer_box, box_filter}},
          {"adaptiveThreshold", {infer_adaptive, adaptive_threshold, adaptive_probes}}};
}

}  // namespace tapibench::compiler
