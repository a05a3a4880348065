#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tapibench::ops {

/// One step of a formula.
struct Term {
  enum class Does {
    kNumber,
    kElement,  ///< Reads one number of a buffer; with an `element` of -1, its only one.
    kChannel,  ///< The same, but a single number is for all channels, and a missing one is 0.
    kSide,     ///< The width or the height of an input: `element` says which, and `number` is the case's own.
    kNegate,
    kRound,
    kFloor,
    kCeil,
    kSqrt,
    kAbs,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kMin,
    kMax,
  };
  Does does = Does::kNumber;
  double number = 0;
  int buffer = -1;
  int element = -1;

  int operands() const { return does >= Does::kAdd ? 2 : does >= Does::kNegate ? 1 : 0; }
};

/// In postfix order.
using Formula = std::vector<Term>;
/// The numbers that a buffer holds now.
using NumbersOf = std::function<std::vector<double>(int buffer)>;

/// Works through a formula with a stack of `Item`s. `leaf` gives a term without operands, and `apply` any
/// other.
template <class Item, class Leaf, class Apply>
Item fold(const Formula& formula, const Leaf& leaf, const Apply& apply) {
  std::vector<Item> stack;
  for (const Term& term : formula) {
    const size_t first = stack.size() - term.operands();
    Item item = term.operands() == 0 ? leaf(term) : apply(term, stack[first], stack.back());
    stack.resize(first);
    stack.push_back(std::move(item));
  }
  return stack.back();
}

Formula constant_formula(double number);
/// An operation on one formula, or on two.
Formula combined(Term::Does does, Formula a, const Formula& b = {});
/// An operator's sign, or a function's name, as pipelines write it.
const std::string& sign_of(Term::Does does);
double evaluate(const Formula& formula, const NumbersOf& numbers_of);
/// `leaf` writes a number or a read, and `function` a function's name.
std::string formula_text(const Formula& formula, const std::function<std::string(const Term&)>& leaf,
                         const std::function<std::string(Term::Does)>& function = sign_of);

}  // namespace tapibench::ops
