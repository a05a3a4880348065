#pragma once

// Computes expressions and funcs on the host, one pixel at a time, as their kernels would. It shares no
// arithmetic with the simplifier and the runtime, so that each can be tested against the other.

#include "compiler/graph/ir.hpp"

namespace tapibench::compiler {

/// A value's bits: a double's, or in the lower half an integer's, a float's, or a truth as 0 or 1.
using Word = int64_t;

Word word_of(const Expr& constant);
double number_of(Word word, Type type);

/// Any opcode with arithmetic. `type` is that of `a`.
Word interpret(Opcode code, Type type, Word a, Word b, Word c);

/// Gives the value of a number, a variable, a read or a load. `values` has those of all earlier nodes.
using Leaves = std::function<Word(const Node& node, const std::vector<Word>& values)>;
/// Sets the values of `nodes`, by their ids. They are as `nodes_under` gives them.
void interpret(const std::vector<Expr>& nodes, const Leaves& leaves, std::vector<Word>& values);

/// An image's pixels, where every size is a constant. `given` has the content of the inputs, by func. It
/// takes images, tables, histograms, and library calls that have a model; it throws std::logic_error for any
/// other.
cv::Mat interpret(const Ir& ir, std::map<int, cv::Mat> given, const Image& wanted);

}  // namespace tapibench::compiler
