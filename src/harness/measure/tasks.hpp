#pragma once

#include <functional>

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

inline lanes::Compilation compilation_of(const Job& job) {
  return {job.shapes, job.kernel_schedules, job.peer_ways, job.way_number};
}

/// What a worker has for a task on a case.
struct Work {
  const Job& job;
  const spec::Case& pipeline;
  const lanes::Source& source;
  Progress& progress;
  Report& report;
  const std::function<void()>& publish;
  const os::File& turns;
  const os::File& answers;

  /// The job's one lane, on the device that is bound.
  std::unique_ptr<lanes::InspectableLane> make_lane() const {
    return lanes::make_lane(job.lanes[0], pipeline, source, compilation_of(job));
  }
};

/// Tries calls on the device that differ in one thing from each of the job's fallbacks.
void probe_fallbacks(const Work& work);
/// Runs the job's lane for a long time, and watches its memory.
void soak(const Work& work);
/// Runs it in several threads at once.
void run_streams(const Work& work);
/// Runs its first iteration, and saves what that leaves. The report's input shapes are those of the files.
void replay(const Work& work);
/// Times a turn whenever the driver asks, until it stops asking.
void take_turns(const Work& work);

}  // namespace tapibench::measure
