#pragma once

#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

/// Writes expressions of any pool into a program's formulas, each distinct node once. Formula 0 is the
/// integer 0.
class FormulaTable {
 public:
  /// `slot_of_source` gives the slot that holds a Number, or -1.
  FormulaTable(std::vector<runtime::Formula>& formulas, std::function<int(int source)> slot_of_source);

  /// The formula's index.
  int operator()(const Expr& value) { return index_of(copy_(value)); }
  std::vector<int> operator()(const std::vector<Expr>& values);

 private:
  int index_of(const Expr& own);

  std::vector<runtime::Formula>& formulas_;
  std::function<int(int)> slot_of_source_;
  ExprPool pool_;
  Copier copy_{pool_};
};

}  // namespace tapibench::compiler
