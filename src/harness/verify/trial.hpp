#pragma once

// One run of a pipeline for its checks alone, and what went wrong in it.

#include <functional>

#include "pipeline/spec/case.hpp"
#include "pipeline/spec/shapes.hpp"
#include "result/verification.hpp"

namespace tapibench::verify {

struct Trial {
  spec::Case pipeline;
  spec::Shapes shapes;
  result::Case measured;
};

/// Runs a pipeline on Mat and on these lanes. Throws InputError if it is no valid one.
using RunTrial = std::function<Trial(const spec::Node& root, const Names& lanes)>;

/// What went wrong in the stages from `first` to `last`.
struct Symptom {
  size_t first = 0;
  size_t last = 0;
  result::Outcome outcome = result::Outcome::kMismatch;
  std::string message;
};
std::vector<Symptom> symptoms_of(const Trial& trial, const std::string& lane);

}  // namespace tapibench::verify
