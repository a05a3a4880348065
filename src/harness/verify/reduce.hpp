#pragma once

// From a pipeline with a fault to a small one that still has it.

#include "harness/verify/trial.hpp"

namespace tapibench::verify {

/// The stages from `first` to `last` alone. Generated images take the places of the earlier stages' results.
/// Nothing if one of those is no image.
std::optional<spec::Node> stages_alone(const Trial& trial, size_t first, size_t last);

struct Reduced {
  spec::Node root;
  std::string message;  ///< Of its symptom.
};
/// Takes stages away, and halves the images, for as long as the lane still has a symptom of this kind.
Reduced reduce(const Trial& trial, const Symptom& symptom, const std::string& lane, const RunTrial& run);

}  // namespace tapibench::verify
