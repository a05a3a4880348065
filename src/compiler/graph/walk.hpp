#pragma once

// Going through the nodes under some expressions, and copying them.

#include <map>
#include <set>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

using NodeTest = std::function<bool(const Expr&)>;

/// The nodes that the roots need, themselves included, with operands first. Constants are left out. Where
/// `is_leaf` holds, a node's operands do not count.
std::vector<Expr> nodes_under(const std::vector<Expr>& roots, const NodeTest& is_leaf = {});
/// The same, without what only the rare side of a kUsually needs.
std::vector<Expr> usual_nodes_under(const std::vector<Expr>& roots, const NodeTest& is_leaf = {});
/// The values whose numbers the roots use.
std::set<int> sources_under(const std::vector<Expr>& roots);

/// Copies expressions into a pool, each node once. It may be the pool that they come from.
class Copier {
 public:
  /// What takes a node's place; or nothing, to copy it.
  using Replace = std::function<std::optional<Expr>(const Expr&)>;

  /// With `simplifies`, a node is made anew, and otherwise it is kept as it is.
  explicit Copier(ExprPool& into, Replace replace = {}, bool simplifies = false)
      : into_(into), replace_(std::move(replace)), simplifies_(simplifies) {}

  Expr operator()(const Expr& value);

 private:
  Expr copy(const Expr& value);

  ExprPool& into_;
  Replace replace_;
  bool simplifies_;
  std::map<const ExprPool*, std::unordered_map<int, Expr>> copies_;
};

/// A uniform value, given the numbers that it uses.
double evaluate(const Expr& value, const std::function<double(Number)>& number);

}  // namespace tapibench::compiler
