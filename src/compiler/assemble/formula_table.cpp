#include "compiler/assemble/formula_table.hpp"

namespace tapibench::compiler {

FormulaTable::FormulaTable(std::vector<runtime::Formula>& formulas, std::function<int(int)> slot_of_source)
    : formulas_(formulas), slot_of_source_(std::move(slot_of_source)) {
  index_of(0);
}

std::vector<int> FormulaTable::operator()(const std::vector<Expr>& values) {
  std::vector<int> indices;
  for (const Expr& value : values) indices.push_back((*this)(value));
  return indices;
}

// A formula's index is its node's id.
int FormulaTable::index_of(const Expr& own) {
  const int index = pool_.id_of(own);
  for (auto id = static_cast<int>(formulas_.size()); id < pool_.size(); ++id) {
    const Node& node = pool_[id];
    runtime::Formula formula{node.code, node.type, node.in[0], node.in[1], node.in[2]};
    if (node.code == Opcode::kConstant) formula.constant = node.range.low;
    if (node.code == Opcode::kVariable) formula.element = node.as<Variable>().id;
    if (node.code == Opcode::kNumber) {
      formula.slot = slot_of_source_(node.as<Number>().source);
      formula.element = node.as<Number>().element;
    }
    formulas_.push_back(formula);
  }
  return index;
}

}  // namespace tapibench::compiler
