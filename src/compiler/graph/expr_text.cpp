#include "compiler/graph/expr_text.hpp"

#include <fmt/format.h>

#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

namespace {

/// Whether the node's text has an operand's more than once.
bool repeats_operands(const Expr& value) {
  if (value.has(Opcode::kLane)) return !value.operand(0).has(Opcode::kLoad);
  return value.has(Opcode::kGather) || value.has(Opcode::kShuffle) ||
         (value.has(Opcode::kAbs) && value.lanes() > 1);
}

bool is_always_named(const Expr& value) {
  return value.has(Opcode::kLoad) || (value.lanes() > 1 && !is_arithmetic(value.node().code));
}

}  // namespace

const Spellings& plain_spellings() {
  static const Spellings spellings = {
      {Opcode::kAdd, "({0} + {1})"},        {Opcode::kSubtract, "({0} - {1})"},
      {Opcode::kMultiply, "({0} * {1})"},   {Opcode::kDivide, "({0} / {1})"},
      {Opcode::kRemainder, "({0} % {1})"},  {Opcode::kMin, "min({0}, {1})"},
      {Opcode::kMax, "max({0}, {1})"},      {Opcode::kShiftRight, "({0} >> {1})"},
      {Opcode::kAnd, "({0} & {1})"},        {Opcode::kOr, "({0} | {1})"},
      {Opcode::kXor, "({0} ^ {1})"},        {Opcode::kLess, "({0} < {1})"},
      {Opcode::kLessEqual, "({0} <= {1})"}, {Opcode::kEqual, "({0} == {1})"},
      {Opcode::kPow, "pow({0}, {1})"},      {Opcode::kSelect, "({0} ? {1} : {2})"},
      {Opcode::kFma, "fma({0}, {1}, {2})"}, {Opcode::kAbs, "abs({0})"},
      {Opcode::kSqrt, "sqrt({0})"},         {Opcode::kFloor, "floor({0})"},
      {Opcode::kNearest, "rint({0})"},      {Opcode::kRound, "round({0})"},
      {Opcode::kToFloat, "float({0})"},     {Opcode::kToDouble, "double({0})"},
      {Opcode::kAsFloat, "as_float({0})"},  {Opcode::kAsInt, "as_int({0})"}};
  return spellings;
}

std::vector<Expr> values_to_name(const std::vector<Expr>& roots,
                                 const std::function<bool(const Expr&)>& is_named) {
  constexpr int kMostOperationsInLine = 5;
  const std::vector<Expr> nodes = usual_nodes_under(roots, is_named);
  std::unordered_map<int, int> uses;
  for (const Expr& root : roots) ++uses[root.id()];
  for (const Expr& value : nodes) {
    if (is_named(value)) continue;
    for (const int operand : value.node().in) ++uses[operand];
    if (repeats_operands(value)) {
      for (const int operand : value.node().in) ++uses[operand];
    }
    if (!value.has(Opcode::kSelect)) continue;
    // Both sides of a select are computed first, so that it is no branch.
    ++uses[value.node().in[1]];
    ++uses[value.node().in[2]];
  }
  std::vector<Expr> named;
  std::unordered_map<int, int> operations;  // In the text of each node that has no name.
  for (const Expr& value : nodes) {
    if (is_named(value) || value.has(Opcode::kVariable) || value.has(Opcode::kLane)) continue;
    int count = 1;
    for (const int operand : value.node().in) count += operations[operand];
    if (uses[value.id()] > 1 || count > kMostOperationsInLine || is_always_named(value)) {
      named.push_back(value);
    } else {
      operations[value.id()] = count;
    }
  }
  return named;
}

std::string filled(const char* pattern, std::vector<std::string> texts) {
  texts.resize(5);
  return fmt::vformat(pattern, fmt::make_format_args(texts[0], texts[1], texts[2], texts[3], texts[4]));
}

const char* pattern_in(const Spellings& own, Opcode code, Type type, bool wraps) {
  const auto fits = [&](const Spelling& spelling) {
    return spelling.code == code && spelling.type.value_or(type) == type &&
           (wraps || !spelling.is_for_wrapping);
  };
  const auto found = std::find_if(own.begin(), own.end(), fits);
  return found != own.end() ? found->pattern : pattern_in(plain_spellings(), code, type, wraps);
}

std::string ExprText::constant_text(const Expr& value) const {
  const double number = value.constant();
  if (value.type() == Type::kInt || value.type() == Type::kBool)
    return number == INT_MIN ? "INT_MIN" : fmt::format("{:.0f}", number);
  if (!std::isfinite(number)) {
    const std::string as_float = filled(pattern_in(spellings_, Opcode::kAsFloat, Type::kFloat, false),
                                        {constant_text(bits_of(real(number)))});
    return value.is_float()
               ? as_float
               : filled(pattern_in(spellings_, Opcode::kToDouble, Type::kDouble, false), {as_float});
  }
  std::string digits =
      value.is_float() ? fmt::format("{}", static_cast<float>(number)) : fmt::format("{}", number);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return value.is_float() ? digits + "f" : digits;
}

std::string ExprText::operator()(const Expr& value) const {
  if (value.is_constant()) return constant_text(value);
  if (const auto known = names_.find(value.id()); known != names_.end()) return known->second;
  const Node& node = value.node();
  std::vector<std::string> operands;
  if (node.lanes > 1) return leaf_(value, operands);
  for (const Expr& operand : value.operands()) operands.push_back((*this)(operand));
  if (!is_arithmetic(node.code)) return leaf_(value, operands);
  return filled(pattern_in(spellings_, node.code, node.type, node.wraps), std::move(operands));
}

}  // namespace tapibench::compiler
