#include <unistd.h>

#include "evictor.hpp"
#include "observer.hpp"
#include "tapibench/base/descriptor.hpp"
#include "tapibench/lanes/registry.hpp"
#include "tasks.hpp"

namespace tapibench::measure {

void take_turns(const Work& work) {
  // Long enough to wake the lane's threads, and for a GPU to switch to this process.
  constexpr double kLeadInMs = 1;
  const Job& job = work.job;
  LaneRecord& record = work.report.lanes.emplace_back(LaneRecord{job.lanes[0]});
  record.stages.resize(work.pipeline.stages.size());
  const LaneRecord blank = record;
  SystemClock clock;
  Observer observer(work.pipeline, work.progress, clock, work.report);
  Evictor evictor(work.progress);
  std::function<void()> evict;
  if (job.flush_caches) evict = [&] { evictor.evict(lanes::on_device(record.lane)); };
  const auto lane = work.make_lane();
  Timer timer(*lane, work.pipeline.first_timed_stage(), clock, work.progress, evict);

  const auto iterate = [&](Turn::Figure figure, LaneRecord& into) {
    if (figure == Turn::Figure::kStages) timer.stages(into);
    if (figure == Turn::Figure::kResident) timer.resident(into);
    if (figure == Turn::Figure::kEndToEnd) timer.end_to_end(into, job.schedule.period_ms);
  };
  const auto iterate_untimed = [&](Turn::Figure figure, int count, double least_ms) {
    LaneRecord scratch = blank;
    for (const double start = clock.now_ms(); count > 0 || clock.now_ms() - start < least_ms; --count)
      iterate(figure, scratch);
  };

  work.progress.phase = Phase::kFirstCall;
  timer.set_up();
  timer.first_call(record);
  work.progress.phase = Phase::kWarmingUp;
  iterate_untimed(Turn::Figure::kStages, job.schedule.warmup.value_or(1),
                  job.schedule.warmup ? 0 : job.schedule.warmup_ms);
  observer.collect(Phase::kWarmingUp);

  work.progress.phase = Phase::kSampling;
  for (Turn turn; write_all(kAnswersFd, "."), ::read(kTurnsFd, &turn, sizeof turn) == sizeof turn;) {
    if (turn.leads_in) iterate_untimed(turn.figure, 1, kLeadInMs);
    iterate(turn.figure, record);
    observer.collect(Phase::kSampling);
  }
  work.report.done = true;
  work.publish();  // Before the lane is freed: a driver that fails in its clean-up has still been measured.
}

}  // namespace tapibench::measure
