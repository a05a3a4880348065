#pragma once

// Fits a rule to the OpenCV in use: each probe is run on Mat, and through the interpreter for each variant.

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

/// The call without its mask, and with constants for all its numbers. Its images have no pixels yet.
Probe bare_probe(const CallBuilder& s);
/// Gives an operand of the probe noise of its own type. By default that spans an integer's range, or 0 to 1.
void give_noise(Probe& probe, const CallBuilder& s, size_t operand, cv::Size size,
                std::optional<Range> range = {});
void set_parameter(Probe& probe, const CallBuilder& s, const char* name, std::vector<double> numbers,
                   int rows = 0);
/// A row of the 256 levels, in each of the operand's channels.
cv::Mat all_levels(const CallBuilder& s, size_t operand);
/// What OpenCV gives for a probe. Throws Uncovered if it refuses.
cv::Mat run_on_mat(const CallBuilder& s, const Probe& probe);

struct Fit {
  size_t variant = 0;
  std::vector<Probe> probes;  ///< With their results.
};
/// The variant that differs from OpenCV in the fewest elements, of those that keep their claim: to be exact,
/// or to be within the op's tolerance. Throws Uncovered if none does.
Fit fit_to_opencv(const Rule& rule, const CallBuilder& s);

}  // namespace tapibench::compiler
