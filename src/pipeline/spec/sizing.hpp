#pragma once

// How a case's numbers follow from the size of its inputs, for kernels that take any size.

#include "pipeline/ops/formula.hpp"

namespace tapibench::spec {

struct Case;
struct Node;
struct Stage;

/// Its formulas have terms of the kind kSide, whose `element` is a place in `sides`.
struct Sizing {
  /// A parameter, or half of one, that a call takes from the width or the height of a picture.
  struct Side {
    int input = 0;
    bool is_height = false;
  };
  /// An operand or a parameter of a stage.
  struct Numbers {
    int stage = 0;
    bool is_of_same_as = false;
    bool is_operand = false;
    int index = 0;
    std::vector<ops::Formula> formulas;
  };

  std::vector<Side> sides;
  /// By input: the columns and the rows of its Mat; or nothing, if it keeps its size.
  std::vector<std::vector<ops::Formula>> inputs;
  std::vector<Numbers> numbers;
};

/// `pipeline` was read from `root`, with its parameters at `values`. Throws InputError, with the place, for
/// what cannot follow the size.
Sizing read_sizing(const Node& root, const Node& values, const Case& pipeline);
/// A stage with formulas for all of its numbers that follow the size.
Stage stage_at_any_size(const Case& pipeline, size_t stage);

}  // namespace tapibench::spec
