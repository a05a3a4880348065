#pragma once

// What a Python function has done between two places at which it needed values, as ops on images.

#include "compiler/graph/graph.hpp"
#include "core/base/codec.hpp"

namespace tapibench::python {

/// A constant plus multiples of variables and of images' sides. A double is sent as its bits.
struct Number {
  struct Term {
    enum class Of { kVariable, kCols, kRows };
    Of of = Of::kVariable;
    int index = 0;
    int factor = 1;
  };
  uint64_t bits = 0;
  std::vector<Term> terms;
};

struct Segment {
  struct Variable {
    /// A side is from 1, and a place from 0. Those and a setting change with the sizes, and the others in any
    /// call.
    enum class Kind { kSide, kPlace, kSetting, kWhole, kReal };
    Kind kind = Kind::kReal;
    uint64_t bits = 0;  ///< Of its value in the call that asks.
  };
  struct Input {
    Number cols;
    Number rows;
    std::string type;
  };
  /// Values are counted through the inputs, and then through the stages' results.
  struct Argument {
    std::optional<int> value;
    std::vector<Number> numbers;
    int rows = 0;  ///< With `type`, of a matrix.
    std::string type;
  };
  struct Stage {
    std::string op;
    std::vector<Argument> operands;
    std::map<std::string, Argument> parameters;  ///< The others have their defaults.
    std::map<std::string, std::string> words;    ///< Parameters as a pipeline would write them.
    int results = 1;
    std::optional<int> earlier;  ///< The value that it changes.
    bool is_of_cv2 =
        false;  ///< Or else it stands for NumPy, whose answers on NaN the segment has spelled out.
    bool has_gaps = false;  ///< Between the rows of an array that cv2 would get.
  };

  std::vector<Variable> variables;
  std::vector<Input> inputs;
  std::vector<Stage> stages;
  std::vector<int> outputs;
};

Segment decode_segment(const codec::Json& json);
double double_of(uint64_t bits);

/// Stage i is call i. The graph's first input holds the variables, and the segment's follow.
struct SegmentGraph {
  compiler::Graph graph;
  std::vector<compiler::View> views;  ///< Of each of the segment's values.
};
/// Throws compiler::Uncovered. Without variables, it is for the values that those have now.
SegmentGraph graph_of(const Segment& segment, bool has_variables);

}  // namespace tapibench::python
