#pragma once

// Elementary functions as series. They take only the operations that every device rounds alike, so a result
// does not depend on a driver's own library.

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// Of a float or a double within an eighth of a turn from 0.
Expr small_sine(const Expr& radians);
Expr small_cosine(const Expr& radians);

// These are of floats, to about the last bit.
struct Direction {
  Expr cosine;
  Expr sine;
};
/// `quarter` is a right angle in the unit of `angle`.
Direction direction_of(const Expr& angle, double quarter);
Expr exponential(const Expr& value);
/// It goes by the bits of the magnitude alone, so 0 gives the logarithm of 2^-127, and an infinity that of
/// 2^128.
Expr logarithm_of_bits(const Expr& value);

}  // namespace tapibench::compiler
