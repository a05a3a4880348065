#include <cfloat>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/scalar_tails.hpp"

namespace tapibench::compiler {

namespace {

/// One channel of an operand. A Scalar is converted to `depth`.
Expr operand_at(StageBuilder& s, size_t operand, const Expr& x, const Expr& y, int channel, int depth) {
  if (s.is_image(operand)) return s.at(s.image(operand), x, y, channel);
  const double value = s.scalar(operand)[channel];
  return saturate(depth == CV_32F ? real(value) : Expr(cv::saturate_cast<int>(value)), depth);
}

Image first_image(const StageBuilder& s) { return s.image(s.is_image(0) ? 0 : 1); }

template <class Function>
void give_binary(StageBuilder& s, int scalar_depth, Function function) {
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return function(operand_at(s, 0, x, y, c, scalar_depth), operand_at(s, 1, x, y, c, scalar_depth));
  });
}

template <class Function>
void give_unary(StageBuilder& s, Function function) {
  s.give_each([&](const Expr& x, const Expr& y, int c) { return function(s.at(s.image(), x, y, c)); });
}

/// A function of one 8-bit image is a table that OpenCV's own code fills, whatever its arithmetic.
bool tabulate(StageBuilder& s) {
  const Image src = first_image(s);
  if (s.depth(src) != CV_8U || (s.is_image(0) && s.is_image(1))) return false;
  const cv::Scalar scalar = s.declared.operands.size() > 1 ? s.scalar(s.is_image(0) ? 1 : 0) : cv::Scalar();
  const auto values_of = [&](cv::Mat levels) {
    cv::Mat values;
    ops::Call call = s.call;
    for (size_t i = 0; i < s.declared.operands.size(); ++i)
      call.operands.push_back(s.is_image(i) ? ops::Slot{&levels} : ops::Slot{nullptr, nullptr, &scalar});
    call.results = {{&values}};
    call.run();
    return values.reshape(0, 1);
  };
  // A column of a wider image is as many rows of one pixel, which are too short for OpenCV's vector code.
  cv::Mat ramps(256, 2, s.func(src).type);
  for (int level = 0; level < 256; ++level) ramps.row(level) = cv::Scalar::all(level);
  s.tabulated = {s.is_image(0) ? 0 : 1, ramps.col(0).clone().reshape(0, 1)};
  const cv::Mat of_vectors = values_of(s.tabulated->second);
  const cv::Mat of_scalars = values_of(ramps.col(0));
  s.exact = std::equal(of_vectors.datastart, of_vectors.dataend, of_scalars.datastart);
  const Image table = s.table(of_vectors);
  s.give_each([&](const Expr& x, const Expr& y, int c) { return s.at(table, s.at(src, x, y, c), 0, c); });
  return true;
}

/// If the result is an integer and either operand is, OpenCV first rounds the other.
template <Opcode kCode, bool kAbsolute = false>
void add_or_subtract(StageBuilder& s) {
  const auto is_real = [&](size_t operand) {
    if (s.is_image(operand)) return s.depth(s.image(operand)) == CV_32F;
    const cv::Scalar value = s.scalar(operand);
    return std::any_of(value.val, value.val + s.result_channels(), [](double v) { return v != cvRound(v); });
  };
  const int depth = s.result_depth() == CV_32F || (is_real(0) && is_real(1)) ? CV_32F : CV_32S;
  if (s.result_depth() == CV_32F) s.exact = true;  // It rounds once.
  give_binary(s, depth, [&](const Expr& a, const Expr& b) {
    const Expr result = make(kCode, saturate(a, depth), saturate(b, depth));
    return kAbsolute ? abs(result) : result;
  });
}

/// A product with a double, which two floats stand for. Both have its sign, so that an infinity stays one.
Expr times_double(const Expr& value, double factor) {
  auto high = static_cast<float>(factor);
  if (!std::isfinite(high) || high == factor) return value * high;
  if (std::abs(high) > std::abs(factor)) high = std::nextafter(high, 0.F);
  return fma(value, high, value * real(factor - high));
}

bool all_of_one_integer_type(const StageBuilder& s) {
  return s.result_depth() != CV_32F && s.depth(s.image(0)) == s.result_depth() &&
         s.depth(s.image(1)) == s.result_depth();
}

void multiply(StageBuilder& s) {
  if (tabulate(s)) return;
  const double scale = s.call.real("scale");
  if (!s.is_image(0) || !s.is_image(1)) {
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return times_double(to_float(s.at(first_image(s), x, y, c)),
                          scale * s.scalar(s.is_image(0) ? 1 : 0)[c]);
    });
  }
  const bool integers = scale == 1 && all_of_one_integer_type(s);
  if (scale == 1 && s.result_depth() == CV_32F) s.exact = true;  // It rounds once.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr a = s.at(s.image(0), x, y, c);
    const Expr b = s.at(s.image(1), x, y, c);
    if (!integers) return real(scale) * to_float(a) * to_float(b);
    return s.result_depth() == CV_16U ? product_of_16_bits(s, a, b, {x, y, c}) : a * b;
  });
}

void divide(StageBuilder& s) {
  if (tabulate(s)) return;
  const double scale = s.call.real("scale");
  if (!s.is_image(1)) {
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return times_double(to_float(s.at(s.image(0), x, y, c)), scale / s.scalar(1)[c]);
    });
  }
  const bool zero_gives_zero = s.is_image(0) && all_of_one_integer_type(s);
  give_binary(s, CV_32F, [&](const Expr& a, const Expr& b) {
    const Expr divisor = zero_gives_zero && b.range().low >= 0 ? max(b, 1) : b;
    const Expr quotient = to_float(a) * real(scale) / to_float(divisor);
    return zero_gives_zero ? select(equal(b, 0), 0.F, quotient) : quotient;
  });
}

void add_weighted(StageBuilder& s) {
  const double alpha = s.call.real("alpha");
  const double beta = s.call.real("beta");
  // OpenCV weighs floats in doubles, in which terms may cancel that are beyond any float. Weights that total
  // at most 1 keep them within range here, and scaling by a power of two rounds nothing.
  const double gain = std::abs(alpha) + std::abs(beta);
  const double scale =
      s.depth(first_image(s)) == CV_32F && gain > 1 ? std::exp2(std::ceil(std::log2(gain))) : 1;
  give_binary(s, CV_32F, [&](const Expr& a, const Expr& b) {
    return fma(to_float(a), real(alpha / scale),
               fma(to_float(b), real(beta / scale), real(s.call.real("gamma") / scale))) *
           real(scale);
  });
}

template <Opcode kCode>
void min_or_max(StageBuilder& s) {
  give_binary(s, s.result_depth(), [](const Expr& a, const Expr& b) { return make(kCode, a, b); });
}

Expr on_bits(Opcode code, const Expr& a, const Expr& b) {
  const auto bits = [](const Expr& value) { return value.is_float() ? make(Opcode::kAsInt, value) : value; };
  const Expr result = make(code, bits(a), bits(b));
  return a.is_float() ? make(Opcode::kAsFloat, result) : result;
}

template <Opcode kCode>
void bitwise(StageBuilder& s) {
  give_binary(s, s.result_depth(), [](const Expr& a, const Expr& b) { return on_bits(kCode, a, b); });
}

void bitwise_not(StageBuilder& s) {
  const int ones = s.result_depth() == CV_8U ? 0xFF : s.result_depth() == CV_16U ? 0xFFFF : -1;
  give_unary(s, [&](const Expr& value) { return on_bits(Opcode::kXor, value, ones); });
}

void compare(StageBuilder& s) {
  const int how = s.call.integer("cmpop");
  const bool floats = s.depth(first_image(s)) == CV_32F;
  // An integer is compared with the number itself: doubled, with a fraction made odd. All channels take the
  // first.
  const auto side = [&](size_t operand, const Expr& x, const Expr& y, int c) {
    const bool doubled = !floats && !s.is_image(1 - operand);
    if (s.is_image(operand))
      return doubled ? s.at(s.image(operand), x, y, c) * 2 : s.at(s.image(operand), x, y, c);
    const double value = s.scalar(operand)[0];
    const double bounded = std::clamp(value, -1e6, 1e6);
    return floats ? real(value) : Expr(cvFloor(bounded) + cvCeil(bounded));
  };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr a = side(0, x, y, c);
    const Expr b = side(1, x, y, c);
    if (how == cv::CMP_NE && floats) return select(floats_differ(s, a, b, {x, y, c}), 255, 0);
    if (how == cv::CMP_NE) return select(equal(a, b), 0, 255);
    return select(how == cv::CMP_EQ   ? equal(a, b)
                  : how == cv::CMP_GT ? a > b
                  : how == cv::CMP_GE ? a >= b
                  : how == cv::CMP_LT ? a < b
                                      : a <= b,
                  255, 0);
  });
}

void in_range(StageBuilder& s) {
  const int depth = s.depth(s.image()) == CV_32F ? CV_32F : CV_32S;
  s.give([&](const Expr& x, const Expr& y) {
    Expr holds = truth(true);
    for (int c = 0; c < s.channels(s.image()); ++c) {
      const Expr value = s.at(s.image(), x, y, c);
      holds =
          holds & (value >= operand_at(s, 1, x, y, c, depth)) & (value <= operand_at(s, 2, x, y, c, depth));
    }
    return Pixel{select(holds, 255, 0)};
  });
}

void threshold(StageBuilder& s) {
  const int type = s.call.integer("type");
  const int depth = s.result_depth();
  cover((type & cv::THRESH_TRIANGLE) == 0, "THRESH_TRIANGLE");
  cover((type & cv::THRESH_OTSU) == 0 || depth == CV_8U, "THRESH_OTSU on 16 bits");
  const auto otsu = (type & cv::THRESH_OTSU) != 0 ? std::optional(otsu_level(s, s.image())) : std::nullopt;
  const double given = s.call.real("thresh");
  const Expr most = saturate(real(s.call.real("maxval")), depth);
  const Expr zero = saturate(0, depth);
  give_unary(s, [&](const Expr& value) {
    const Expr level = otsu ? s.at(*otsu, 0, 0, 0) : depth == CV_32F ? real(given) : Expr(cvFloor(given));
    switch (type & cv::THRESH_MASK) {
      case cv::THRESH_BINARY:
        return select(value > level, most, zero);
      case cv::THRESH_BINARY_INV:
        return select(value <= level, most, zero);
      case cv::THRESH_TRUNC:
        return min(value, level);
      case cv::THRESH_TOZERO:
        return select(value > level, value, zero);
      default:
        return select(value <= level, value, zero);
    }
  });
}

std::vector<Probe> threshold_probes(const StageBuilder& s) {
  return (s.call.integer("type") & cv::THRESH_OTSU) != 0 ? otsu_probes(s) : std::vector<Probe>{};
}

Expr scaled(const StageBuilder& s, const Expr& value) {
  const double alpha = s.call.real("alpha");
  const double beta = s.call.real("beta");
  return alpha == 1 && beta == 0 ? value : fma(to_float(value), real(alpha), real(beta));
}

void look_up_table(StageBuilder& s) {
  const Image lut = s.image(1);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr index = s.at(s.image(), x, y, c);
    const Expr row = index / lut.rect.width;
    return s.at(lut, lut.rect.width == 1 ? 0 : index - row * lut.rect.width, row, c % s.channels(lut));
  });
}

void power(StageBuilder& s) {
  if (tabulate(s)) return;
  const double exponent = s.call.real("power");
  const bool whole = exponent == std::floor(exponent) && std::abs(exponent) < 1e6;
  cover(s.result_depth() == CV_32F || (whole && exponent >= 0 && exponent <= 2),
        "powers of 16-bit integers above the square");
  if (exponent == 2 && s.result_depth() == CV_16U) {
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return product_of_16_bits(s, s.at(s.image(), x, y, c), s.at(s.image(), x, y, c), {x, y, c});
    });
  }
  give_unary(s, [&](const Expr& value) {
    if (std::abs(exponent) == 0.5)
      return exponent > 0 ? make(Opcode::kSqrt, value) : 1.F / make(Opcode::kSqrt, value);
    if (!whole) return make(Opcode::kPow, value, real(exponent));
    Expr result = 1.F;
    Expr square = exponent < 0 ? 1.F / value : to_float(value);
    for (auto rest = static_cast<int>(std::abs(exponent)); rest > 0; rest /= 2, square = square * square) {
      if (rest % 2 != 0) result = result * square;
    }
    return value.is_float() ? result : min(result, 65535.F);
  });
}

void accumulate_weighted(StageBuilder& s) {
  const auto alpha = static_cast<float>(s.call.real("alpha"));
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return fma(s.at(*s.destination, x, y, c), 1 - alpha, to_float(s.at(s.image(), x, y, c)) * alpha);
  });
}

void give_channel(StageBuilder& s, int channel) {
  s.give([&](const Expr& x, const Expr& y) { return Pixel{s.at(s.image(), x, y, channel)}; });
}

void merge_planes(StageBuilder& s) {
  s.give([&](const Expr& x, const Expr& y) {
    Pixel pixel;
    for (size_t i = 0; i < s.declared.operands.size(); ++i) {
      for (const Expr& value : s.at(s.image(i), x, y)) pixel.push_back(value);
    }
    return pixel;
  });
}

}  // namespace

Rules pointwise_rules() {
  return {
      {"add", add_or_subtract<Opcode::kAdd>},
      {"subtract", add_or_subtract<Opcode::kSubtract>},
      {"absdiff", add_or_subtract<Opcode::kSubtract, true>},
      {"multiply", {multiply, product_probes}},
      {"divide", divide},
      {"addWeighted", add_weighted},
      {"min", min_or_max<Opcode::kMin>},
      {"max", min_or_max<Opcode::kMax>},
      {"bitwise_and", bitwise<Opcode::kAnd>},
      {"bitwise_or", bitwise<Opcode::kOr>},
      {"bitwise_xor", bitwise<Opcode::kXor>},
      {"bitwise_not", bitwise_not},
      {"compare", {compare, comparison_probes}},
      {"inRange", in_range},
      {"threshold", {threshold, threshold_probes}},
      {"LUT", look_up_table},
      {"pow", {power, product_probes}},
      {"accumulateWeighted", accumulate_weighted},
      {"merge", merge_planes},
      {"convertTo",
       [](StageBuilder& s) { give_unary(s, [&](const Expr& value) { return scaled(s, value); }); }},
      {"convertScaleAbs",
       [](StageBuilder& s) { give_unary(s, [&](const Expr& value) { return abs(scaled(s, value)); }); }},
      {"sqrt",
       [](StageBuilder& s) { give_unary(s, [](const Expr& value) { return make(Opcode::kSqrt, value); }); }},
      {"magnitude",
       [](StageBuilder& s) {
         give_binary(s, CV_32F,
                     [](const Expr& a, const Expr& b) { return make(Opcode::kSqrt, fma(a, a, b * b)); });
       }},
      {"copyTo", [](StageBuilder& s) { s.give(s.image()); }},
      {"clone", [](StageBuilder& s) { s.give(s.image()); }},
      {"setTo",
       [](StageBuilder& s) {
         cover(!s.is_image(1), "a value that is a buffer");
         s.give_each([&](const Expr& x, const Expr& y, int c) {
           return operand_at(s, 1, x, y, c, s.result_depth());
         });
       }},
      {"extractChannel", [](StageBuilder& s) { give_channel(s, s.call.integer("coi")); }},
      {"split",
       [](StageBuilder& s) {
         for (int channel = 0; channel < s.channels(s.image()); ++channel) give_channel(s, channel);
       }},
  };
}

}  // namespace tapibench::compiler
