#include "compiler/codegen/passes.hpp"

#include "compiler/graph/expr_text.hpp"
#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

namespace {

bool is_uniform_value(const Expr& value) { return value.is_uniform(); }

/// The lanes of a vector that are used, as the least aligned part of it that holds them.
struct UsedLanes {
  int first = INT_MAX;
  int last = 0;

  int count() const {
    int lanes = 1;
    while (first / lanes != last / lanes) lanes *= 2;
    return lanes;
  }
  int start() const { return first / count() * count(); }
};

}  // namespace

void narrow_loads(KernelCode& code) {
  const std::vector<Expr> nodes = nodes_under(expressions_of(code.body));
  std::map<int, UsedLanes> used;  // By load.
  for (const Expr& value : nodes) {
    if (!value.has(Opcode::kLane)) continue;
    UsedLanes& lanes = used[value.operand(0).id()];
    const int index = value.node().as<Lane>().index;
    lanes = {std::min(lanes.first, index), std::max(lanes.last, index)};
  }
  // Values are computed in the order of their nodes, so all are copied to a new pool, in that order.
  const std::shared_ptr<ExprPool> old = std::exchange(code.pool, std::make_shared<ExprPool>());
  std::optional<Copier> copy;
  const auto narrowed = [&](const Expr& value) -> std::optional<Expr> {
    if (value.has(Opcode::kLane)) {
      const UsedLanes& lanes = used.at(value.operand(0).id());
      const Expr vector = (*copy)(value.operand(0));
      Node lane = value.node();
      lane.detail = Lane{lane.as<Lane>().index - lanes.start()};
      return lanes.count() == 1 ? vector : code.pool->add(lane, {vector});
    }
    if (used.count(value.id()) == 0) return std::nullopt;
    const UsedLanes& lanes = used.at(value.id());
    const Load& load = value.node().as<Load>();
    return code.load(load.memory, (*copy)(value.operand(0)) + lanes.start() * bytes_of(load.element),
                     load.element, lanes.count());
  };
  copy.emplace(*code.pool, narrowed);
  for (const Expr& value : nodes) (*copy)(value);
  const auto move = [&](Expr& value) { value = (*copy)(value); };
  for (Expr* given : {&code.group, &code.item, &code.items}) move(*given);
  for (Memory& memory : code.memories) std::for_each(memory.place.begin(), memory.place.end(), move);
  for_each_statement(code.body, [&](Statement& statement) { for_each_expression(statement, move); });
}

void remove_synchronisation(KernelCode& code) {
  const auto remove_barriers = [](Statements& body) {
    const auto is_barrier = [](const Statement& statement) {
      return std::holds_alternative<Barrier>(statement);
    };
    body.erase(std::remove_if(body.begin(), body.end(), is_barrier), body.end());
  };
  remove_barriers(code.body);
  for_each_statement(code.body, [&](Statement& statement) {
    if (auto* const loop = std::get_if<Loop>(&statement)) {
      loop->is_shared_out = false;
      remove_barriers(loop->body);
    } else if (auto* const straight = std::get_if<Straight>(&statement)) {
      for (Effect& effect : straight->effects) {
        if (auto* const atomic = std::get_if<Atomic>(&effect))
          atomic->is_contested = code.memories[atomic->memory].space == Memory::Space::kGlobal;
      }
    }
  });
}

void hoist_uniform_values(KernelCode& code) {
  for (const Expr& value : nodes_under(expressions_of(code.body), is_uniform_value)) {
    if (value.is_uniform()) code.parameters.push_back(value);
  }
}

void name_values(KernelCode& code) {
  for_each_statement(code.body, [](Statement& statement) {
    auto* const straight = std::get_if<Straight>(&statement);
    if (straight == nullptr) return;
    std::vector<Expr> roots = expressions_of({statement});
    // Listing an assigned value twice gives it a name, so all values are computed before any variable
    // changes. A variable has no other name, so it must be assigned from before it is assigned to.
    for (const Effect& effect : straight->effects) {
      if (const auto* assign = std::get_if<Assign>(&effect)) roots.push_back(assign->value);
    }
    straight->named = values_to_name(roots, is_uniform_value);
  });
}

}  // namespace tapibench::compiler
