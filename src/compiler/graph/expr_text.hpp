#pragma once

#include <functional>
#include <string>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

/// Writes expressions as OpenCL C. What is used twice, or is long, becomes a constant of its own.
class ExprText {
 public:
  /// Spells the nodes that have no arithmetic of their own: variables, reads and loads. `operands` are
  /// spelled.
  using Leaf = std::function<std::string(const Expr& value, const std::vector<std::string>& operands)>;

  ExprText(Graph& graph, const std::vector<Expr>& roots, const Leaf& leaf, const std::string& indent);

  /// The lines that must come before any root is used.
  const std::string& definitions() const { return definitions_; }
  std::string operator()(const Expr& value) const;

 private:
  std::vector<std::string> texts_;
  std::string definitions_;
};

}  // namespace tapibench::compiler
