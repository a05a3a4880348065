#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "harness/lanes/lane.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

class Clock {
 public:
  virtual ~Clock() = default;
  /// Monotonic.
  virtual double now_ms() = 0;
  /// The CPU time of all the process's threads, if its clock is fine enough for one iteration.
  virtual std::optional<double> cpu_ms() = 0;
  /// Waits for the process's other threads to stop spinning, and says whether they did, if it can tell.
  virtual std::optional<bool> await_quiet() = 0;
  virtual void sleep_ms(double ms) = 0;
};

class SystemClock : public Clock {
 public:
  double now_ms() override;
  std::optional<double> cpu_ms() override;
  std::optional<bool> await_quiet() override;
  void sleep_ms(double ms) override;

 private:
  bool patient_ = true;
};

/// Runs one iteration on a lane, in each of the ways that is timed, and appends its figures to a record.
/// The device is idle whenever the clock starts, and idle again before it stops.
class Timer {
 public:
  /// The stages before `first_timed` are set-up. A unit's times go to the record of its last stage.
  Timer(lanes::Lane& lane, size_t first_timed, Clock& clock, Progress& progress,
        std::function<void()> evictor = {});

  /// Starts the lane afresh, untimed.
  void set_up();
  /// End to end, but finishing each stage, so that a crash or a hang is pinned on the stage that caused it.
  void first_call(LaneRecord& into);
  void stages(LaneRecord& into);
  void resident(LaneRecord& into);
  /// With a period, it first sleeps until that long after the last one's start, as for a camera's next frame.
  void end_to_end(LaneRecord& into, double period_ms = 0);
  void transfers(LaneRecord& into);
  void pipelined(int depth, LaneRecord& into);
  void end_to_end_pinned(lanes::PinnedCalls& calls, LaneRecord& into);
  /// One frame's share of so many, with several in flight.
  void streamed(lanes::PinnedCalls& calls, int frames, LaneRecord& into);

  lanes::Lane& lane() const { return lane_; }
  /// Empties the caches, if there is an evictor. It is done before each sample.
  void evict() const {
    if (evictor_) evictor_();
  }
  size_t stage_count() const;
  size_t first_timed_unit() const { return first_; }
  /// The device memory that the last resident iteration allocated; nothing if it is unknown.
  std::optional<uint64_t> temporary_bytes() const { return temporary_bytes_; }

 private:
  void begin(lanes::Lane::Start start);
  void run_stages();
  /// Notes the progress, and gives the stage whose record the unit has.
  size_t enter(size_t unit);
  double since(double start_ms);

  lanes::Lane& lane_;
  size_t first_ = 0;
  Clock& clock_;
  Progress& progress_;
  std::function<void()> evictor_;
  std::optional<uint64_t> temporary_bytes_;
  double last_frame_ms_ = 0;
};

}  // namespace tapibench::measure
