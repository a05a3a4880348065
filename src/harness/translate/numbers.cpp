#include "harness/translate/numbers.hpp"

namespace tapibench::translate {

namespace {

using compiler::Expr;
using compiler::float64;

Expr applied(ops::Term::Does does, const Expr& a, const Expr& b) {
  using Does = ops::Term::Does;
  switch (does) {
    case Does::kNegate:
      return -a;
    case Does::kRound:
      return make(compiler::Opcode::kNearest, a);
    case Does::kFloor:
      return floor(a);
    case Does::kCeil:
      return ceil(a);
    case Does::kSqrt:
      return sqrt(a);
    case Does::kAbs:
      return abs(a);
    case Does::kAdd:
      return a + b;
    case Does::kSubtract:
      return a - b;
    case Does::kMultiply:
      return a * b;
    case Does::kDivide:
      return std::isfinite(b.range().low + b.range().high)
                 ? a / b
                 : select(equal(abs(b), float64(HUGE_VAL)), float64(NAN), a / b);
    case Does::kMin:
      return min(a, b);
    default:
      return max(a, b);
  }
}

}  // namespace

Expr expression_of(const ops::Formula& formula, const TermReader& read) {
  std::vector<Expr> stack;
  for (const ops::Term& term : formula) {
    const size_t first = stack.size() - term.operands();
    Expr value = float64(term.number);
    if (term.operands() > 0) value = applied(term.does, stack[first], stack.back());
    if (term.operands() == 0 && term.does != ops::Term::Does::kNumber) value = read(term);
    stack.resize(first);
    stack.push_back(value);
  }
  return stack.back();
}

}  // namespace tapibench::translate
