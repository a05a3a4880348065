#pragma once

#include "harness/verify/rule_table.hpp"
#include "harness/verify/trial.hpp"

namespace tapibench::verify {

/// Holds rules and pipelines to Mat, and writes what it finds into a verification.
class Verifier {
 public:
  Verifier(result::Verification& verification, RunTrial run) : found_(verification), run_(std::move(run)) {}

  void verify_rules(const std::string& family);
  /// It is run fused, and as it is written on UMat.
  void verify_pipeline(const std::string& name, const spec::Node& root);

 private:
  /// `crashes` is how many earlier runs of these stages have ended early.
  void verify_stages(Family& family, RulePipeline pipeline, int crashes);
  /// This OpenCV lacks or refuses a stage, so the others are run without it.
  void verify_halves(Family& family, const RulePipeline& pipeline, const std::string& refusal);
  void add_fault(const std::string& part, const Trial& trial, const Symptom& symptom,
                 const std::string& lane);

  result::Verification& found_;
  RunTrial run_;
};

}  // namespace tapibench::verify
