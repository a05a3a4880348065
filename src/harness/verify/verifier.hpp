#pragma once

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
  void add_fault(const std::string& part, const Trial& trial, const Symptom& symptom,
                 const std::string& lane);

  result::Verification& found_;
  RunTrial run_;
};

}  // namespace tapibench::verify
