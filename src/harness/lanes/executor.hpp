#pragma once

#include <deque>

#include "compiler/program.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::lanes {

/// A compiled program's storage and kernels, and the running of its steps.
class Executor {
 public:
  /// Allocates nothing yet. `takes_frames` says that frames will pass through its `transfers`.
  Executor(const spec::Case& pipeline, compiler::Program program, bool takes_frames = false);

  const compiler::Program& program() const { return program_; }
  const compiler::runtime::Transfers& transfers() const { return transfers_; }
  /// Allocates the slots the first time, fills the tables, and forgets the ops' objects.
  void reset();
  /// Builds a step's kernel ahead of its first run. Different steps may be built by different threads.
  void build(size_t group, size_t step);
  void run(size_t group, size_t step);
  void run(size_t group);
  /// What the last iteration left as state becomes what the next one reads.
  void swap_states();

  /// Gives an input or an argument its next frame.
  void load_input(size_t input, const cv::Mat& frame);

  cv::UMat& image(int slot) { return images_[slot]; }
  /// Empty if the binding has no slot, or is on the host.
  cv::UMat image(const compiler::Binding& binding) const;
  cv::Mat& numbers(int slot) { return numbers_[slot]; }
  cv::Mat numbers(const compiler::Binding& binding) const;
  ops::helpers::Lists& lists(int slot) { return lists_[slot]; }
  ops::Holds holds(int slot) const { return slot < 0 ? ops::Holds::kImage : program_.slots[slot].holds; }

 private:
  struct Ready {
    std::optional<compiler::runtime::Kernel> kernel;
    std::vector<const cv::UMat*> arguments;
    std::map<size_t, cv::UMat> masks;  ///< By parameter: a call's literal ones, uploaded once.
    ops::Kept kept;
  };

  void call(const compiler::Step& step, Ready& ready);

  const spec::Case& case_;
  compiler::Program program_;
  bool takes_frames_;
  compiler::runtime::Transfers transfers_;
  std::vector<cv::UMat> images_;
  std::vector<cv::Mat> numbers_;
  std::vector<ops::helpers::Lists> lists_;
  std::vector<std::vector<Ready>> steps_;
};

}  // namespace tapibench::lanes
