#pragma once

// A case's numbers and formulas as the compiler's expressions.

#include "compiler/graph/graph.hpp"
#include "pipeline/ops/formula.hpp"

namespace tapibench::translate {

/// Gives the value of a term that reads a buffer or a side, as a double.
using TermReader = std::function<compiler::Expr(const ops::Term&)>;
/// It comes to the same double as ops::evaluate does.
compiler::Expr expression_of(const ops::Formula& formula, const TermReader& read);

}  // namespace tapibench::translate
