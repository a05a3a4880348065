#include <stdexcept>

#include "compiler/codegen/statements.hpp"
#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

namespace {

class Verifier {
 public:
  explicit Verifier(const KernelCode& code) : code_(code) {}

  void run() {
    Scope scope;
    for (const Expr& given : {code_.group, code_.item, code_.items}) scope.bound.insert(given.id());
    for (const Expr& parameter : code_.parameters) scope.bound.insert(parameter.id());
    for (const Memory& memory : code_.memories) {
      for (const Expr& variable : memory.place) scope.bound.insert(variable.id());
      require((memory.space == Memory::Space::kGlobal) == (memory.bytes == 0),
              memory.name + " has no size of its own");
    }
    check(code_.body, scope);
  }

 private:
  struct Scope {
    std::set<int> bound;  ///< The nodes of variables and parameters that have a value here.
    std::set<int> mutable_variables;
    bool has_all_items = true;  ///< Every work-item of a group gets here, equally often.
  };

  void require(bool holds, const std::string& what_is_wrong) const {
    if (!holds) throw std::logic_error("in the kernel " + code_.name + ", " + what_is_wrong);
  }

  const Memory& memory(int index) const {
    require(index >= 0 && static_cast<size_t>(index) < code_.memories.size(), "an access has no memory");
    return code_.memories[index];
  }

  void check_node(const Expr& value, const Scope& scope) const {
    const Node& node = value.node();
    require(value.pool() == code_.pool.get(), "an expression is of another pool");
    if (value.is_uniform() || node.code == Opcode::kVariable)
      return require(scope.bound.count(value.id()) != 0, "a variable or a number is used without a value");
    require(node.code != Opcode::kRead && node.code != Opcode::kWindow && node.code != Opcode::kFold,
            "a func is still read");
    if (const Load* const load = std::get_if<Load>(&node.detail)) memory(load->memory);
    require(has_fitting_lanes(value), "a vector lacks a lane, or is used as one value");
  }

  bool has_fitting_lanes(const Expr& value) const {
    const std::vector<Expr> operands = value.operands();
    if (value.has(Opcode::kLane))
      return operands[0].lanes() > 1 && value.node().as<Lane>().index < operands[0].lanes();
    if (value.has(Opcode::kShuffle)) {
      const std::vector<int>& pattern = code_.pattern_of(value);
      return *std::max_element(pattern.begin(), pattern.end()) < operands[0].lanes() + operands[1].lanes();
    }
    const int of_vectors = value.has(Opcode::kLoad) ? 1 : value.lanes();
    return std::all_of(operands.begin(), operands.end(), [&](const Expr& operand) {
      return operand.lanes() == 1 || operand.lanes() == of_vectors;
    });
  }

  void check_values(const std::vector<Expr>& roots, const Scope& scope) const {
    const auto is_uniform = [](const Expr& value) { return value.is_uniform(); };
    for (const Expr& value : nodes_under(roots, is_uniform)) check_node(value, scope);
  }

  void check_write(int index, const Expr& address, const Expr& guard) const {
    require(memory(index).is_written, memory(index).name + " is written, but is only to be read");
    require(
        address.type() == Type::kInt && guard.type() == Type::kBool && address.lanes() + guard.lanes() == 2,
        "an address or a guard has the wrong type");
  }

  void check(const Effect& effect, const Scope& scope) const {
    if (const auto* store = std::get_if<Store>(&effect)) {
      check_write(store->memory, store->address, store->guard);
      const size_t lanes = store->lanes.size();
      require(lanes == 1 || lanes == 2 || lanes == 4, "a vector has a length that no device has");
      for (const Expr& lane : store->lanes)
        require(lane.type() == (store->element == Element::kFloat32 ? Type::kFloat : Type::kInt),
                "a store has the wrong type");
      for (const Expr& lane : store->lanes) require(lane.lanes() == 1, "a vector is used as one value");
    } else if (const auto* vector = std::get_if<VectorStore>(&effect)) {
      check_write(vector->memory, vector->row, vector->guard);
      require(vector->value.is_float() == (vector->element == Element::kFloat32) &&
                  (vector->value.lanes() == 1 || vector->value.lanes() == vector->lanes),
              "a store has the wrong type");
    } else if (const auto* atomic = std::get_if<Atomic>(&effect)) {
      check_write(atomic->memory, atomic->address, atomic->guard);
      require(atomic->value.type() == Type::kInt && memory(atomic->memory).space != Memory::Space::kPrivate &&
                  (atomic->combine == Opcode::kAdd || atomic->combine == Opcode::kMin),
              "an atomic is of a kind that devices lack");
    } else {
      const Assign& assign = std::get<Assign>(effect);
      require(scope.mutable_variables.count(assign.variable.id()) != 0, "a constant is assigned to");
      require(assign.variable.type() == assign.value.type(), "an assignment has the wrong type");
    }
  }

  void bind(const Expr& variable, Scope& scope) const {
    require(variable.has(Opcode::kVariable) && scope.bound.insert(variable.id()).second,
            "a variable is bound twice");
  }

  void check(const Statements& body, Scope scope) const {
    for (const Statement& statement : body) {
      if (const auto* straight = std::get_if<Straight>(&statement)) {
        check_values(expressions_of({statement}), scope);
        for (const Effect& effect : straight->effects) check(effect, scope);
      } else if (const auto* let = std::get_if<Let>(&statement)) {
        check_values({let->value}, scope);
        require(let->variable.type() == let->value.type(), "a variable's value has the wrong type");
        bind(let->variable, scope);
        if (let->is_mutable) scope.mutable_variables.insert(let->variable.id());
      } else if (const auto* loop = std::get_if<Loop>(&statement)) {
        check_values({loop->count}, scope);
        Scope inner = scope;
        bind(loop->variable, inner);
        inner.has_all_items = scope.has_all_items && !loop->is_shared_out && loop->count.is_uniform();
        check(loop->body, inner);
      } else if (const auto* branch = std::get_if<If>(&statement)) {
        check_values({branch->condition}, scope);
        require(branch->condition.type() == Type::kBool, "a condition is no truth");
        Scope inner = scope;
        inner.has_all_items = false;
        check(branch->body, inner);
      } else {
        require(scope.has_all_items, "a barrier stands where some work-items may not come");
      }
    }
  }

  const KernelCode& code_;
};

}  // namespace

void verify(const KernelCode& code) { Verifier(code).run(); }

}  // namespace tapibench::compiler
