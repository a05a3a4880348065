#pragma once

#include <functional>
#include <vector>

#include "harness/measure/timer.hpp"

namespace tapibench::measure {

/// A lane while a process measures it.
struct Runner {
  Timer timer;
  LaneRecord& record;
  int index = 0;            ///< Among the job's lanes.
  double iteration_ms = 0;  ///< The latest estimate of one iteration's time.
  lanes::Inspector* buffers = nullptr;

  bool alive() const { return record.status == result::Status::kOk; }
  bool slow() const { return iteration_ms > kSlowIterationMs; }
};

/// Decides how often each lane runs, and in what order.
class Sampler {
 public:
  /// Runs some work on a lane that is alive, and ends the lane if the work throws.
  using Guard = std::function<void(Runner&, Phase, const std::function<void()>&)>;

  struct Hooks {
    Guard guard;
    std::function<void()> publish;
    std::function<void()> calibrate;  ///< Called before each turn, and within a long one.
  };

  Sampler(const Schedule& schedule, Clock& clock, Hooks hooks)
      : schedule_(schedule), clock_(clock), hooks_(std::move(hooks)) {}

  /// Until the times stop falling, or the budget is spent.
  void warm_up(Runner& runner);
  /// Lanes take turns, until their medians are precise or the budget is spent.
  void sample(std::vector<Runner>& runners);
  /// One block of each figure from pinned memory, if the lane has those.
  void sample_pinned(Runner& runner);

 private:
  using Pass = std::function<void(LaneRecord&)>;

  void take_turn(Runner& runner, const std::vector<Runner>& all, int count, double block_ms);
  /// One block of each figure. `refill_ms` is for those with buffers of their own: a batch's, and the host's.
  void time_figures(Runner& runner, const std::vector<Runner>& all, int count, double block_ms,
                    double refill_ms);
  void pace(Runner& runner, int count);
  /// Untimed passes: enough to refill the caches, if that takes no more than `refill_ms`.
  void lead_in(const Runner& runner, const Pass& pass, double refill_ms);
  void block(Runner& runner, const Pass& pass, int count, double block_ms);

  const Schedule& schedule_;
  Clock& clock_;
  Hooks hooks_;
  double longest_wait_ms_ = 0;  ///< For another lane's threads to stop.
};

/// The deepest batch that keeps a worker within twice its buffers, plus one iteration's temporaries.
int batch_depth(const Runner& runner, const std::vector<Runner>& all);

}  // namespace tapibench::measure
