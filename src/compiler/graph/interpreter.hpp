#pragma once

// Computes expressions and funcs on the host, one pixel at a time, as their kernels would. It shares no
// arithmetic with the simplifier, so that each can be tested against the other.

#include <functional>
#include <map>

#include "compiler/graph/ir.hpp"

namespace tapibench::compiler {

/// A value's 32 bits: an integer, a float, or a truth as 0 or 1.
using Word = int32_t;

Word word_of(float value);
Word word_of(const Expr& constant);
double number_of(Word word, Type type);

/// Any opcode from kAdd on. `floats` says whether `a` is one.
Word apply(Opcode code, bool floats, Word a, Word b, Word c);

/// Gives the value of a variable, a read or a load. `values` has those of all earlier nodes.
using Leaves = std::function<Word(const Node& node, const std::vector<Word>& values)>;
/// Sets the values of the nodes with these ids, which are in order, and include all their operands.
void interpret(const Graph& graph, const std::vector<int>& ids, const Leaves& leaves,
               std::vector<Word>& values);

/// An image's pixels. `given` has the content of the inputs, by func. It takes images, tables, histograms,
/// and library calls that have a model; it throws std::logic_error for any other func.
cv::Mat interpret(const Ir& ir, std::map<int, cv::Mat> given, const Image& wanted);

}  // namespace tapibench::compiler
