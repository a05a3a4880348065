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

/// What says on which albums an answer is arbitrary.
struct Setting {
  bool is_from_opencv_5 = false;
  bool has_fma = true;
};

Names family_names();
Family family_of(const std::string& name, const Setting& setting);

}  // namespace tapibench::verify
