#pragma once

#include "harness/measure/sampler.hpp"
#include "pipeline/spec/case.hpp"
#include "result/checks/difference.hpp"

namespace tapibench::measure {

/// Checks one lane's outputs against those of a reference lane, which it drives in step. The reference's
/// units are single stages.
class Checker {
 public:
  Checker(const spec::Case& pipeline, Runner& reference, Runner& other, Progress& progress)
      : case_(pipeline), reference_(reference), other_(other), progress_(progress) {}

  /// The outputs, when each lane runs the whole chain on its own data.
  /// `fresh` says that both have run one end-to-end iteration since their set-up, and nothing else.
  void check_chain(bool fresh);
  /// Each unit, given the reference's inputs for it.
  void check_units();

 private:
  int iterations() const;
  void check_stage(size_t index);
  void check_group(size_t index);
  result::Check compare(const spec::Stage& stage, int buffer, const result::Allowance& allowance) const;
  lanes::Lane& enter(Runner& runner, int stage);

  const spec::Case& case_;
  Runner& reference_;
  Runner& other_;
  Progress& progress_;
};

}  // namespace tapibench::measure
