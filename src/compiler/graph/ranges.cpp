#include "compiler/graph/ranges.hpp"

#include <algorithm>
#include <cfloat>

namespace tapibench::compiler {

namespace {

Range product(Range a, Range b) {
  const auto corners = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
  return {std::min(corners), std::max(corners)};
}

Range bitwise_range(Opcode code, Range a, Range b) {
  if (code == Opcode::kAnd && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : INT_MAX, b.low >= 0 ? b.high : INT_MAX)};
  double power = 1;
  while (power <= std::max(a.high, b.high) || -power > std::min(a.low, b.low)) power *= 2;
  return {a.low >= 0 && b.low >= 0 ? 0 : -power, power - 1};
}

Range quotient_range(Type type, Range a, Range b) {
  if (type != Type::kInt)
    return b.low > 0 || b.high < 0 ? product(a, {1 / b.high, 1 / b.low}) : Range::all(type);
  if (a.low < 0 || b.low <= 0) return Range::all(type);
  return {std::floor(a.low / b.high), std::floor(a.high / b.low)};
}

/// Of the lesser or the greater of two floats. Where one is NaN, that is the other.
Range picked_range(Opcode code, Range a, Range b) {
  const auto is_number = [](Range range) { return std::isfinite(range.low + range.high); };
  if (!is_number(a) && !is_number(b)) return Range::all(Type::kFloat);
  Range range = a.with(b);
  for (const Range operand : {a, b}) {
    if (is_number(operand) && code == Opcode::kMin) range.high = std::min(range.high, operand.high);
    if (is_number(operand) && code == Opcode::kMax) range.low = std::max(range.low, operand.low);
  }
  return range;
}

/// As if nothing were rounded and nothing overflowed.
Range exact_range(Opcode code, Type type, Range a, Range b, Range c) {
  const auto monotonic = [&] {
    return Range{runtime::exact_result(code, type, a.low, b.low, 0),
                 runtime::exact_result(code, type, a.high, b.high, 0)};
  };
  const auto decided = [](bool always, bool never) { return Range{always ? 1.0 : 0.0, never ? 0.0 : 1.0}; };
  if (code == Opcode::kSelect) return b.with(c);
  if (type != Type::kInt && (code == Opcode::kMin || code == Opcode::kMax)) return picked_range(code, a, b);
  if (!std::isfinite(a.low + a.high + b.low + b.high + c.low + c.high)) return Range::all(type);
  switch (code) {
    case Opcode::kSubtract:
      return {a.low - b.high, a.high - b.low};
    case Opcode::kMultiply:
      return product(a, b);
    case Opcode::kFma:
      return {product(a, b).low + c.low, product(a, b).high + c.high};
    case Opcode::kDivide:
      return quotient_range(type, a, b);
    case Opcode::kRemainder:
      return b.low > 0 ? Range{0, a.low >= 0 ? std::min(a.high, b.high - 1) : b.high - 1} : Range::all(type);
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

}  // namespace

void find_range(Node& node, Range a, Range b, Range c) {
  node.range = exact_range(node.code, node.type, a, b, c);
  const bool is_rounded =
      node.type == Type::kFloat || (node.type == Type::kDouble && node.code != Opcode::kToDouble);
  if (is_rounded && node.code != Opcode::kMin && node.code != Opcode::kMax) node.range = widened(node.range);
  node.wraps = node.type == Type::kInt && !node.range.within(INT_MIN, INT_MAX);
  if (node.wraps) node.range = Range::all(node.type);
}

}  // namespace tapibench::compiler
