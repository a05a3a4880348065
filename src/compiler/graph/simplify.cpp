#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

// Making a node: constants are folded, ranges found, and what the ranges settle is left out.
// Floats are never reassociated, since that would change their rounding.

namespace {

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

Type type_of(Opcode code, const Expr& a, const Expr& b) {
  switch (code) {
    case Opcode::kLess:
    case Opcode::kLessEqual:
    case Opcode::kEqual:
      return Type::kBool;
    case Opcode::kSelect:
      return b.type();
    case Opcode::kToFloat:
    case Opcode::kAsFloat:
      return Type::kFloat;
    case Opcode::kRound:
    case Opcode::kAsInt:
      return Type::kInt;
    default:
      return a.type();
  }
}

/// What each opcode means. A double holds the exact result of these, which the caller rounds or wraps.
double evaluate(Opcode code, bool floats, double a, double b, double c) {
  const auto whole = [](double value) { return static_cast<int64_t>(value); };
  switch (code) {
    case Opcode::kAdd:
      return a + b;
    case Opcode::kSubtract:
      return a - b;
    case Opcode::kMultiply:
      return floats ? a * b : static_cast<uint32_t>(whole(a) * whole(b));
    case Opcode::kDivide:
      return floats ? a / b : std::floor(a / b);
    case Opcode::kMin:
      return std::fmin(a, b);
    case Opcode::kMax:
      return std::fmax(a, b);
    case Opcode::kAbs:
      return std::abs(a);
    case Opcode::kShiftRight:
      return std::floor(std::ldexp(a, -static_cast<int>(b)));
    case Opcode::kAnd:
      return static_cast<double>(whole(a) & whole(b));
    case Opcode::kOr:
      return static_cast<double>(whole(a) | whole(b));
    case Opcode::kXor:
      return static_cast<double>(whole(a) ^ whole(b));
    case Opcode::kLess:
      return a < b ? 1 : 0;
    case Opcode::kLessEqual:
      return a <= b ? 1 : 0;
    case Opcode::kEqual:
      return a == b ? 1 : 0;
    case Opcode::kFma:
      return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    case Opcode::kSqrt:
      return std::sqrt(a);
    case Opcode::kPow:
      return std::pow(a, b);
    case Opcode::kFloor:
      return std::floor(a);
    case Opcode::kToFloat:
      return a;
    case Opcode::kRound:
      return std::isnan(a) ? 0 : std::clamp<double>(std::nearbyint(a), INT_MIN, INT_MAX);
    case Opcode::kAsFloat:
      return same_bits<float>(static_cast<int32_t>(a));
    case Opcode::kAsInt:
      return same_bits<int32_t>(static_cast<float>(a));
    default:
      throw std::logic_error("this opcode has no value of its own");
  }
}

Range corners(double a, double b, double c, double d) {
  return {std::min({a, b, c, d}), std::max({a, b, c, d})};
}
Range product(Range a, Range b) {
  return corners(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

Range bitwise_range(Opcode code, Range a, Range b) {
  if (code == Opcode::kAnd && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : INT_MAX, b.low >= 0 ? b.high : INT_MAX)};
  double power = 1;
  while (power <= std::max(a.high, b.high) || -power > std::min(a.low, b.low)) power *= 2;
  return {a.low >= 0 && b.low >= 0 ? 0 : -power, power - 1};
}

/// As if nothing were rounded and nothing overflowed.
Range exact_range(Opcode code, Type type, Range a, Range b, Range c) {
  const auto monotonic = [&] {
    const bool floats = type == Type::kFloat;
    return Range{evaluate(code, floats, a.low, b.low, 0), evaluate(code, floats, a.high, b.high, 0)};
  };
  const auto decided = [](bool always, bool never) { return Range{always ? 1.0 : 0.0, never ? 0.0 : 1.0}; };
  if (code == Opcode::kSelect) return {std::min(b.low, c.low), std::max(b.high, c.high)};
  if (!std::isfinite(a.low + a.high + b.low + b.high + c.low + c.high)) return Range::all(type);
  switch (code) {
    case Opcode::kSubtract:
      return {a.low - b.high, a.high - b.low};
    case Opcode::kMultiply:
      return product(a, b);
    case Opcode::kFma:
      return {product(a, b).low + c.low, product(a, b).high + c.high};
    case Opcode::kDivide:
      if (type == Type::kInt)
        return a.low >= 0 && b.low > 0 ? Range{std::floor(a.low / b.high), std::floor(a.high / b.low)}
                                       : Range::all(type);
      return b.low > 0 || b.high < 0 ? product(a, {1 / b.high, 1 / b.low}) : Range::all(type);
    case Opcode::kAbs:
      return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:
      return bitwise_range(code, a, b);
    case Opcode::kLess:
      return decided(a.high < b.low, a.low >= b.high);
    case Opcode::kLessEqual:
      return decided(a.high <= b.low, a.low > b.high);
    case Opcode::kEqual:
      return decided(false, a.high < b.low || a.low > b.high);
    case Opcode::kSqrt:
      return a.low >= 0 ? monotonic() : Range::all(type);
    case Opcode::kPow:
    case Opcode::kAsFloat:
    case Opcode::kAsInt:
      return Range::all(type);
    default:
      return monotonic();
  }
}

/// Rounding is monotonic, so a float's bounds only need room for a device that divides a few steps off, and
/// for values so small that they round to few digits, or to 0.
Range widened(Range range) {
  constexpr double kSlack = 1e-6;
  constexpr double kLargest = 1e37;
  if (!range.within(-kLargest, kLargest)) return Range::all(Type::kFloat);
  const auto below = [](double bound) {
    const double lower = bound - std::abs(bound) * kSlack - FLT_MIN;
    return bound >= 0 ? std::max(lower, 0.0) : lower;
  };
  return {below(range.low), -below(-range.high)};
}

bool is_commutative(Opcode code) {
  return code == Opcode::kAdd || code == Opcode::kMultiply || code == Opcode::kMin || code == Opcode::kMax ||
         code == Opcode::kEqual || (code >= Opcode::kAnd && code <= Opcode::kXor);
}

bool is_same(const Expr& a, const Expr& b) { return a.id() == b.id() && a.constant() == b.constant(); }
bool ends_in(const Expr& value, Opcode code) { return value.has(code) && value.operand(1).is_constant(); }

/// Keeps an index in the form scale * variable + offset, by which neighbouring pixels share their work.
std::optional<Expr> simplify_index(Opcode code, const Expr& a, const Expr& b) {
  if (code == Opcode::kSubtract && b.is_constant()) return a + (0 - b);
  if (code == Opcode::kSubtract && a.is_constant() && linear_form(b)) return b * -1 + a;
  if (code == Opcode::kAdd && ends_in(b, code)) return a + b.operand(0) + b.operand(1);
  if (code == Opcode::kAdd && ends_in(a, code))
    return b.is_constant() ? a.operand(0) + (a.operand(1) + b) : a.operand(0) + b + a.operand(1);
  if (!b.is_constant()) return std::nullopt;
  if (code == Opcode::kMultiply && ends_in(a, code)) return a.operand(0) * (a.operand(1) * b);
  const auto form = linear_form(a);
  if (!form) return std::nullopt;
  const auto number = static_cast<int64_t>(b.constant());
  if (code == Opcode::kMultiply && form->offset != 0) return a.operand(0) * b + a.operand(1) * b;
  if (code == Opcode::kShiftRight && !a.node().wraps && form->scale % (int64_t{1} << number) == 0)
    return form->variable * (form->scale >> number) + (form->offset >> number);
  if (code == Opcode::kAnd && number > 0 && (number & (number + 1)) == 0 && form->scale % (number + 1) == 0)
    return form->offset & b;
  return std::nullopt;
}

/// A shift that only undoes a product, as fixed-point weights of 0 and 1 leave.
std::optional<Expr> simplify_shift(const Expr& value, int bits) {
  const bool adds = ends_in(value, Opcode::kAdd) && !value.node().wraps;
  const Expr scaled = adds ? value.operand(0) : value;
  if (!ends_in(scaled, Opcode::kMultiply) || scaled.node().wraps ||
      static_cast<int64_t>(scaled.operand(1).constant()) % (int64_t{1} << bits) != 0)
    return std::nullopt;
  return scaled.operand(0) * (scaled.operand(1) >> bits) + (adds ? value.operand(1) >> bits : 0);
}

std::optional<Expr> simplify_integer(Opcode code, const Expr& a, const Expr& b) {
  if (b.is(0) &&
      (code == Opcode::kAdd || code == Opcode::kOr || code == Opcode::kXor || code == Opcode::kShiftRight))
    return a;
  if (code == Opcode::kMin || code == Opcode::kMax) {
    if (a.range().high <= b.range().low || is_same(a, b)) return code == Opcode::kMin ? a : b;
    if (b.range().high <= a.range().low) return code == Opcode::kMin ? b : a;
  }
  if (code == Opcode::kAbs && a.range().low >= 0) return a;
  const auto mask = static_cast<int64_t>(b.constant());
  if (code == Opcode::kAnd && b.is_constant() && (mask & (mask + 1)) == 0 &&
      a.range().within(0, b.constant()))
    return a;
  if (code == Opcode::kOr && a.type() == Type::kBool && b.is(1)) return b;
  if (code == Opcode::kShiftRight) {
    if (const auto unshifted = simplify_shift(a, static_cast<int>(b.constant()))) return unshifted;
  }
  return simplify_index(code, a, b);
}

}  // namespace

int operand_count(Opcode code) {
  if (code == Opcode::kSelect || code == Opcode::kFma) return 3;
  return code == Opcode::kAbs || code == Opcode::kSqrt || code >= Opcode::kFloor ? 1 : 2;
}

Expr make(Opcode code, Expr a, Expr b, Expr c) {
  const Type type = type_of(code, a, b);
  const int count = operand_count(code);
  if (count > 1 && b.type() != (count == 3 ? c : a).type()) throw std::logic_error("operands of two types");
  if (code == Opcode::kSelect && (a.is_constant() || is_same(b, c))) return a.is(0) ? c : b;
  Graph* graph = !a.is_constant() ? a.graph() : !b.is_constant() ? b.graph() : c.graph();
  if (graph == nullptr) {
    const double value = evaluate(code, a.is_float(), a.constant(), b.constant(), c.constant());
    if (type == Type::kFloat) return real(value);
    return {type, static_cast<double>(static_cast<int32_t>(static_cast<int64_t>(value)))};
  }
  if (is_commutative(code) && (a.is_constant() || (!b.is_constant() && b.id() < a.id()))) std::swap(a, b);
  if ((code == Opcode::kMultiply || code == Opcode::kDivide) && b.is(1)) return a;
  if (code == Opcode::kFma && c.is(0)) return a * b;
  if (code == Opcode::kAsInt && a.has(Opcode::kAsFloat)) return a.operand(0);
  if (!a.is_float() && code != Opcode::kSelect) {
    if (const auto simpler = simplify_integer(code, a, b)) return *simpler;
  }
  Node node{code, type};
  node.range = exact_range(code, type, a.range(), b.range(), c.range());
  if (type == Type::kFloat) node.range = widened(node.range);
  node.wraps = type == Type::kInt && !node.range.within(INT_MIN, INT_MAX);
  if (node.wraps) node.range = Range::all(type);
  std::vector<Expr> operands = {a, b, c};
  operands.resize(count);
  return graph->add(node, operands);
}

}  // namespace tapibench::compiler
