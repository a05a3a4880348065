#pragma once

#include "compiler/compiler.hpp"
#include "harness/lanes/opencv_calls.hpp"

namespace tapibench::lanes {

using SharedGraph = std::shared_ptr<const translate::CaseGraph>;
/// If the case has a Sizing, the graph takes any size.
SharedGraph graph_for_lane(const spec::Case& pipeline, const spec::Shapes& shapes, bool fuses);

/// The runtime's executor with a case's program, and the stages that the program leaves to OpenCV.
class ProgramRunner {
 public:
  /// Allocates nothing yet.
  ProgramRunner(const spec::Case& pipeline, SharedGraph graph, compiler::Compiled compiled);

  const compiler::Compiled& compiled() const { return compiled_; }
  const runtime::Program& program() const { return compiled_.program; }
  runtime::OpenCvExecutor& executor() { return executor_; }
  runtime::OpenCvSlots& slots() { return executor_.slots(); }
  runtime::Transfers& transfers() { return device_.transfers; }
  const runtime::Transfers& transfers() const { return device_.transfers; }
  ops::helpers::Lists& lists(int value) { return calls_.lists(value); }

  /// Allocates the slots the first time, and forgets the set-up and the ops' objects.
  void reset();
  /// Gives an input or an argument its next frame.
  void load_input(size_t input, const cv::Mat& frame);
  /// The part of that which stays on the host.
  void load_numbers(size_t input, const cv::Mat& frame);
  void run(size_t first_step, size_t end_step) { executor_.run(first_step, end_step, make_call_); }

 private:
  const spec::Case& case_;
  SharedGraph graph_;
  compiler::Compiled compiled_;
  runtime::OpenCvDevice device_;
  runtime::OpenCvExecutor executor_;
  OpenCvCalls calls_;
  runtime::OpenCvExecutor::CallMaker make_call_ = std::ref(calls_);
};

}  // namespace tapibench::lanes
