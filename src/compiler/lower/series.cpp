#include "compiler/lower/series.hpp"

#include <opencv2/core/cvdef.h>

namespace tapibench::compiler {

namespace {

constexpr int kFractionBitsOfFloat = 23;
constexpr int kExponentBias = 127;

/// The sum of coefficient(k) x^k for each k below `terms`, by Horner's rule.
Expr power_series(const Expr& x, int terms, const std::function<double(int)>& coefficient) {
  Expr sum = constant_like(x, coefficient(terms - 1));
  for (int k = terms - 2; k >= 0; --k) {
    const Expr next = constant_like(x, coefficient(k));
    sum = x.is_float() ? fma(sum, x, next) : sum * x + next;
  }
  return sum;
}

double factorial(int number) { return number < 2 ? 1 : number * factorial(number - 1); }

/// Of the series of a sine or a cosine: as many terms as reach the last bit at an eighth of a turn.
int terms_for(const Expr& radians) { return radians.is_float() ? 5 : 9; }

/// value - count * unit. The unit is taken in parts so short that a count of thousands times one is exact,
/// even on a device that rounds each product.
Expr remainder_of(const Expr& value, const Expr& count, double unit) {
  constexpr int kBitsOfPart = 11;
  constexpr int kShortParts = 2;
  Expr rest = value;
  for (int part = 0; unit != 0 && part <= kShortParts; ++part) {
    const double step = std::ldexp(1, std::ilogb(unit) + 1 - kBitsOfPart);
    const double taken = part < kShortParts ? std::trunc(unit / step) * step : unit;
    rest = fma(count, real(-taken), rest);
    unit -= taken;
  }
  return rest;
}

Expr power_of_two(const Expr& exponent) {
  return float_of_bits((exponent + kExponentBias) * (1 << kFractionBitsOfFloat));
}

}  // namespace

Expr small_sine(const Expr& radians) {
  return radians * power_series(-(radians * radians), terms_for(radians),
                                [](int k) { return 1 / factorial(2 * k + 1); });
}

Expr small_cosine(const Expr& radians) {
  return power_series(-(radians * radians), terms_for(radians), [](int k) { return 1 / factorial(2 * k); });
}

Direction direction_of(const Expr& angle, double quarter) {
  const Expr quarters = make(Opcode::kNearest, angle * real(1 / quarter));
  const Expr radians = remainder_of(angle, quarters, quarter) * real(CV_PI / 2 / quarter);
  const auto sine_after = [&](const Expr& quadrant) {
    const Expr value = select(equal(quadrant & 1, 0), small_sine(radians), small_cosine(radians));
    return select(equal(quadrant & 2, 0), value, -value);
  };
  const Expr quadrant = make(Opcode::kRound, quarters) & 3;
  return {sine_after(quadrant + 1), sine_after(quadrant)};
}

Expr exponential(const Expr& value) {
  constexpr float kUnderflows = -104;
  constexpr float kOverflows = 89;
  constexpr int kTerms = 8;
  const Expr bounded = clamp(value, kUnderflows, kOverflows);
  const Expr doublings = make(Opcode::kRound, bounded * real(1 / CV_LOG2));
  const Expr rest = power_series(remainder_of(bounded, to_float(doublings), CV_LOG2), kTerms,
                                 [](int k) { return 1 / factorial(k); });
  // The power is taken in two halves, since the whole may be beyond a float.
  const Expr result = rest * power_of_two(doublings >> 1) * power_of_two(doublings - (doublings >> 1));
  return select(equal(value, value), result, value);
}

Expr logarithm_of_bits(const Expr& value) {
  constexpr int kTerms = 5;
  const Expr bits = bits_of(value) & INT_MAX;
  // The magnitude is 2^exponent * near_one, where near_one is from the root of 1/2 to that of 2.
  const Expr exponent = (bits - bits_of(real(std::sqrt(0.5)))) >> kFractionBitsOfFloat;
  const Expr near_one = float_of_bits(bits - exponent * (1 << kFractionBitsOfFloat));
  const Expr ratio = (near_one - 1.F) / (near_one + 1.F);
  const Expr of_near_one =
      ratio * power_series(ratio * ratio, kTerms, [](int k) { return 2.0 / (2 * k + 1); });
  return fma(to_float(exponent), real(CV_LOG2), of_near_one);
}

}  // namespace tapibench::compiler
