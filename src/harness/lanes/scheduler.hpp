#pragma once

#include <functional>

#include "harness/lanes/make.hpp"
#include "harness/lanes/program_runner.hpp"

namespace tapibench::lanes {

/// Finds a compiled lane's schedule, on the bound device.
class Scheduler {
 public:
  /// `beat` is called with a stage, or -1, whenever there is progress.
  Scheduler(const spec::Case& pipeline, const Source& source, const spec::Shapes& shapes, bool fuses,
            const compiler::Machine& machine, bool may_use_doubles, std::function<void(int)> beat);

  compiler::Schedule safe() const { return compiler_.default_schedule(machine_); }
  /// With an odd seed, it does without the device's doubles.
  compiler::Schedule random(unsigned seed);
  /// Stops trying candidates when about `seconds` are spent.
  compiler::Schedule search(double seconds);
  /// `wanted` if the device runs it. Otherwise smaller kernels are tried, and last OpenCV's own calls of the
  /// stages that still fail.
  compiler::Schedule fit(compiler::Schedule wanted);
  /// Whether the last schedule that `fit` gave leaves any stage to OpenCV.
  bool leaves_calls() const { return leaves_calls_; }
  /// All that the best schedule depends on, beside the device and its driver.
  std::string identity() const;
  /// Whether a schedule from elsewhere is one of this program. If so, `fit` can then take it.
  bool adopt(const compiler::Schedule& schedule);

 private:
  struct Trial {
    std::optional<compiler::KernelFailure> failure;
    int stage = 0;  ///< That it is in.
  };
  compiler::Options options(bool doubles, std::vector<int> calls) const;
  void compile_with(bool doubles, std::vector<int> calls = {});
  /// Many GPUs compute doubles so slowly that the host's tables are faster.
  void choose_doubles();
  /// With their kernels built, several at a time.
  std::vector<std::unique_ptr<ProgramRunner>> prepare(const std::vector<compiler::Schedule>& schedules) const;
  void load_inputs(ProgramRunner& runner, int frame) const;
  Trial run_once(ProgramRunner& runner) const;
  /// A whole frame's milliseconds; infinite if it fails.
  double time_frame(ProgramRunner& runner) const;
  /// What each generated kernel adds to a frame, in milliseconds.
  std::vector<double> time_kernels(ProgramRunner& runner, double latency_ms) const;

  const spec::Case& case_;
  const Source& source_;
  bool fuses_;
  std::function<void(int)> beat_;
  compiler::Machine machine_;
  bool has_doubles_;
  SharedGraph graph_;
  compiler::Compiler compiler_;
  bool leaves_calls_ = false;
};

}  // namespace tapibench::lanes
