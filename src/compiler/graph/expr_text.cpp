#include "compiler/graph/expr_text.hpp"

#include <fmt/format.h>

#include <climits>
#include <cmath>
#include <map>

namespace tapibench::compiler {

namespace {

/// By opcode, for integers and for floats. $0, $1 and $2 are the operands.
const char* pattern_for(const Node& node, bool floats) {
  static const std::map<Opcode, std::array<const char*, 2>> patterns = {
      {Opcode::kAdd, {"($0 + $1)", "($0 + $1)"}},
      {Opcode::kSubtract, {"($0 - $1)", "($0 - $1)"}},
      {Opcode::kMultiply, {"($0 * $1)", "($0 * $1)"}},
      {Opcode::kDivide, {"(int)((uint)$0 / (uint)$1)", "nearest_quotient($0, $1)"}},
      {Opcode::kMin, {"min($0, $1)", "fmin($0, $1)"}},
      {Opcode::kMax, {"max($0, $1)", "fmax($0, $1)"}},
      {Opcode::kAbs, {"(int)abs($0)", "fabs($0)"}},
      {Opcode::kShiftRight, {"($0 >> $1)"}},
      {Opcode::kAnd, {"($0 & $1)"}},
      {Opcode::kOr, {"($0 | $1)"}},
      {Opcode::kXor, {"($0 ^ $1)"}},
      {Opcode::kLess, {"($0 < $1)"}},
      {Opcode::kLessEqual, {"($0 <= $1)"}},
      {Opcode::kEqual, {"($0 == $1)"}},
      {Opcode::kSelect, {"($0 ? $1 : $2)", "($0 ? $1 : $2)"}},
      {Opcode::kFma, {nullptr, "fma($0, $1, $2)"}},
      {Opcode::kSqrt, {nullptr, "nearest_root($0)"}},
      {Opcode::kPow, {nullptr, "pow($0, $1)"}},
      {Opcode::kFloor, {nullptr, "floor($0)"}},
      {Opcode::kToFloat, {nullptr, "convert_float_rte($0)"}},
      {Opcode::kRound, {"convert_int_sat_rte($0)"}},
      {Opcode::kAsFloat, {nullptr, "as_float($0)"}},
      {Opcode::kAsInt, {"as_int($0)"}}};
  // Only unsigned overflow is defined.
  if (node.wraps && node.code == Opcode::kAdd) return "(int)((uint)$0 + (uint)$1)";
  if (node.wraps && node.code == Opcode::kSubtract) return "(int)((uint)$0 - (uint)$1)";
  if (node.wraps && node.code == Opcode::kMultiply) return "(int)((uint)$0 * (uint)$1)";
  return patterns.at(node.code)[floats ? 1 : 0];
}

std::string constant_text(const Expr& value) {
  const double number = value.constant();
  if (!value.is_float()) return number == INT_MIN ? "INT_MIN" : fmt::format("{:.0f}", number);
  if (!std::isfinite(number)) return "as_float(" + constant_text(make(Opcode::kAsInt, value)) + ")";
  const std::string digits = fmt::format("{}", static_cast<float>(number));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string fill_pattern(const char* pattern, const std::vector<std::string>& operands) {
  std::string text;
  for (const char* at = pattern; *at != '\0'; ++at)
    *at == '$' ? void(text += operands.at(*++at - '0')) : text.push_back(*at);
  return text;
}

}  // namespace

ExprText::ExprText(Graph& graph, const std::vector<Expr>& roots, const Leaf& leaf, const std::string& indent)
    : texts_(graph.size()) {
  constexpr size_t kLongest = 56;
  std::vector<int> uses = graph.use_counts(roots);
  // Both sides of a select are computed first, so that it is no branch.
  for (int id = 0; id < graph.size(); ++id) {
    if (uses[id] == 0 || graph[id].code != Opcode::kSelect) continue;
    ++uses[graph[id].in[1]];
    ++uses[graph[id].in[2]];
  }
  int names = 0;
  for (int id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (uses[id] == 0 || node.code == Opcode::kConstant) continue;
    std::vector<std::string> operands;
    for (const int operand : node.in) {
      if (operand >= 0) operands.push_back((*this)({graph, operand}));
    }
    std::string text = node.code >= Opcode::kAdd
                           ? fill_pattern(pattern_for(node, node.type == Type::kFloat), operands)
                           : leaf({graph, id}, operands);
    const bool is_name = node.code == Opcode::kVariable || node.code == Opcode::kPart;
    if (!is_name && (uses[id] > 1 || text.size() > kLongest || node.code == Opcode::kLoad)) {
      // A load's text starts with its type, which may be a vector.
      const size_t space = node.code == Opcode::kLoad ? text.find(' ') : 0;
      const std::string type = space > 0                   ? text.substr(0, space)
                               : node.type == Type::kFloat ? "float"
                               : node.type == Type::kBool  ? "bool"
                                                           : "int";
      const std::string name = "v" + std::to_string(names++);
      definitions_ +=
          fmt::format("{}const {} {} = {};\n", indent, type, name, text.substr(space > 0 ? space + 1 : 0));
      text = name;
    }
    texts_[id] = std::move(text);
  }
}

std::string ExprText::operator()(const Expr& value) const {
  return value.is_constant() ? constant_text(value) : texts_[value.id()];
}

}  // namespace tapibench::compiler
