#include "compiler/codegen/statements.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace tapibench::compiler {

namespace {

void for_each_in_effect(Effect& effect, const std::function<void(Expr&)>& visit) {
  if (auto* store = std::get_if<Store>(&effect)) {
    for (Expr& lane : store->lanes) visit(lane);
    for (Expr* value : {&store->address, &store->guard}) visit(*value);
  } else if (auto* vector = std::get_if<VectorStore>(&effect)) {
    for (Expr* value : {&vector->value, &vector->row, &vector->index, &vector->guard}) visit(*value);
    if (vector->length) visit(*vector->length);
  } else if (auto* atomic = std::get_if<Atomic>(&effect)) {
    for (Expr* value : {&atomic->value, &atomic->address, &atomic->guard}) visit(*value);
  } else {
    visit(std::get<Assign>(effect).variable);
    visit(std::get<Assign>(effect).value);
  }
}

}  // namespace

Range range_of_element(Element element) {
  switch (element) {
    case Element::kUint8:
      return range_of_depth(CV_8U);
    case Element::kUint16:
      return range_of_depth(CV_16U);
    case Element::kInt16:
      return range_of_depth(CV_16S);
    default:
      return Range::all(element == Element::kFloat32 ? Type::kFloat : Type::kInt);
  }
}

Expr KernelCode::add_variable(const std::string& wanted, Range range, Type type, int lanes) {
  variables.push_back(wanted);
  return pool->variable(static_cast<int>(variables.size()) - 1, range, type, lanes);
}

int KernelCode::add_memory(Memory memory) {
  memories.push_back(std::move(memory));
  return static_cast<int>(memories.size()) - 1;
}

Expr KernelCode::load(int memory, const Expr& address, Element element, int lanes) const {
  const Type type = element == Element::kFloat32 ? Type::kFloat : Type::kInt;
  return pool->add({Opcode::kLoad, type, Load{memory, element}, range_of_element(element), lanes}, {address});
}

void add_let(Statements& body, const Expr& variable, const Expr& value) {
  if (!variable.is_constant()) body.emplace_back(Let{variable, value});
}

void for_each_statement(Statements& body, const std::function<void(Statement&)>& visit) {
  for (Statement& statement : body) {
    visit(statement);
    if (auto* loop = std::get_if<Loop>(&statement)) for_each_statement(loop->body, visit);
    if (auto* branch = std::get_if<If>(&statement)) for_each_statement(branch->body, visit);
  }
}

void for_each_expression(Statement& statement, const std::function<void(Expr&)>& visit) {
  if (auto* straight = std::get_if<Straight>(&statement)) {
    for (Effect& effect : straight->effects) for_each_in_effect(effect, visit);
  } else if (auto* let = std::get_if<Let>(&statement)) {
    for (Expr* value : {&let->variable, &let->value}) visit(*value);
  } else if (auto* loop = std::get_if<Loop>(&statement)) {
    for (Expr* value : {&loop->variable, &loop->count}) visit(*value);
  } else if (auto* branch = std::get_if<If>(&statement)) {
    visit(branch->condition);
  }
}

std::vector<Expr> expressions_of(Statements body) {
  std::vector<Expr> all;
  for_each_statement(body, [&](Statement& statement) {
    for_each_expression(statement, [&](const Expr& value) { all.push_back(value); });
  });
  return all;
}

}  // namespace tapibench::compiler
