#pragma once

#include <functional>

#include "compiler/compiler.hpp"
#include "harness/lanes/make.hpp"

namespace tapibench::lanes {

class Executor;

/// Finds a compiled lane's schedule, on the device that OpenCV is bound to.
class Scheduler {
 public:
  /// `beat` is called with a stage, or -1, whenever there is progress.
  Scheduler(const spec::Case& pipeline, const Source& source, const compiler::Shapes& shapes, bool fuses,
            std::function<void(int)> beat);

  compiler::Schedule safe() const { return compiler_.default_schedule(machine_); }
  compiler::Schedule random(unsigned seed) const { return compiler_.random_schedule(machine_, seed); }
  /// Stops trying candidates when about `seconds` are spent.
  compiler::Schedule search(double seconds);
  /// `wanted` if the device runs it. Otherwise smaller kernels are tried, and last the UMat calls of the
  /// stages that still fail.
  compiler::Schedule fit(compiler::Schedule wanted);
  /// All that the best schedule depends on: the program, the device and its driver.
  std::string identity() const;
  /// Whether a schedule from elsewhere is one of this program.
  bool accepts(const compiler::Schedule& schedule) const { return compiler_.accepts(schedule, machine_); }

 private:
  struct Trial {
    std::optional<compiler::Setback> setback;
    int stage = 0;  ///< That it is in.
  };
  /// With their kernels built, several at a time.
  std::vector<std::unique_ptr<Executor>> prepare(const std::vector<compiler::Schedule>& schedules) const;
  void load_inputs(Executor& executor, int frame) const;
  Trial run_once(Executor& executor) const;
  /// What each generated kernel adds to a frame, in milliseconds.
  std::vector<double> time_kernels(Executor& executor, double latency_ms) const;

  const spec::Case& case_;
  const Source& source_;
  const compiler::Shapes& shapes_;
  bool fuses_;
  std::function<void(int)> beat_;
  compiler::Machine machine_;
  compiler::Compiler compiler_;
};

}  // namespace tapibench::lanes
