// Elementary functions of floats, and polar coordinates.
#include <cfloat>

#include "compiler/lower/operands.hpp"
#include "compiler/lower/probing.hpp"
#include "compiler/lower/series.hpp"

namespace tapibench::compiler {

namespace {

void infer_of_floats(Inferrer& s) {
  s.require_depth({CV_32F}, "floats");
  s.give_like();
}

/// Of two images, with `kResults` like them.
template <int kResults>
void infer_of_vectors(Inferrer& s) {
  s.require_depth({CV_32F}, "floats");
  infer_binary(s);
  if (kResults == 2) s.give_like();
}

Expr length_of(const Expr& x, const Expr& y) { return sqrt(fma(x, x, y * y)); }

/// OpenCV's arc tangent is a polynomial, up to 0.01 degrees from the true one.
Expr degrees_of(const Expr& x, const Expr& y) {
  const auto term = [](float coefficient) { return coefficient * static_cast<float>(180 / CV_PI); };
  const Expr slope = min(abs(x), abs(y)) / (max(abs(x), abs(y)) + real(DBL_EPSILON));
  const Expr square = slope * slope;
  Expr angle = term(-0.04432655554792128F);
  for (const float coefficient : {0.1555786518463281F, -0.3258083974640975F, 0.9997878412794807F})
    angle = fma(angle, square, term(coefficient));
  angle = angle * slope;
  angle = select(abs(x) >= abs(y), angle, 90.F - angle);
  angle = select(x < 0.F, 180.F - angle, angle);
  return select(y < 0.F, 360.F - angle, angle);
}

void give_angles(CallBuilder& s) {
  const Expr unit = s.call.flag("angleInDegrees") ? 1.F : real(CV_PI / 180);
  give_binary(s, CV_32F, [&](const Expr& x, const Expr& y) { return degrees_of(x, y) * unit; });
}

void to_polar(CallBuilder& s) {
  give_binary(s, CV_32F, length_of);
  give_angles(s);
}

void from_polar(CallBuilder& s) {
  const double quarter = s.call.flag("angleInDegrees") ? 90 : CV_PI / 2;
  for (const auto part : {&Direction::cosine, &Direction::sine})
    give_binary(s, CV_32F, [&](const Expr& length, const Expr& angle) {
      return length * (direction_of(angle, quarter).*part);
    });
}

/// What OpenCV makes of a number that has no logarithm. Its own code goes by the bits, and IPP's follows IEEE
/// 754.
constexpr std::array<bool, 2> kGoesByBitsVariants = {true, false};

void logarithm(CallBuilder& s) {
  const bool goes_by_bits = s.choose(kGoesByBitsVariants);
  give_unary(s, [&](const Expr& value) {
    if (goes_by_bits) return logarithm_of_bits(value);
    // The bits of a denormal do not show its exponent, so it is scaled first.
    constexpr int kScaleBits = 23;
    const Expr is_denormal = value < FLT_MIN;
    const Expr of_bits = logarithm_of_bits(select(is_denormal, value * real(1 << kScaleBits), value)) -
                         select(is_denormal, real(kScaleBits * std::log(2.0)), 0.F);
    return select(value > 0.F, select(value <= FLT_MAX, of_bits, value),
                  select(equal(value, 0.F), -HUGE_VALF, NAN));
  });
}

std::vector<Probe> logarithm_probes(const CallBuilder& s) {
  constexpr int kLength = 64;
  Probe without_logarithm = bare_probe(s);
  without_logarithm.is_whole = true;
  without_logarithm.operands[0] = {cv::Mat(1, kLength, s.func(s.image()).type, cv::Scalar::all(0))};
  without_logarithm.operands[0].pixels.colRange(0, kLength / 2) = cv::Scalar::all(-2);
  return {default_probes(s)[0], without_logarithm};
}

}  // namespace

Rules function_rules() {
  return {{"sqrt",
           {infer_of_floats,
            [](CallBuilder& s) { give_unary(s, [](const Expr& value) { return sqrt(value); }); }}},
          {"exp", {infer_of_floats, [](CallBuilder& s) { give_unary(s, exponential); }}},
          {"log", {infer_of_floats, logarithm, logarithm_probes}},
          {"magnitude", {infer_of_vectors<1>, [](CallBuilder& s) { give_binary(s, CV_32F, length_of); }}},
          {"phase", {infer_of_vectors<1>, give_angles}},
          // A probe has one result, and these make two.
          {"cartToPolar", {infer_of_vectors<2>, to_polar, no_probes}},
          {"polarToCart", {infer_of_vectors<2>, from_polar, no_probes}}};
}

}  // namespace tapibench::compiler
