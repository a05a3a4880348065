#pragma once

// A case as the compiler's graph. Stage i is call i, and input i is the graph's input i and its value i.

#include <opencv2/core/mat.hpp>

#include "compiler/graph/graph.hpp"
#include "pipeline/spec/case.hpp"
#include "pipeline/spec/shapes.hpp"

namespace tapibench::translate {

/// Which calls a graph must serve.
struct Form {
  bool any_size = false;  ///< The case must then have a Sizing.
  /// An output that a masked stage makes starts from what the caller has in it, and not from zeros.
  bool takes_earlier_outputs = true;
  std::set<int> rois;  ///< The inputs that come with their parents. In each call, at least one is a ROI.
};

struct CaseGraph {
  /// What OpenCV needs, should it make a stage's call.
  struct Stage {
    std::vector<int> reads;            ///< The buffer of each of the call's inputs.
    std::map<int, cv::Mat> constants;  ///< By buffer: kernels and transforms that stay on the host.
  };

  compiler::Graph graph;
  std::vector<Stage> stages;
  /// By the count of stages that are done, and then by buffer: what it holds.
  std::vector<std::vector<compiler::View>> buffers_after;
  std::map<int, int> earlier_outputs;  ///< By output: the graph's input for what it held before the call.
  std::vector<bool> is_one_number;     ///< By value: as an operand, it is for all channels.
};

/// The compiler infers the shapes of the calls that it has rules for. `shapes` gives the others', and the
/// inputs'.
CaseGraph graph_of(const spec::Case& pipeline, const spec::Shapes& shapes, const Form& form);
/// The inputs that a caller may give as ROIs.
std::set<int> inputs_that_may_be_rois(const spec::Case& pipeline);

}  // namespace tapibench::translate
