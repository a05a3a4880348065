#include "harness/translate/numbers.hpp"

namespace tapibench::translate {

namespace {

using compiler::Expr;
using compiler::float64;

Expr applied(const ops::Term& term, const Expr& a, const Expr& b) {
  using Does = ops::Term::Does;
  switch (term.does) {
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
  const auto leaf = [&](const ops::Term& term) {
    return term.does == ops::Term::Does::kNumber ? float64(term.number) : read(term);
  };
  return ops::fold<Expr>(formula, leaf, applied);
}

}  // namespace tapibench::translate
