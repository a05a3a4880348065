#pragma once

// What the rules share that take each pixel alone, from images or Scalars.

#include <cfloat>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

/// The place of the first operand that is an image.
template <class Context>
size_t image_operand(const Context& s) {
  return s.is_image(0) ? 0 : 1;
}

/// One channel of an operand. A Scalar is converted to `depth`.
inline Expr operand_at(CallBuilder& s, size_t operand, const Expr& x, const Expr& y, int channel, int depth) {
  if (s.is_image(operand)) return s.at(s.image(operand), x, y, channel);
  return saturate(s.scalar(operand)[channel], depth);
}

template <class Function>
void give_binary(CallBuilder& s, int scalar_depth, Function function) {
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return function(operand_at(s, 0, x, y, c, scalar_depth), operand_at(s, 1, x, y, c, scalar_depth));
  });
}

template <class Function>
void give_unary(CallBuilder& s, Function function) {
  s.give_each([&](const Expr& x, const Expr& y, int c) { return function(s.at(s.image(), x, y, c)); });
}

/// Of two operands, either of which may be a Scalar. With a `dtype`, images may differ in their depths.
inline void infer_binary(Inferrer& s) {
  const size_t first = image_operand(s);
  const int depth = s.depth_from("dtype", -1);
  if (s.is_image(0) && s.is_image(1)) {
    s.require(equal(s.size(0), s.size(1)), "two images of one size");
    s.require(s.channels(0) == s.channels(1) && (depth >= 0 || s.depth(0) == s.depth(1)),
              "two images of one type");
  }
  s.require_mask(s.size(first));
  s.give(s.size(first), depth >= 0 ? depth : s.depth(first), s.channels(first));
}

/// A product with a double, which two floats stand for. Both have its sign, so that an infinity stays one.
inline Expr times_double(const Expr& value, const Expr& factor) {
  const Expr nearest = to_float(factor);
  const Expr is_enough = equal(to_double(nearest), factor) | !(abs(nearest) <= FLT_MAX);
  const Expr high =
      select(abs(to_double(nearest)) > abs(factor), float_of_bits(bits_of(nearest) - 1), nearest);
  return select(is_enough, value * nearest, fma(value, high, value * to_float(factor - to_double(high))));
}

}  // namespace tapibench::compiler
