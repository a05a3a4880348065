#pragma once

// Fits a rule to the OpenCV in use: each probe is run on Mat, and through the interpreter for each variant.

#include "compiler/lower/builder.hpp"

namespace tapibench::compiler {

/// The stage's call without its mask, and with its matrices written out. It has no inputs yet.
Probe bare_probe(const StageBuilder& s);
/// Gives an operand of the probe noise of its own type. By default that spans an integer's range, or 0 to 1.
void give_noise(Probe& probe, const StageBuilder& s, size_t operand, cv::Size size,
                std::optional<Range> range = {});
void set_parameter(Probe& probe, const StageBuilder& s, const char* name, std::vector<double> numbers,
                   int rows = 0);

struct Fit {
  size_t variant = 0;
  std::vector<Probe> probes;  ///< With their results.
};
/// The variant that differs from OpenCV in the fewest elements, of those that keep their claim: to be exact,
/// or to be within the op's tolerance. Throws Uncovered if none does.
Fit fit_to_opencv(const Rule& rule, const StageBuilder& s);

}  // namespace tapibench::compiler
