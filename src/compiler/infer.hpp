#pragma once

// What the compiler knows of a call before it is made. Whoever builds a graph asks this for each result's
// shape.

#include "compiler/graph/graph.hpp"

namespace tapibench::compiler {

struct Inference {
  enum class Verdict {
    kKnown,
    kRefused,  ///< OpenCV would throw, whatever the sizes and numbers turn out to be.
    kUnknown,  ///< There is no rule for the op, or for these types.
  };
  Verdict verdict = Verdict::kKnown;
  std::string why;            ///< If it is refused or unknown. The text follows "does not cover".
  std::vector<Shape> shapes;  ///< Of the results that it makes, which may be fewer than the call lists.
  std::vector<Requirement> requirements;
  std::optional<Box> view;  ///< If the result is a part of its operand: which.
};

/// The call's results need no values yet, only what they overwrite.
Inference infer(const Graph& graph, const Call& call);

/// Whether kernels are generated for an op, with at least some types and parameters.
bool has_rule(const std::string& op);

}  // namespace tapibench::compiler
