#include "pipeline/ops/formula.hpp"

#include <cmath>

#include "pipeline/ops/helpers.hpp"

namespace tapibench::ops {

namespace {

double apply_term(Term::Does does, double a, double b) {
  using Does = Term::Does;
  switch (does) {
    case Does::kNegate:
      return -a;
    case Does::kRound:
      return std::nearbyint(a);  // Half to even, as cvRound and Python's round.
    case Does::kFloor:
      return std::floor(a);
    case Does::kCeil:
      return std::ceil(a);
    case Does::kSqrt:
      return std::sqrt(a);
    case Does::kAbs:
      return std::abs(a);
    case Does::kAdd:
      return a + b;
    case Does::kSubtract:
      return a - b;
    case Does::kMultiply:
      return a * b;
    case Does::kDivide:
      return std::isinf(b) ? NAN : a / b;  // A division by zero stays an error.
    case Does::kMin:
      return std::fmin(a, b);
    default:
      return std::fmax(a, b);
  }
}

}  // namespace

Formula constant_formula(double number) { return {{Term::Does::kNumber, number}}; }

Formula combined(Term::Does does, Formula a, const Formula& b) {
  a.insert(a.end(), b.begin(), b.end());
  a.push_back({does});
  return a;
}

const std::string& sign_of(Term::Does does) {
  static const std::vector<std::string> names = {"",     "",    "",  "",  "-", "round", "floor", "ceil",
                                                 "sqrt", "abs", "+", "-", "*", "/",     "min",   "max"};
  return names[static_cast<size_t>(does)];
}

double evaluate(const Formula& formula, const NumbersOf& numbers_of) {
  const auto leaf = [&](const Term& term) {
    if (term.buffer < 0) return term.number;
    return (term.does == Term::Does::kElement ? helpers::element_of : helpers::channel_of)(
        numbers_of(term.buffer), term.element);
  };
  return fold<double>(formula, leaf,
                      [](const Term& term, double a, double b) { return apply_term(term.does, a, b); });
}

std::string formula_text(const Formula& formula, const std::function<std::string(const Term&)>& leaf,
                         const std::function<std::string(Term::Does)>& function) {
  return fold<std::string>(formula, leaf, [&](const Term& term, const std::string& a, const std::string& b) {
    const std::string& sign = sign_of(term.does);
    if (sign.size() > 1) return function(term.does) + "(" + a + (term.operands() == 2 ? ", " + b : "") + ")";
    return term.operands() == 2 ? "(" + a + " " + sign + " " + b + ")" : "(-(" + a + "))";
  });
}

}  // namespace tapibench::ops
