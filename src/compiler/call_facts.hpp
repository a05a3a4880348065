#pragma once

// What the compiler can say of one call of a graph.

#include <algorithm>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/ops/op.hpp"

namespace tapibench::compiler {

/// The call on tiny images; runtime/probe.hpp says what for.
struct Probe {
  struct Operand {
    cv::Mat pixels;
    /// If that is runtime::noise, with the operand's place as the seed: the low and the high.
    std::optional<std::pair<double, double>> noise;
    std::vector<double> numbers;  ///< In place of pixels, of a Scalar.
  };
  std::vector<Operand> operands;
  std::vector<ops::Value> values;  ///< Of the op's parameters.
  /// If the call changes an image, what that holds before. Its seed follows the last operand's.
  std::optional<Operand> earlier;
  bool is_whole = false;  ///< Each element of its result counts, as a table's or a tail's do.
  cv::Mat result;         ///< What the call's kernels give.
  double allowed = 0;     ///< How far OpenCV's result may be from that.
};

/// What the OpenCV that kernels must agree with gives for a probe, if that is not the one which is linked
/// here. Nothing if it lacks the op. Throws cv::Exception if it refuses the call.
using Reference = std::function<std::optional<cv::Mat>(const ops::Op&, const Probe&)>;

struct CallFacts {
  std::string uncovered;  ///< Why it is left to OpenCV; empty if it is not.
  bool on_mat = false;    ///< It is left to OpenCV on the host, and not on UMat.
  std::string why_placed;
  /// It equals Mat on any pixels: it is integer arithmetic, one correctly rounded float operation, OpenCV's
  /// own steps in doubles, or a table that OpenCV fills alike in its vector and its scalar code.
  bool exact = false;
  bool reorders = false;       ///< It adds floats in an order that depends on the schedule.
  bool orders_floats = false;  ///< Where one of them is NaN, OpenCV's answer is arbitrary.
  std::vector<Probe> probes;   ///< Those that OpenCV has passed.

  /// Whether it may follow OpenCV's vector loop, which ends elsewhere if rows have gaps between them.
  bool follows_loop() const {
    return std::any_of(probes.begin(), probes.end(), [](const Probe& probe) { return probe.is_whole; });
  }
};

}  // namespace tapibench::compiler
