#pragma once

#include "tapibench/measure/sampler.hpp"
#include "tapibench/spec/case.hpp"

namespace tapibench::measure {

/// Checks one lane's outputs against those of a Mat lane of its own, which it drives in step.
class Checker {
 public:
  Checker(const spec::Case& pipeline, Runner& mat, Runner& other, Progress& progress)
      : case_(pipeline), mat_(mat), other_(other), progress_(progress) {}

  /// The outputs, when each lane runs the whole chain on its own data.
  /// `fresh` says that both have run one end-to-end iteration since their set-up, and nothing else.
  void check_chain(bool fresh);
  /// Each stage, given Mat's input for it.
  void check_stages();

 private:
  int iterations() const;
  void check_stage(size_t index);
  lanes::Lane& enter(Runner& runner, int stage);

  const spec::Case& case_;
  Runner& mat_;
  Runner& other_;
  Progress& progress_;
};

}  // namespace tapibench::measure
