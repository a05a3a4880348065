#include "harness/measure/sampler.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <utility>

#include "core/stats/stats.hpp"

namespace tapibench::measure {
namespace {

struct FakeClock : Clock {
  double wall = 0;
  double cpu = 0;
  double now_ms() override { return wall; }
  std::optional<double> cpu_ms() override { return cpu; }
  std::optional<bool> await_quiet() override {
    ++pauses;
    wall += pause_ms;
    return true;
  }
  void sleep_ms(double ms) override { wall += ms; }
  int pauses = 0;
  double pause_ms = 0;
};

/// A device whose calls return at once, and whose work is only done by the time of a finish.
struct FakeLane : lanes::Lane {
  explicit FakeLane(FakeClock& fake) : clock(fake) {}

  FakeClock& clock;
  std::function<double(int)> stage_ms = [](int) { return 1.0; };
  std::function<double()> upload_ms = [] { return 0.25; };
  std::function<void()> on_stage = [] {};
  std::vector<lanes::Unit> own_units{{0, 0}, {1, 1}};
  uint64_t temporaries = 0;
  uint64_t allocated = 0;
  double queued = 0;
  int calls = 0;

  void prepare(Start /*start*/) override { queued += 0.5; }
  void prepare_batch(int depth) override { queued += 0.5 * depth; }
  void upload() override { queued += upload_ms(); }
  void download() override { queued += 0.125; }
  void run(size_t /*unit*/) override {
    on_stage();
    clock.wall += 0.01;
    clock.cpu += 0.01;
    queued += stage_ms(calls++) - 0.01;
    allocated += temporaries;
  }
  void finish() override { clock.wall += std::exchange(queued, 0); }
  const std::vector<lanes::Unit>& units() const override { return own_units; }
  lanes::Footprint footprint() const override { return {1000, 0, 0, 0, allocated, true, true}; }
  void reset() override {}
  void end_setup() override {}
  void select(int /*iteration*/) override {}
};

struct Sampling : testing::Test {
  FakeClock clock;
  Progress progress;
  FakeLane lane{clock};
  FakeLane other{clock};
  std::array<LaneRecord, 2> records;
  LaneRecord& record = records[0];
  Schedule schedule{{}, {}, 80, 350, 8};

  void run(size_t lanes = 1) {
    std::vector<Runner> runners;
    for (size_t i = 0; i < lanes; ++i) {
      records.at(i).stages.resize(2);
      runners.push_back({Timer(i == 0 ? lane : other, 0, clock, progress), records.at(i)});
      runners.back().timer.first_call(records.at(i));
    }
    Sampler sampler(schedule, clock, {[](Runner&, Phase, const auto& work) { work(); }, [] {}, [] {}});
    for (Runner& runner : runners) sampler.warm_up(runner);
    sampler.sample(runners);
  }
};

TEST_F(Sampling, EachFigureHoldsItsOwnWorkAndNoOther) {
  run();
  EXPECT_NEAR(stats::median(record.stages[1].time_ms), 1, 1e-6);
  EXPECT_NEAR(stats::median(record.stages[1].enqueue_ms), 0.01, 1e-6);
  EXPECT_NEAR(stats::median(record.resident_ms), 2, 1e-6);
  EXPECT_NEAR(stats::median(record.pipelined_ms), 2, 1e-6);
  EXPECT_NEAR(stats::median(record.end_to_end_ms), 2.375, 1e-6);
  EXPECT_NEAR(stats::median(record.upload_ms), 0.25, 1e-6);
  EXPECT_NEAR(stats::median(record.download_ms), 0.125, 1e-6);
  EXPECT_NEAR(record.cpu_ms / record.cpu_wall_ms, 0.02 / 2.375, 1e-6);
}

TEST_F(Sampling, ASlowStartStaysOutOfTheSamples) {
  lane.stage_ms = [](int call) { return call < 2 ? 500 : call < 12 ? 13.0 - call : 1; };
  schedule.warmup_ms = 300;
  run();
  EXPECT_NEAR(*record.first_call_ms, 1000.375, 1e-6);
  EXPECT_EQ(record.warmed_up, true);
  EXPECT_NEAR(stats::quantile(record.resident_ms, 1), 2, 1e-6);
}

TEST_F(Sampling, ACacheThatTakesManyPassesToRefillAfterAPauseStaysOutOfTheSamples) {
  clock.pause_ms = 150;
  int pauses = 0;
  int calls = 0;
  lane.stage_ms = [&](int) {
    if (std::exchange(pauses, clock.pauses) != clock.pauses) calls = 0;
    const int passes = calls++ / 2;
    return 1 + 0.08 * std::max(0, 11 - passes);
  };
  run(2);
  EXPECT_NEAR(stats::quantile(record.resident_ms, 1), 2, 1e-6);
}

TEST_F(Sampling, HostBuffersThatTheOtherFiguresLeftColdStayOutOfTheEndToEndSamples) {
  int last_call = 0;
  int passes = 0;
  lane.upload_ms = [&] {
    if (std::exchange(last_call, lane.calls) + 2 != lane.calls) passes = 0;
    return ++passes <= 3 ? 1 : 0.25;
  };
  run();
  EXPECT_NEAR(stats::quantile(record.end_to_end_ms, 1), 2.375, 1e-6);
}

TEST_F(Sampling, RefillingTheCachesOfALongIterationIsBoundedByTime) {
  lane.stage_ms = [](int) { return 20; };
  schedule.warmup = 0;
  schedule.iterations = 1;
  run();
  // The first call, 80 ms at the turn's start, and a lead-in and a sample of each of five figures. A batch
  // is two iterations.
  EXPECT_EQ(lane.calls / 2, 1 + 2 + 2 * 6);
}

TEST_F(Sampling, TimesThatKeepFallingAreNotCalledWarm) {
  lane.stage_ms = [](int call) { return 0.05 + 30 * std::pow(0.9, call); };
  run();
  EXPECT_EQ(record.warmed_up, false);
}

TEST_F(Sampling, FixedCountsAreExact) {
  schedule.warmup = 3;
  schedule.iterations = 29;
  run();
  for (const auto* samples :
       {&record.resident_ms, &record.end_to_end_ms, &record.pipelined_ms, &record.stages[0].time_ms}) {
    EXPECT_EQ(samples->size(), 29U);
  }
}

TEST_F(Sampling, ASlowDeviceGetsFewIterations) {
  lane.stage_ms = [](int) { return 1000; };
  run();
  EXPECT_EQ(record.resident_ms.size(), 1U);
  EXPECT_EQ(record.depth, 2);
  EXPECT_LE(lane.calls / 2, 7 + *record.depth);
}

TEST_F(Sampling, ABurstOfOtherLoadDoesNotDecideTheMedianOfASingleRound) {
  clock.pause_ms = 150;
  double burst_end = 0;
  lane.stage_ms = [&](int) {
    if (clock.pauses == 1 && burst_end == 0) burst_end = clock.wall + 40;
    return clock.wall < burst_end ? 0.1 : 0.05;
  };
  run(2);
  EXPECT_EQ(clock.pauses, 2);
  EXPECT_NEAR(record.resident_ms.front(), 0.2, 1e-6);
  EXPECT_NEAR(stats::median(record.resident_ms), 0.1, 1e-6);
}

TEST_F(Sampling, StagesOfAFewMillisecondsGetMoreSamplesThanOneBlockHolds) {
  schedule.sampling_ms = 0;
  run();
  EXPECT_EQ(record.resident_ms.size(), 4U);
  EXPECT_EQ(record.stages[0].time_ms.size(), 12U);
}

TEST_F(Sampling, ABriefProcessSpendsItsTimeOnTheStages) {
  lane.stage_ms = [](int) { return 100; };
  schedule.slow_stage_blocks = 5;
  schedule.brief = true;
  run();
  EXPECT_EQ(record.stages[0].time_ms.size(), 5U);
  EXPECT_EQ(record.resident_ms.size(), 1U);
  EXPECT_EQ(record.end_to_end_ms.size(), 1U);
  EXPECT_TRUE(record.pipelined_ms.empty());
}

TEST_F(Sampling, ASlowStageIsNotBilledForWhatTheResidentLoopLeft) {
  bool trimmed = true;
  lane.stage_ms = [&](int) {
    return !record.resident_ms.empty() && std::exchange(trimmed, false) ? 110 : 100;
  };
  schedule.slow_stage_blocks = 5;
  run();
  EXPECT_FALSE(trimmed);
  EXPECT_EQ(record.stages[0].time_ms, std::vector<double>(5, 100));
}

TEST_F(Sampling, StagesOfSecondsAreSampledOnce) {
  lane.stage_ms = [](int) { return 1500; };
  schedule.slow_stage_blocks = 5;
  run();
  EXPECT_EQ(record.stages[0].time_ms.size(), 1U);
}

TEST_F(Sampling, AFixedCountHoldsForSlowStages) {
  lane.stage_ms = [](int) { return 100; };
  schedule.slow_stage_blocks = 5;
  schedule.iterations = 2;
  run();
  EXPECT_EQ(record.stages[0].time_ms.size(), 2U);
}

TEST_F(Sampling, LanesTakeTurns) {
  std::string turns;
  lane.on_stage = [&] { turns += turns.empty() || turns.back() != 'a' ? "a" : ""; };
  other.on_stage = [&] { turns += turns.back() != 'b' ? "b" : ""; };
  schedule.iterations = 36;
  run(2);
  EXPECT_EQ(turns, "ababababab");  // First calls, warm-ups and three rounds.
  EXPECT_EQ(clock.pauses, 6);
}

TEST_F(Sampling, PacedFramesStartOnThePeriodAndTheirWaitIsNotTimed) {
  schedule.period_ms = 40;
  Timer timer(lane, 0, clock, progress);
  for (int frame = 0; frame < 3; ++frame) timer.end_to_end(record, 40);
  EXPECT_NEAR(clock.wall, 120 + 2.375, 1e-6);
  run();
  EXPECT_NEAR(stats::quantile(record.end_to_end_ms, 1), 2.375, 1e-6);
  EXPECT_NEAR(record.cpu_ms / record.cpu_wall_ms, 0.02 / 40, 1e-9);
}

TEST_F(Sampling, MemoryBoundsTheBatch) {
  lane.temporaries = 200;
  run();
  EXPECT_EQ(record.depth, 3);  // Two more iterations, of 400 bytes each, fit in a second 1000.
}

}  // namespace
}  // namespace tapibench::measure
