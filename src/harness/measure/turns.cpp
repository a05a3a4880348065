#include "harness/measure/evictor.hpp"
#include "harness/measure/observer.hpp"
#include "harness/measure/tasks.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::measure {

void take_turns(const Work& work) {
  // Long enough to wake the lane's threads, and for a GPU to switch to this process.
  constexpr double kLeadInMs = 0.3;
  // Short, since what is left of warming up falls on both sides alike.
  constexpr double kWarmUpMs = 20;
  const Job& job = work.job;
  LaneRecord& record = work.report.lanes.emplace_back(LaneRecord{job.lanes[0]});
  record.stages.resize(work.pipeline.stages.size());

  SystemClock clock;
  Observer observer(work.pipeline, work.progress, clock, work.report);
  Evictor evictor(work.progress);
  std::function<void()> evict;
  if (job.flush_caches) evict = [&] { evictor.evict(lanes::on_device(record.lane)); };
  const auto lane = work.make_lane();
  Timer timer(*lane, work.pipeline.first_timed_stage(), clock, work.progress, evict);

  const auto time_total = [&](const Turn& turn, LaneRecord& into) {
    turn.is_end_to_end ? timer.end_to_end(into, job.schedule.period_ms) : timer.resident(into);
  };
  const auto run_untimed = [&](const Turn& turn, int count, double least_ms) {
    LaneRecord scratch;
    for (const double start = clock.now_ms(); count > 0 || clock.now_ms() - start < least_ms; --count)
      time_total(turn, scratch);
  };

  work.progress.phase = Phase::kFirstCall;
  timer.set_up();
  timer.first_call(record);
  work.progress.phase = Phase::kWarmingUp;
  run_untimed({}, job.schedule.warmup.value_or(1), job.schedule.warmup ? 0 : kWarmUpMs);
  observer.collect(Phase::kWarmingUp);

  work.progress.phase = Phase::kSampling;
  for (Turn turn; work.answers.write("."), work.turns.await(&turn, sizeof turn) == sizeof turn;) {
    if (turn.leads_in) run_untimed(turn, 1, kLeadInMs);
    time_total(turn, record);
    timer.stages(record);
    observer.collect(Phase::kSampling);
  }
  work.report.done = true;
  work.publish();  // Before the lane is freed: a driver that fails in its clean-up has still been measured.
}

}  // namespace tapibench::measure
