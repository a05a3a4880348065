#include "compiler/graph/walk.hpp"

#include <algorithm>
#include <unordered_set>

namespace tapibench::compiler {

namespace {

std::vector<Expr> find_nodes(const std::vector<Expr>& roots, const NodeTest& is_leaf, bool takes_rare_sides) {
  std::vector<Expr> found;
  std::unordered_set<int> seen;
  const auto visit = [&](const Expr& value) {
    if (!value.is_constant() && seen.insert(value.id()).second) found.push_back(value);
  };
  for (const Expr& root : roots) visit(root);
  for (size_t next = 0; next < found.size(); ++next) {
    const Expr value = found[next];
    if (is_leaf && is_leaf(value)) continue;
    std::array<int, 3> operands = value.node().in;
    if (value.has(Opcode::kUsually) && !takes_rare_sides) operands[2] = -1;
    for (const int operand : operands) {
      if (operand >= 0) visit({*value.pool(), operand});
    }
  }
  std::sort(found.begin(), found.end(), [](const Expr& a, const Expr& b) { return a.id() < b.id(); });
  return found;
}

}  // namespace

std::vector<Expr> nodes_under(const std::vector<Expr>& roots, const NodeTest& is_leaf) {
  return find_nodes(roots, is_leaf, true);
}

std::vector<Expr> usual_nodes_under(const std::vector<Expr>& roots, const NodeTest& is_leaf) {
  return find_nodes(roots, is_leaf, false);
}

std::set<int> sources_under(const std::vector<Expr>& roots) {
  std::set<int> sources;
  for (const Expr& value : nodes_under(roots)) {
    if (value.has(Opcode::kNumber)) sources.insert(value.node().as<Number>().source);
  }
  return sources;
}

Expr Copier::operator()(const Expr& value) {
  if (value.is_constant()) return value;
  std::unordered_map<int, Expr>& copies = copies_[value.pool()];
  if (const auto known = copies.find(value.id()); known != copies.end()) return known->second;
  const Expr made = copy(value);
  return copies[value.id()] = made;
}

Expr Copier::copy(const Expr& value) {
  if (const auto other = replace_ ? replace_(value) : std::nullopt) return *other;
  const Node node = value.node();
  std::vector<Expr> operands = value.operands();
  for (Expr& operand : operands) operand = (*this)(operand);
  if (!simplifies_ || !is_arithmetic(node.code)) return into_.add(node, operands);
  operands.resize(3);
  return make(node.code, operands[0], operands[1], operands[2]);
}

double evaluate(const Expr& value, const std::function<double(Number)>& number) {
  ExprPool unused;
  const auto known = [&](const Expr& leaf) -> std::optional<Expr> {
    if (!leaf.has(Opcode::kNumber)) return std::nullopt;
    return Expr(leaf.type(), number(leaf.node().as<Number>()));
  };
  return Copier(unused, known, true)(value).constant();
}

}  // namespace tapibench::compiler
