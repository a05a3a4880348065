// Making a node: constants are folded, and what the ranges settle is left out.
// Floats are never reassociated, since that would change their rounding.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "compiler/graph/ranges.hpp"

namespace tapibench::compiler {

namespace {

using Simpler = std::optional<Expr>;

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
    case Opcode::kToDouble:
      return Type::kDouble;
    case Opcode::kRound:
    case Opcode::kAsInt:
      return Type::kInt;
    default:
      return a.type();
  }
}

bool is_commutative(Opcode code) {
  return code == Opcode::kAdd || code == Opcode::kMultiply || code == Opcode::kMin || code == Opcode::kMax ||
         code == Opcode::kEqual || code == Opcode::kAnd || code == Opcode::kOr || code == Opcode::kXor;
}

bool ends_in(const Expr& value, Opcode code) { return value.has(code) && value.operand(1).is_constant(); }
bool is_power_of_two(int64_t number) { return number > 0 && (number & (number - 1)) == 0; }
int log_of_power(int64_t power) { return std::ilogb(static_cast<double>(power)); }

/// Adds the node without simplifying it. One of the operands is no constant.
Expr add_node(Opcode code, const Expr& a, const Expr& b = {}, const Expr& c = {}) {
  Node node{code, type_of(code, a, b)};
  find_range(node, a.range(), b.range(), c.range());
  node.lanes = std::max({a.lanes(), b.lanes(), c.lanes()});
  node.varies = std::max({a.varies(), b.varies(), c.varies()});
  if (node.varies != Varies::kWithPixel)
    node.typical = runtime::apply(code, node.type, a.typical(), b.typical(), c.typical());
  std::vector<Expr> operands = {a, b, c};
  operands.resize(operand_count(code));
  const auto has_pool = [](const Expr& operand) { return !operand.is_constant(); };
  return std::find_if(operands.begin(), operands.end(), has_pool)->pool()->add(node, operands);
}

/// Writes a uniform sum of integers in one way only, so that sizes which are equal are one node, and their
/// differences are constants. Integers wrap, so any order of adding gives the same.
class UniformSum {
 public:
  void add(const Expr& value, uint32_t factor) {
    if (value.is_constant()) {
      constant_ += factor * bits(value);
    } else if (value.has(Opcode::kAdd) || value.has(Opcode::kSubtract)) {
      add(value.operand(0), factor);
      add(value.operand(1), value.has(Opcode::kAdd) ? factor : 0 - factor);
    } else if (ends_in(value, Opcode::kMultiply)) {
      add(value.operand(0), factor * bits(value.operand(1)));
    } else {
      pool_ = value.pool();
      factors_[value.id()] += factor;
    }
  }
  static uint32_t bits(const Expr& constant) { return static_cast<int32_t>(constant.constant()); }

  Expr total() const {
    Expr sum = 0;
    for (const auto& [id, factor] : factors_) {
      if (factor == 0) continue;
      const Expr value(*pool_, id);
      sum = plus(sum, factor == 1 ? value : add_node(Opcode::kMultiply, value, static_cast<int>(factor)));
    }
    return plus(sum, static_cast<int>(constant_));
  }

 private:
  static Expr plus(const Expr& a, const Expr& b) {
    if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
    return a.is_constant() && b.is_constant() ? a + b : add_node(Opcode::kAdd, a, b);
  }

  ExprPool* pool_ = nullptr;
  std::map<int, uint32_t> factors_;  ///< By node.
  uint32_t constant_ = 0;
};

Simpler simplify_uniform_sum(Opcode code, const Expr& a, const Expr& b) {
  UniformSum sum;
  if (code == Opcode::kAdd || code == Opcode::kSubtract) {
    sum.add(a, 1);
    sum.add(b, code == Opcode::kAdd ? 1 : UINT32_MAX);
  } else if (code == Opcode::kMultiply && b.is_constant()) {
    sum.add(a, UniformSum::bits(b));
  } else {
    return std::nullopt;
  }
  return sum.total();
}

/// Keeps an index in the form scale * variable + offset, by which neighbouring pixels share their work.
Simpler simplify_index(Opcode code, const Expr& a, const Expr& b) {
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
  if (code == Opcode::kAnd && number > 0 && is_power_of_two(number + 1) && form->scale % (number + 1) == 0)
    return form->offset & b;
  if (code != Opcode::kShiftRight || a.node().wraps) return std::nullopt;
  if (form->scale % (int64_t{1} << number) == 0)
    return form->variable * (form->scale >> number) + (form->offset >> number);
  if (form->scale == 1 || !is_power_of_two(form->scale)) return std::nullopt;
  const int bits_of_scale = log_of_power(form->scale);
  return (form->variable + (form->offset >> bits_of_scale)) >> static_cast<int>(number - bits_of_scale);
}

/// A shift that only undoes a product, as fixed-point weights of 0 and 1 leave.
Simpler simplify_shift(const Expr& value, int bits) {
  const bool adds = ends_in(value, Opcode::kAdd) && !value.node().wraps;
  const Expr scaled = adds ? value.operand(0) : value;
  if (!ends_in(scaled, Opcode::kMultiply) || scaled.node().wraps ||
      static_cast<int64_t>(scaled.operand(1).constant()) % (int64_t{1} << bits) != 0)
    return std::nullopt;
  return scaled.operand(0) * (scaled.operand(1) >> bits) + (adds ? value.operand(1) >> bits : 0);
}

/// Comparisons, and the least or the greatest, of two integers whose difference has a known sign.
Simpler simplify_order(Opcode code, const Expr& a, const Expr& b) {
  const bool picks = code == Opcode::kMin || code == Opcode::kMax;
  if (!picks && code != Opcode::kLess && code != Opcode::kLessEqual && code != Opcode::kEqual)
    return std::nullopt;
  Range gap{b.range().low - a.range().high, b.range().high - a.range().low};  // Of b - a.
  if (a.type() == Type::kInt && a.is_uniform() && b.is_uniform() && gap.within(INT_MIN, INT_MAX))
    gap = (b - a).range();
  if (is_same(a, b)) gap = {0, 0};
  if (picks && gap.low >= 0) return code == Opcode::kMin ? a : b;
  if (picks && gap.high <= 0) return code == Opcode::kMin ? b : a;
  if (picks || (gap.low != gap.high && gap.low <= 0 && gap.high >= 0)) return std::nullopt;
  return truth(runtime::apply(code, Type::kBool, 0, gap.low, 0) != 0);
}

Simpler simplify_integer(Opcode code, const Expr& a, const Expr& b) {
  if (b.is(0) &&
      (code == Opcode::kAdd || code == Opcode::kOr || code == Opcode::kXor || code == Opcode::kShiftRight))
    return a;
  if (const Simpler ordered = simplify_order(code, a, b)) return ordered;
  if (code == Opcode::kAbs && a.range().low >= 0) return a;
  const auto mask = static_cast<int64_t>(b.constant());
  if (code == Opcode::kAnd && b.is_constant() && (mask & (mask + 1)) == 0 &&
      a.range().within(0, b.constant()))
    return a;
  if (code == Opcode::kOr && a.type() == Type::kBool && b.is(1)) return b;
  if (code == Opcode::kRemainder && a.range().within(0, b.range().low - 1)) return a;
  if (code == Opcode::kShiftRight) {
    if (const Simpler unshifted = simplify_shift(a, static_cast<int>(b.constant()))) return unshifted;
  }
  if (a.type() != Type::kInt) return std::nullopt;
  return a.is_uniform() && b.is_uniform() ? simplify_uniform_sum(code, a, b) : simplify_index(code, a, b);
}

/// The integer that a double is known to be.
Simpler integer_in(const Expr& value) {
  if (value.has(Opcode::kToDouble) && value.operand(0).type() == Type::kInt) return value.operand(0);
  if (!value.is_constant() || value.constant() != runtime::nearest_int(value.constant())) return std::nullopt;
  return static_cast<int>(value.constant());
}

/// A formula is written in doubles. Where it only adds or orders integers it stays in integers, so that a
/// size which it gives is the image's own, and a device needs no doubles for it.
Simpler simplify_double(Opcode code, const Expr& a, const Expr& b) {
  const Simpler first = integer_in(a);
  if (!first) return std::nullopt;
  if (code == Opcode::kRound) return first;
  if (code == Opcode::kToFloat) return to_float(*first);
  if (code == Opcode::kFloor || code == Opcode::kNearest) return a;
  const Simpler second = operand_count(code) == 2 ? integer_in(b) : std::nullopt;
  if (!second) return std::nullopt;
  if (type_of(code, a, b) == Type::kBool) return make(code, *first, *second);
  // A product of 0 and a negative number is -0, which no integer is.
  const bool keeps_sign = code != Opcode::kMultiply || (a.range().low >= 0 && b.range().low >= 0);
  const bool stays_whole = code == Opcode::kAdd || code == Opcode::kSubtract || code == Opcode::kMultiply ||
                           code == Opcode::kMin || code == Opcode::kMax;
  if (!stays_whole || !keeps_sign) return std::nullopt;
  Node result{code, Type::kInt};
  find_range(result, a.range(), b.range(), {});
  return result.wraps ? Simpler() : to_double(make(code, *first, *second));
}

}  // namespace

int operand_count(Opcode code) {
  if (code == Opcode::kSelect || code == Opcode::kFma) return 3;
  return code >= Opcode::kAbs ? 1 : 2;
}

Expr make(Opcode code, Expr a, Expr b, Expr c) {
  const int count = operand_count(code);
  if (count > 1 && b.type() != (count == 3 ? c : a).type()) throw std::logic_error("operands of two types");
  if (code == Opcode::kSelect && (a.is_constant() || is_same(b, c))) return a.is(0) ? c : b;
  if (a.is_constant() && b.is_constant() && c.is_constant()) {
    const Type type = type_of(code, a, b);
    return {type, runtime::apply(code, type, a.constant(), b.constant(), c.constant())};
  }
  if (is_commutative(code) && (a.is_constant() || (!b.is_constant() && b.id() < a.id()))) std::swap(a, b);
  if ((code == Opcode::kMultiply || code == Opcode::kDivide) && b.is(1)) return a;
  if (code == Opcode::kFma && c.is(0)) return a * b;
  if (code == Opcode::kAsInt && a.has(Opcode::kAsFloat)) return a.operand(0);
  Simpler simpler;
  if (a.type() == Type::kDouble) simpler = simplify_double(code, a, b);
  if (a.type() == Type::kInt || (a.type() == Type::kBool && code != Opcode::kSelect))
    simpler = simplify_integer(code, a, b);
  return simpler ? *simpler : add_node(code, a, b, c);
}

}  // namespace tapibench::compiler
