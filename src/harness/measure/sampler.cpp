#include "harness/measure/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stats/stats.hpp"

namespace tapibench::measure {
namespace {

constexpr int kBlockSamples = 12;
constexpr int kLeastRounds = 3;
constexpr int kMostRounds = 8;
constexpr int kDeepestBatch = 16;
constexpr int kStageBlocks = 4;
constexpr double kSlowStagesMs = 2000;
/// Long enough to wake the lane's threads.
constexpr double kLeadInMs = 2;
/// After another lane has run, a large last-level cache needs several passes to hold this lane's buffers
/// again: a cache of 300 MB needed 11 passes over 60 MB.
constexpr int kRefillPasses = 12;
/// Times have stopped falling when a window's median is within this of the one before.
constexpr double kWarmRatio = 0.95;
/// Processes differ by several percent, so a median need not be known better than this within one.
constexpr double kPreciseEnough = 0.01;

LaneRecord scratch_for(const Runner& runner) {
  LaneRecord scratch;
  scratch.stages.resize(runner.timer.stage_count());
  return scratch;
}

/// Whether the order statistics that bracket the median with 95% confidence are close to it.
bool precise(const std::vector<double>& samples) {
  const double half_width = 0.98 / std::sqrt(static_cast<double>(samples.size()));
  if (half_width >= 0.5) return false;
  const double width =
      stats::quantile(samples, 0.5 + half_width) - stats::quantile(samples, 0.5 - half_width);
  return width / 2 <= kPreciseEnough * stats::median(samples);
}

}  // namespace

int batch_depth(const Runner& runner, const std::vector<Runner>& all) {
  const auto temporaries = runner.timer.temporary_bytes();
  if (!temporaries) return 1;
  double spare = 0;
  for (const Runner& other : all) {
    const lanes::Footprint memory = other.timer.lane().footprint();
    spare += static_cast<double>(memory.needed_bytes) - static_cast<double>(memory.kept_bytes);
  }
  const auto each = static_cast<double>(*temporaries + runner.timer.lane().footprint().per_batch_bytes);
  const double by_memory = 1 + spare / std::max(each, 1.0);
  // A batch of one is only the resident time again.
  const double by_time = std::max(2.0, kSlowIterationMs / 2 / std::max(runner.iteration_ms, 1e-6));
  return static_cast<int>(std::clamp(std::min(by_memory, by_time), 1.0, double{kDeepestBatch}));
}

void Sampler::warm_up(Runner& runner) {
  runner.iteration_ms = runner.record.first_call_ms.value_or(0);
  hooks_.guard(runner, Phase::kWarmingUp, [&] {
    LaneRecord scratch = scratch_for(runner);
    for (int i = 0; i < schedule_.warmup.value_or(0); ++i) runner.timer.end_to_end(scratch);
    if (!scratch.end_to_end_ms.empty()) runner.iteration_ms = scratch.end_to_end_ms.back();
    if (schedule_.warmup) return;

    const double start = clock_.now_ms();
    for (int window = 1;; ++window) {
      scratch.end_to_end_ms.clear();
      const double window_start = clock_.now_ms();
      do {
        runner.timer.end_to_end(scratch);
      } while (clock_.now_ms() - window_start < schedule_.block_ms);
      const double previous = std::exchange(runner.iteration_ms, stats::median(scratch.end_to_end_ms));
      runner.record.warmed_up = runner.iteration_ms >= kWarmRatio * previous;
      const bool spent = clock_.now_ms() - start >= schedule_.warmup_ms;
      // The first window can only be compared with the first call, so a second is taken if time allows.
      if (*runner.record.warmed_up ? window > 1 || spent : window > 1 && spent) return;
    }
  });
}

void Sampler::lead_in(const Runner& runner, const Pass& pass, double refill_ms) {
  LaneRecord scratch = scratch_for(runner);
  const double start = clock_.now_ms();
  for (int passes = 1;; ++passes) {
    pass(scratch);
    const double spent = clock_.now_ms() - start;
    if (spent >= kLeadInMs && (passes >= kRefillPasses || spent >= refill_ms)) return;
  }
}

void Sampler::block(Runner& runner, const Pass& pass, int count, double block_ms) {
  LaneRecord scratch = scratch_for(runner);
  const double start = clock_.now_ms();
  for (int i = 0; i < count; ++i) {
    // Short samples are spread over the block, or one burst of other load would cover them all.
    while (!schedule_.iterations && clock_.now_ms() - start < block_ms * i / count) pass(scratch);
    pass(runner.record);
    if (!schedule_.iterations && clock_.now_ms() - start >= block_ms) break;
  }
}

void Sampler::pace(Runner& runner, int count) {
  constexpr double kSettleMs = 100;  // For clocks to drop to what the idle time between frames leaves them.
  constexpr double kBlockMs = 500;
  const Pass pass = [&](LaneRecord& into) { runner.timer.end_to_end(into, schedule_.period_ms); };
  LaneRecord scratch;
  for (const double start = clock_.now_ms(); clock_.now_ms() - start < kSettleMs;) pass(scratch);
  block(runner, pass, count, kBlockMs);
}

void Sampler::take_turn(Runner& runner, const std::vector<Runner>& all, int count, double block_ms) {
  // The last lane's idle threads spin for a while. They would take a core from this one, and count as its CPU
  // use.
  const double arrived = clock_.now_ms();
  runner.record.quiet = clock_.await_quiet();
  longest_wait_ms_ = std::max(longest_wait_ms_, clock_.now_ms() - arrived);
  hooks_.calibrate();
  const Pass resident = [&](LaneRecord& into) { runner.timer.resident(into); };
  if (!runner.slow()) lead_in(runner, resident, schedule_.warmup_ms);
  // If waiting for quiet takes long, the budget allows only one round. The turn then repeats its blocks, so
  // that its samples do not all come from one moment.
  const double end = clock_.now_ms() + std::min(longest_wait_ms_, schedule_.sampling_ms / 2);
  time_figures(runner, all, count, block_ms, 2 * schedule_.block_ms);
  while (!schedule_.iterations && clock_.now_ms() < end) time_figures(runner, all, count, block_ms, 0);
}

void Sampler::time_figures(Runner& runner, const std::vector<Runner>& all, int count, double block_ms,
                           double refill_ms) {
  Timer& timer = runner.timer;
  LaneRecord& record = runner.record;
  const bool slow = runner.slow();
  bool first = true;
  // Gives the time at which the samples began.
  const auto measure = [&](const Pass& pass, double its_refill_ms = 0) {
    if (slow && !first) hooks_.calibrate();  // A turn is long, and the machine changes within it.
    if (!slow || (first && !schedule_.brief)) lead_in(runner, pass, its_refill_ms);
    first = false;
    const double start = clock_.now_ms();
    block(runner, pass, count, block_ms);
    if (slow) hooks_.publish();
    return start;
  };

  const Pass stages = [&](LaneRecord& into) { timer.stages(into); };
  measure([&](LaneRecord& into) { timer.resident(into); });
  // The first pass may fault in memory that the resident loop gave back, and bill that to one stage.
  if (slow && schedule_.slow_stage_blocks > 1) lead_in(runner, stages, 0);
  // The stages say where a change is, so they get more time than the other figures.
  const size_t enough = record.stages.back().time_ms.size() + count;
  const double end = clock_.now_ms() + (slow ? kSlowStagesMs : kStageBlocks * schedule_.block_ms);
  const auto lacks_samples = [&](int blocks) {
    if (slow && blocks >= schedule_.slow_stage_blocks) return false;
    return record.stages.back().time_ms.size() < enough && clock_.now_ms() < end;
  };
  for (int blocks = 0; blocks == 0 || lacks_samples(blocks); ++blocks) measure(stages);
  if (!schedule_.brief) {
    if (!record.depth) record.depth = batch_depth(runner, all);
    measure([&](LaneRecord& into) { timer.pipelined(*record.depth, into); }, refill_ms);
    timer.lane().end_batch();
  }

  if (schedule_.period_ms > 0) {
    pace(runner, count);
  } else {
    const double start = measure([&](LaneRecord& into) { timer.end_to_end(into); }, refill_ms);
    // The kernel adds other threads' CPU time at its ticks, so that needs a longer look than a few short
    // samples.
    const size_t kept = record.end_to_end_ms.size();
    while (!schedule_.iterations && clock_.now_ms() - start < block_ms) timer.end_to_end(record);
    record.end_to_end_ms.resize(kept);
  }

  if (!schedule_.brief && (timer.lane().footprint().copies_in || timer.lane().footprint().copies_out))
    measure([&](LaneRecord& into) { timer.transfers(into); });
}

void Sampler::sample_pinned(Runner& runner) {
  // The first frames of a stream fill it, and the last drain it, so it must be long to show its rate.
  constexpr double kShortestStream = 8;
  constexpr double kLongestStream = 64;
  const std::unique_ptr<lanes::PinnedCalls> calls = runner.timer.lane().open_pinned_calls();
  if (!calls) return;
  const auto frames = static_cast<int>(
      std::clamp(kSlowIterationMs / std::max(runner.iteration_ms, 1e-6), kShortestStream, kLongestStream));
  const Pass alone = [&](LaneRecord& into) { runner.timer.end_to_end_pinned(*calls, into); };
  const Pass streamed = [&](LaneRecord& into) { runner.timer.streamed(*calls, frames, into); };
  for (const Pass& pass : {alone, streamed}) {
    lead_in(runner, pass, 0);
    block(runner, pass, std::min(schedule_.iterations.value_or(kBlockSamples), kBlockSamples),
          2 * schedule_.block_ms);
  }
}

void Sampler::sample(std::vector<Runner>& runners) {
  const double start = clock_.now_ms();
  // Beside a slow lane there are few rounds, so a quick lane takes more samples in each.
  double block_ms = schedule_.block_ms;
  for (const Runner& runner : runners) {
    if (runner.alive()) block_ms = std::max(block_ms, std::min(runner.iteration_ms / 4, kSlowIterationMs));
  }
  int left = schedule_.iterations.value_or(kBlockSamples * kMostRounds);
  const int per_round = std::max(kBlockSamples, left / (4 * kMostRounds));
  for (int round = 1; left > 0; ++round, left -= per_round) {
    bool all_precise = true;
    for (Runner& runner : runners) {
      hooks_.guard(runner, Phase::kSampling, [&] {
        take_turn(runner, runners, std::min(left, per_round), block_ms);
        all_precise =
            all_precise && precise(runner.record.resident_ms) && precise(runner.record.end_to_end_ms);
      });
    }
    hooks_.publish();
    const double after_another_ms = (clock_.now_ms() - start) / round * (round + 1);
    if (!schedule_.iterations &&
        (after_another_ms > schedule_.sampling_ms || (all_precise && round >= kLeastRounds)))
      return;
  }
}

}  // namespace tapibench::measure
