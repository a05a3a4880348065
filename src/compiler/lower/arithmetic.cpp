// Sums, products and powers of pixels.
#include <cfloat>

#include "compiler/lower/operands.hpp"
#include "compiler/lower/probing.hpp"
#include "compiler/lower/scalar_tails.hpp"
#include "compiler/lower/series.hpp"

namespace tapibench::compiler {

namespace {

/// If the result is an integer and either operand is, OpenCV first rounds the other.
template <Opcode kCode, bool kAbsolute = false>
void add_or_subtract(CallBuilder& s) {
  const auto is_real = [&](size_t operand) {
    if (s.is_image(operand)) return truth(s.depth(s.image(operand)) == CV_32F);
    Expr has_fraction = truth(false);
    for (int c = 0; c < s.result_channels(); ++c) {
      const Expr number = s.scalar(operand)[c];
      has_fraction = has_fraction | !equal(number, to_double(rounded(number)));
    }
    return has_fraction;
  };
  const Expr in_floats = truth(s.result_depth() == CV_32F) | (is_real(0) & is_real(1));
  if (s.result_depth() == CV_32F) s.exact = true;  // It rounds once.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto in_depth = [&](int depth) {
      const Expr result = make(kCode, saturate(operand_at(s, 0, x, y, c, depth), depth),
                               saturate(operand_at(s, 1, x, y, c, depth), depth));
      return saturate(kAbsolute ? abs(result) : result, s.result_depth());
    };
    return select(in_floats, in_depth(CV_32F), in_depth(CV_32S));
  });
}

bool is_of_one_byte_image(const CallBuilder& s) {
  return s.depth(s.image(image_operand(s))) == CV_8U && !(s.is_image(0) && s.is_image(1));
}

/// With known numbers, a function of one 8-bit image is a table that OpenCV's own code fills, whatever its
/// arithmetic.
void give_opencvs_table(CallBuilder& s) {
  const size_t operand = *(s.tabulated_operand = image_operand(s));
  const auto values_of = [&](const cv::Mat& levels) {
    Probe probe = bare_probe(s);
    probe.operands[operand].pixels = levels;
    return run_on_mat(s, probe).reshape(0, 1);
  };
  const cv::Mat row = all_levels(s, operand);
  // A column of a wider image is as many rows of one pixel, which are too short for OpenCV's vector code.
  const cv::Mat two_columns = cv::repeat(row.reshape(0, row.cols), 1, 2);
  const cv::Mat of_vectors = values_of(row);
  const cv::Mat of_scalars = values_of(two_columns.col(0));
  s.exact = std::equal(of_vectors.datastart, of_vectors.dataend, of_scalars.datastart);
  const Image table = s.table(of_vectors);
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return s.at(table, s.at(s.image(operand), x, y, c), 0, c);
  });
}

/// The precision in which OpenCV multiplies or divides an image and a Scalar.
constexpr std::array<Type, 2> kScalarPrecisions = {Type::kDouble, Type::kFloat};

/// The same for numbers that vary, where the table takes OpenCV's own steps: `function` of both operands and
/// the scale.
void give_own_table(CallBuilder& s, Expr (*function)(const Expr& a, const Expr& b, const Expr& scale)) {
  constexpr int kLevels = 256;
  const size_t operand = *(s.tabulated_operand = image_operand(s));
  const auto precise = s.choose(kScalarPrecisions) == Type::kDouble ? to_double : to_float;
  s.exact = true;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr number = precise(s.scalar(1 - operand)[c]);
    const Expr scale = precise(s.call.number("scale"));
    const auto entry = [&](const Expr& level) {
      const Expr value =
          operand == 0 ? function(precise(level), number, scale) : function(number, precise(level), scale);
      return Pixel{bits_of(saturate(value, s.result_depth()))};
    };
    const Expr found = s.tabulated(kLevels, s.at(s.image(operand), x, y, c), entry)[0];
    return s.result_depth() == CV_32F ? float_of_bits(found) : found;
  });
}

bool scales_floats_exactly(const CallBuilder& s) {
  return s.prefers_exact && s.call.number("scale").is(1) && s.is_image(0) && !s.is_image(1) &&
         s.depth(s.image(0)) == CV_32F && s.result_depth() == CV_32F;
}

/// Of an image of floats and a Scalar, by OpenCV's own steps. A quotient of doubles rounds to the right
/// float.
void scale_floats_exactly(CallBuilder& s, Opcode code) {
  const auto precise = s.choose(kScalarPrecisions) == Type::kDouble ? to_double : to_float;
  s.exact = true;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return to_float(make(code, to_double(s.at(s.image(0), x, y, c)), to_double(precise(s.scalar(1)[c]))));
  });
}

bool all_of_one_integer_type(const CallBuilder& s) {
  return s.result_depth() != CV_32F && s.depth(s.image(0)) == s.result_depth() &&
         s.depth(s.image(1)) == s.result_depth();
}

void multiply(CallBuilder& s) {
  if (is_of_one_byte_image(s) && !s.has_varying_numbers) return give_opencvs_table(s);
  if (is_of_one_byte_image(s))
    return give_own_table(s, [](const Expr& a, const Expr& b, const Expr& scale) { return scale * a * b; });
  if (scales_floats_exactly(s)) return scale_floats_exactly(s, Opcode::kMultiply);
  const Expr scale = s.call.number("scale");
  if (!s.is_image(0) || !s.is_image(1)) {
    const size_t operand = image_operand(s);
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return times_double(to_float(s.at(s.image(operand), x, y, c)), scale * s.scalar(1 - operand)[c]);
    });
  }
  const bool integers = scale.is(1) && all_of_one_integer_type(s);
  if (scale.is(1) && s.result_depth() == CV_32F) s.exact = true;  // It rounds once.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr a = s.at(s.image(0), x, y, c);
    const Expr b = s.at(s.image(1), x, y, c);
    if (!integers) return to_float(scale) * to_float(a) * to_float(b);
    return s.result_depth() == CV_16U ? product_of_16_bits(s, a, b, {x, y, c}) : a * b;
  });
}

void divide(CallBuilder& s) {
  if (is_of_one_byte_image(s) && !s.has_varying_numbers) return give_opencvs_table(s);
  if (is_of_one_byte_image(s))
    return give_own_table(s, [](const Expr& a, const Expr& b, const Expr& scale) { return a * scale / b; });
  if (scales_floats_exactly(s)) return scale_floats_exactly(s, Opcode::kDivide);
  const Expr scale = s.call.number("scale");
  if (!s.is_image(1)) {
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return times_double(to_float(s.at(s.image(0), x, y, c)), scale / s.scalar(1)[c]);
    });
  }
  const bool zero_gives_zero = s.is_image(0) && all_of_one_integer_type(s);
  give_binary(s, CV_32F, [&](const Expr& a, const Expr& b) {
    const Expr divisor = zero_gives_zero && b.range().low >= 0 ? max(b, 1) : b;
    const Expr quotient = to_float(a) * to_float(scale) / to_float(divisor);
    return zero_gives_zero ? select(equal(b, 0), 0.F, quotient) : quotient;
  });
}

/// The least power of two that is not below a positive float.
Expr power_of_two_from(const Expr& value) {
  constexpr int kFractionMask = 0x007FFFFF;
  return float_of_bits((bits_of(value) + kFractionMask) & ~kFractionMask);
}

void add_weighted(CallBuilder& s) {
  const Expr alpha = to_float(s.call.number("alpha"));
  const Expr beta = to_float(s.call.number("beta"));
  const Expr gamma = to_float(s.call.number("gamma"));
  // OpenCV weighs floats in doubles, in which terms may cancel that are beyond any float. Weights that total
  // at most 1 keep them within range here, and scaling by a power of two rounds nothing.
  const bool floats = s.depth(s.image(image_operand(s))) == CV_32F;
  const Expr scale = floats ? power_of_two_from(max(abs(alpha) + abs(beta), 1.F)) : 1.F;
  give_binary(s, CV_32F, [&](const Expr& a, const Expr& b) {
    return fma(to_float(a), alpha / scale, fma(to_float(b), beta / scale, gamma / scale)) * scale;
  });
}

void infer_power(Inferrer& s) {
  const Expr exponent = s.call.number("power");
  s.require(truth(s.depth() == CV_32F) | equal(exponent, floor(exponent)), "floats, or a whole power");
  s.give_like();
}

Expr whole_power(const Expr& value, int exponent) {
  Expr result = 1.F;
  Expr square = exponent < 0 ? 1.F / value : to_float(value);
  for (int rest = std::abs(exponent); rest > 0; rest /= 2, square = square * square) {
    if (rest % 2 != 0) result = result * square;
  }
  return value.is_float() ? result : min(result, 65535.F);
}

/// As OpenCV computes it. OpenCL's own pow takes several times as long, for digits that OpenCV's lacks.
Expr fractional_power(const Expr& value, double exponent) {
  const Expr of_zero = exponent > 0 ? 0.F : HUGE_VALF;
  const Expr of_infinity = exponent > 0 ? HUGE_VALF : 0.F;
  const Expr of_finite = exponential(logarithm_of_bits(value) * real(exponent));
  return select(value > 0.F, select(value <= FLT_MAX, of_finite, of_infinity),
                select(equal(value, 0.F), of_zero, NAN));
}

void power(CallBuilder& s) {
  constexpr double kLargestWhole = 1e6;
  const double exponent = s.call.real("power");
  if (is_of_one_byte_image(s)) return give_opencvs_table(s);
  const bool is_whole = exponent == std::floor(exponent) && std::abs(exponent) < kLargestWhole;
  cover(s.result_depth() == CV_32F || (is_whole && exponent >= 0 && exponent <= 2),
        "powers of 16-bit integers above the square");
  if (exponent == 2 && s.result_depth() == CV_16U) {
    return s.give_each([&](const Expr& x, const Expr& y, int c) {
      return product_of_16_bits(s, s.at(s.image(), x, y, c), s.at(s.image(), x, y, c), {x, y, c});
    });
  }
  give_unary(s, [&](const Expr& value) {
    if (std::abs(exponent) == 0.5) return exponent > 0 ? sqrt(value) : 1.F / sqrt(value);
    if (is_whole) return whole_power(value, static_cast<int>(exponent));
    return exponent == std::floor(exponent) ? make(Opcode::kPow, value, real(exponent))
                                            : fractional_power(value, exponent);
  });
}

void infer_accumulation(Inferrer& s) {
  const Shape total = s.changed_shape();
  if (s.declared.op->name == "accumulateProduct")
    s.require(equal(s.size(1), s.size()) & truth(s.type(1) == s.type()), "two images of one size and type");
  s.require(s.depth() != CV_16S && total.type == CV_32FC(s.channels()),
            "a total of floats, with src's channels");
  s.require(equal(total.size, s.size()), "a total of src's size");
  s.require_mask(s.size());
  s.give(total.size, CV_32F, s.channels());
}

/// Adds the first operand to the total; with a `kFactor`, times the operand in that place.
template <int kFactor = -1>
void accumulate(CallBuilder& s) {
  s.exact = kFactor < 0 || s.depth(s.image()) == CV_8U;  // Then only the sum is rounded.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr total = s.at(*s.destination(), x, y, c);
    const Expr value = to_float(s.at(s.image(), x, y, c));
    return kFactor < 0 ? total + value : fma(value, to_float(s.at(s.image(kFactor), x, y, c)), total);
  });
}

void scale_and_add(CallBuilder& s) {
  const Expr alpha = to_float(s.call.number("alpha"));
  give_binary(s, CV_32F, [&](const Expr& a, const Expr& b) { return fma(to_float(a), alpha, to_float(b)); });
}

void infer_blend(Inferrer& s) {
  s.require_depth({CV_8U, CV_32F}, "8 bits or floats");
  for (const size_t weights : {2, 3})
    s.require(equal(s.size(weights), s.size()) & truth(s.type(weights) == CV_32FC1),
              "weights of 32FC1, in the images' size");
  infer_binary(s);
}

void blend_linear(CallBuilder& s) {
  constexpr float kLeastTotal = 1e-5F;  // OpenCV adds it, so as not to divide by 0.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto weight = [&](size_t image) { return s.at(s.image(2 + image), x, y, 0); };
    const auto weighted = [&](size_t image) {
      return to_float(s.at(s.image(image), x, y, c)) * weight(image);
    };
    return (weighted(0) + weighted(1)) / (weight(0) + weight(1) + kLeastTotal);
  });
}

void accumulate_weighted(CallBuilder& s) {
  const Expr alpha = to_float(s.call.number("alpha"));
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return fma(s.at(*s.destination(), x, y, c), 1.F - alpha, to_float(s.at(s.image(), x, y, c)) * alpha);
  });
}

}  // namespace

Rules arithmetic_rules() {
  return {
      {"add", {infer_binary, add_or_subtract<Opcode::kAdd>}},
      {"subtract", {infer_binary, add_or_subtract<Opcode::kSubtract>}},
      {"absdiff", {infer_binary, add_or_subtract<Opcode::kSubtract, true>}},
      {"multiply", {infer_binary, multiply, product_probes}},
      {"divide", {infer_binary, divide}},
      {"addWeighted", {infer_binary, add_weighted}},
      {"pow", {infer_power, power, product_probes}},
      {"scaleAdd", {infer_binary, scale_and_add}},
      {"blendLinear", {infer_blend, blend_linear}},
      {"accumulate", {infer_accumulation, accumulate<>}},
      {"accumulateSquare", {infer_accumulation, accumulate<0>}},
      {"accumulateProduct", {infer_accumulation, accumulate<1>}},
      {"accumulateWeighted", {infer_accumulation, accumulate_weighted}},
  };
}

}  // namespace tapibench::compiler
