#pragma once

// The compiler's input: OpenCV calls on values. A value is written once, by one call, so a call that changes
// an image in place makes a new value. Any size or number is an expression, which is a constant if it is
// known.

#include <memory>
#include <string>

#include "compiler/call_facts.hpp"
#include "compiler/graph/extent.hpp"
#include "pipeline/ops/op.hpp"

namespace tapibench::compiler {

struct Shape {
  Extent size;  ///< Of numbers: their count, by 1. It is 0 by 0 if it depends on the pixels.
  int type = 0;
  ops::Holds holds = ops::Holds::kImage;

  bool is_open() const { return size.width.is(0); }
};

struct Value {
  std::string name;
  Shape shape;
  /// The call that makes it decides its size, and `shape` has that as the value's own numbers.
  bool is_measured = false;
  bool is_steady = false;  ///< It is the same in every frame.
  /// Of an input: whether it is the parent of the image that a caller gives, and so larger than that.
  enum class Parent { kNo, kMaybe, kAlways };
  Parent parent = Parent::kNo;
  /// If it is a small matrix that the host has too: its elements as doubles, row by row.
  std::vector<Expr> elements;
};

/// A value, or a rectangle of its image.
struct View {
  int value = -1;  ///< -1 for none.
  Box box;

  Shape shape_in(const std::vector<Value>& values) const {
    return {box.size, values[value].shape.type, values[value].shape.holds};
  }
};

/// An operand or a parameter: an image, some numbers, or, with neither, cv::noArray().
struct Argument {
  View image;
  std::vector<Expr> numbers;  ///< As doubles. A matrix may have both these and an image.
  int rows = 0;               ///< With `depth`, of a matrix's numbers.
  int depth = 0;

  bool is_image() const { return image.value >= 0; }
  bool is_none() const { return !is_image() && numbers.empty(); }
};

/// Something that OpenCV demands, and that is not known until a call.
struct Requirement {
  Expr condition;
  std::string message;
};

struct Call {
  struct Input {
    View view;
    bool is_isolated = false;  ///< Were OpenCV to make the call, it must not see the view's parent.
  };
  struct Result {
    /// If it is written into a view, its value is the whole parent with that part replaced.
    View view;
    View earlier;  ///< What it overwrites, if that matters. It has the result's size and type, or is open.
  };

  std::string name;
  const ops::Op* op = nullptr;
  std::vector<Argument> operands;
  std::vector<Argument> parameters;  ///< One for each of the op's.
  std::vector<Input> inputs;         ///< All that it reads, as the program is to hand them to OpenCV.
  std::vector<Result> results;
  std::vector<Requirement> requirements;
  bool keeps_earlier = false;      ///< Its results start from what they overwrite, as they do under a mask.
  bool has_spare_results = false;  ///< The last of its results may stay empty.
  bool is_setup = false;           ///< It is made once, before the first frame.
  std::string object;              ///< Calls that name one object keep their order, and none is left out.
  std::string why_no_rule;         ///< If no rule can take it: what is not covered.

  /// Such a call computes nothing. Its result is a view of its operand's own value.
  bool only_makes_view() const { return op->yields == ops::Yields::kView && why_no_rule.empty(); }
};

struct Graph {
  struct State {
    int before = 0;  ///< The value that a frame reads,
    int after = 0;   ///< and the one that it leaves for the next.
  };

  std::shared_ptr<ExprPool> pool = std::make_shared<ExprPool>();
  std::vector<Value> values;
  std::vector<int> inputs;
  std::vector<Call> calls;  ///< Each reads only what is before it. Those of the set-up come first.
  std::vector<View> outputs;
  std::vector<State> states;
  Reference reference;  ///< May be empty.

  View whole(int value) const { return {value, Box(values[value].shape.size)}; }
  bool is_whole(const View& view) const { return is_same(view.box, whole(view.value).box); }
};

}  // namespace tapibench::compiler
