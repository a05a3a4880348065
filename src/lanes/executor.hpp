#pragma once

#include <deque>

#include "tapibench/compiler/program.hpp"
#include "tapibench/ops/call.hpp"
#include "tapibench/spec/case.hpp"

namespace tapibench::lanes {

/// A compiled program's storage and kernels, and the running of its steps.
class Executor {
 public:
  /// Allocates nothing yet. `takes_frames` says that frames will pass through its `transfers`.
  Executor(const spec::Case& pipeline, compiler::Program program, bool takes_frames = false);

  const compiler::Program& program() const { return program_; }
  const compiler::runtime::Transfers& transfers() const { return transfers_; }
  /// Allocates the slots the first time, and fills the tables.
  void reset();
  /// Builds a step's kernel ahead of its first run. Different steps may be built by different threads.
  void build(size_t group, size_t step);
  void run(size_t group, size_t step);
  void run(size_t group);
  /// What the last iteration left as state becomes what the next one reads.
  void swap_states();

  cv::UMat& image(int slot) { return images_[slot]; }
  /// Empty if the binding has no slot, or holds numbers.
  cv::UMat image(const compiler::Binding& binding) const;
  cv::Mat& numbers(int slot) { return numbers_[slot]; }
  cv::Mat numbers(const compiler::Binding& binding) const;
  bool holds_numbers(int slot) const { return program_.slots[slot].holds_numbers; }

 private:
  struct Ready {
    std::optional<compiler::runtime::Kernel> kernel;
    std::vector<const cv::UMat*> arguments;
    std::map<size_t, cv::UMat> masks;  ///< By parameter: a call's literal ones, uploaded once.
    std::shared_ptr<void> kept;
  };

  void call(const compiler::Step& step, Ready& ready);

  const spec::Case& case_;
  compiler::Program program_;
  bool takes_frames_;
  compiler::runtime::Transfers transfers_;
  std::vector<cv::UMat> images_;
  std::vector<cv::Mat> numbers_;
  std::vector<std::vector<Ready>> steps_;
};

}  // namespace tapibench::lanes
