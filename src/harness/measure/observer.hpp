#pragma once

#include "harness/measure/sampler.hpp"
#include "pipeline/spec/case.hpp"
#include "watch/observe/stage_watch.hpp"

namespace tapibench::measure {

/// A worker's side of the tap.
class Observer {
 public:
  Observer(const spec::Case& pipeline, Progress& progress, Clock& clock, Report& report);

  /// Files the builds and failures that the tap has seen since the last call.
  void collect(Phase phase);
  /// Runs a few more iterations on a queue with profiling, so it must come after all the timing.
  void observe(Runner& runner, bool with_timeline);

 private:
  std::vector<tap::Record> drain(Phase phase);
  observe::StageTrace watch_unit(Runner& runner, size_t index);
  void watch_setup(Runner& runner, std::vector<std::vector<observe::StageTrace>>& traces);
  void draw_timeline(Runner& runner);

  const spec::Case& case_;
  Progress& progress_;
  Clock& clock_;
  Report& report_;
  const tap::Control* tap_;
  bool attached_ = false;
  bool profiling_ = false;
  uint64_t peak_bytes_ = 0;
  std::vector<double> release_ms_;  ///< By stage, since it last ran.
};

}  // namespace tapibench::measure
