#pragma once

#include <functional>
#include <memory>

#include "compiler/program.hpp"
#include "compiler/schedule/schedule.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::compiler {

struct Lowered;

/// Whether kernels are generated for an op, with at least some types and parameters.
bool has_rule(const std::string& op);

/// Compiles one case. It is safe to use from several threads, and the case must outlive it.
class Compiler {
 public:
  /// With `fuses`, kernels may span stages, and inputs and outputs are laid out as OpenCV's own images are.
  /// `calls` are stages to leave to UMat.
  Compiler(const spec::Case& pipeline, const Shapes& shapes, bool fuses, std::vector<int> calls = {});

  /// The schedule that a model of the device expects to be fastest. No block has over `most_pixels`.
  Schedule default_schedule(const Machine& machine, int most_pixels = kLargestBlock) const;
  /// Any one that fits the device, to try the compiler and the driver with.
  Schedule random_schedule(const Machine& machine, unsigned seed) const;

  /// Each generated kernel's milliseconds in each of some schedules; nothing for one that failed or was not
  /// tried.
  using Timings = std::vector<std::optional<std::vector<double>>>;
  struct Bench {
    std::function<Timings(const std::vector<Schedule>&)> time;
    std::function<bool()> has_time;
    size_t batch = 1;  ///< How many schedules it can build at once.
  };
  /// Times other ways to merge and other shapes, and keeps the fastest of each kernel.
  Schedule search(const Machine& machine, const Bench& bench) const;

  Program build(const Schedule& schedule) const;
  /// Whether `build` can take a schedule that came from elsewhere.
  bool accepts(const Schedule& schedule, const Machine& machine) const;
  /// The IR, for people.
  std::string print() const;

 private:
  std::shared_ptr<const Lowered> lowered_;
};

}  // namespace tapibench::compiler
