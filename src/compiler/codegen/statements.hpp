#pragma once

// A kernel as typed statements. It is complete: a renderer prints it, and decides nothing.

#include <memory>
#include <string>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

struct Memory {
  enum class Space {
    kGlobal,   ///< An image, which is an argument of the kernel.
    kLocal,    ///< A tile or a reduction's room, which a work-group shares.
    kPrivate,  ///< A work-item's own.
  };
  std::string name;
  Space space = Space::kGlobal;
  bool is_written = true;
  int bytes = 0;  ///< Unless it is global.
  // The rest is for an image.
  int func = -1;
  /// The variables for its step and its offset, if those are arguments too.
  std::vector<Expr> place;
};

// Effects. An address counts bytes from the start of its memory, and nothing happens unless `guard` holds.

struct Store {
  int memory = 0;
  Expr address;
  Element element = Element::kInt32;
  std::vector<Expr> lanes;  ///< Several are stored as one vector.
  Expr guard = truth(true);
};
/// Stores the elements of a vector from `index` on in a row, as far as the row goes.
struct VectorStore {
  int memory = 0;
  Expr row;    ///< The address of its start.
  Expr index;  ///< In elements.
  /// In elements. It is left out if the whole vector is known to fit.
  std::optional<Expr> length;
  Element element = Element::kInt32;
  int lanes = 1;
  int alignment = 0;  ///< As a Load's.
  Expr value;
  Expr guard = truth(true);
};
/// Of a 32-bit integer.
struct Atomic {
  Opcode combine = Opcode::kAdd;  ///< Or kMin.
  int memory = 0;
  Expr address;
  Expr value;
  Expr guard = truth(true);
  bool is_contested = true;  ///< Otherwise no other work-item has this memory.
};
struct Assign {
  Expr variable;
  Expr value;
};
using Effect = std::variant<Store, VectorStore, Atomic, Assign>;

// Statements.

struct Statement;
using Statements = std::vector<Statement>;

/// Code without branches. Everything is read before the first of its effects.
struct Straight {
  std::vector<Effect> effects;
  std::vector<Expr> named;  ///< The values that it computes first, in order. A pass sets these.
};
/// Gives a variable its value, for the statements that follow it.
struct Let {
  Expr variable;
  Expr value;
  bool is_mutable = false;
  /// If not 0, a vector of narrow lanes is held as so many words. A GPU's compiler may otherwise give each
  /// lane a register.
  int packed_words = 0;
};
/// The variable goes from 0 to below `count`.
struct Loop {
  Expr variable;
  Expr count;
  bool is_shared_out = true;  ///< Each turn is taken by one of the group's work-items. Else each takes all.
  Statements body;
  std::string comment;
};
struct If {
  Expr condition;
  Statements body;
};
/// Waits for all the group's work-items, and for what they have written to local memory.
struct Barrier {};

struct Statement : std::variant<Straight, Let, Loop, If, Barrier> {
  using variant::variant;
};

/// In a shuffle: nothing reads this lane.
constexpr int kAnyLane = -1;

struct KernelCode {
  std::string name;
  std::shared_ptr<ExprPool> pool = std::make_shared<ExprPool>();
  std::vector<Memory> memories;
  std::vector<std::string> variables;  ///< Their names, by their ids.
  /// A kSeries has its lanes' values. A kShuffle has, for each lane, which it takes of its first operand's
  /// lanes and then its second's, or kAnyLane.
  std::vector<std::vector<int>> patterns;
  bool is_for_one_item = false;  ///< In each work-group, as a CPU has.
  bool has_fma = true;
  // These three have their values from the launch.
  Expr group;
  Expr item;
  Expr items;
  /// The uniform values that the host passes, after the images. A pass sets these.
  std::vector<Expr> parameters;
  Statements body;

  /// Where its range leaves it one value, that constant is given instead.
  Expr add_variable(const std::string& wanted, Range range, Type type = Type::kInt, int lanes = 1);
  int add_memory(Memory memory);
  const std::vector<int>& pattern_of(const Expr& value) const {
    return patterns[value.node().as<Pattern>().id];
  }
  Expr load(int memory, const Expr& address, Element element, int lanes = 1) const;
};

Range range_of_element(Element element);

/// Adds a Let, unless the variable has turned out to be a constant.
void add_let(Statements& body, const Expr& variable, const Expr& value);

/// Calls `visit` for each statement, and for those within it.
void for_each_statement(Statements& body, const std::function<void(Statement&)>& visit);
/// Calls `visit` for the expressions that a statement itself holds, apart from its `named` ones.
void for_each_expression(Statement& statement, const std::function<void(Expr&)>& visit);
std::vector<Expr> expressions_of(Statements body);

/// Throws std::logic_error, with the reason, for code that is not well formed.
void verify(const KernelCode& code);

}  // namespace tapibench::compiler
