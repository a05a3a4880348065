#pragma once

// Expressions as text, in the notation of C. The funcs' printer and the kernels' renderer share this.

#include <string>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// How a language writes an opcode. {0}, {1} and {2} are the operands.
struct Spelling {
  Opcode code;
  const char* pattern;
  std::optional<Type> type;  ///< If it holds for one type of result only.
  bool is_for_wrapping = false;
};
/// The first that fits a node is taken.
using Spellings = std::vector<Spelling>;
/// For people. It has every opcode, so a language lists only those that it writes otherwise.
const Spellings& plain_spellings();
/// The first of a language's own spellings that fits, or else the plain one.
const char* pattern_in(const Spellings& own, Opcode code, Type type, bool wraps = false);

/// The nodes under the roots that deserve a name of their own, with operands first: loads, what is used
/// twice, and what would make a line long. Where `is_named` holds, a node has its name already.
std::vector<Expr> values_to_name(const std::vector<Expr>& roots,
                                 const std::function<bool(const Expr&)>& is_named);

class ExprText {
 public:
  /// Writes a node that has no arithmetic, given its operands' text; or a vector, given none.
  using Leaf = std::function<std::string(const Expr& value, const std::vector<std::string>& operands)>;

  ExprText(Spellings own, Leaf leaf) : spellings_(std::move(own)), leaf_(std::move(leaf)) {}

  /// From now on, until it is forgotten, the value is written as this.
  void name(const Expr& value, std::string text) { names_[value.id()] = std::move(text); }
  void forget(const Expr& value) { names_.erase(value.id()); }
  bool has_name(const Expr& value) const { return names_.count(value.id()) != 0; }
  std::string operator()(const Expr& value) const;

 private:
  std::string constant_text(const Expr& value) const;

  Spellings spellings_;
  Leaf leaf_;
  std::unordered_map<int, std::string> names_;
};

/// Puts up to five texts in the places of {0} to {4}.
std::string filled(const char* pattern, std::vector<std::string> texts);

}  // namespace tapibench::compiler
