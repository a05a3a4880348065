#pragma once

// The stages of rules.yaml, as pipelines.

#include "pipeline/spec/node.hpp"
#include "result/verification.hpp"

namespace tapibench::verify {

/// Stages that do not depend on each other.
struct RulePipeline {
  spec::Node root;
  std::map<std::string, size_t> rule_of_stage;  ///< By its name: a place in Family::rules.
};

struct Family {
  std::vector<result::Verified> rules;  ///< Each row on each of its types, with no outcome yet.
  std::vector<RulePipeline> pipelines;  ///< They try each rule on every album that it is held to.
};

Names family_names();
/// `opencv_version` says on which albums OpenCV's own answer is arbitrary.
Family family_of(const std::string& name, const std::string& opencv_version);

}  // namespace tapibench::verify
