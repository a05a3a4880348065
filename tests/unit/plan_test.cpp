#include "driver/plan.hpp"

#include <gtest/gtest.h>

#include "parse_all.hpp"

namespace tapibench::driver {
namespace {

struct Planning : testing::Test {
  /// Processes that differ too much for a run to stop early.
  void add(int processes, double iteration_ms) {
    for (int i = 0; i < processes; ++i) {
      protocol::Report report;
      protocol::LaneRecord& record = report.lanes.emplace_back();
      record.lane = "mat";
      record.resident_ms = record.end_to_end_ms = {iteration_ms * (i % 2 == 0 ? 0.9 : 1.1)};
      gathered.add(std::move(report));
    }
  }

  spec::Case pipeline;
  Gatherer gathered{pipeline, {"mat"}};
  Plan plan = Plan::of({});
};

TEST_F(Planning, QuickIterationsEndAtTheUsualBudget) {
  add(6, 40);
  EXPECT_FALSE(plan.next_schedule(gathered).brief);
  EXPECT_FALSE(plan.is_met(gathered, 12));
  EXPECT_TRUE(plan.is_met(gathered, 14));
}

TEST_F(Planning, IterationsThatLeaveOneSampleGetMoreAndBrieferProcesses) {
  add(2, 60);
  EXPECT_FALSE(plan.next_schedule(gathered).brief);
  add(4, 60);
  EXPECT_TRUE(plan.next_schedule(gathered).brief);
  EXPECT_FALSE(plan.is_met(gathered, 44));
  EXPECT_TRUE(plan.is_met(gathered, 46));
}

/// Of 8 processes whose one stage takes `stage_ms`.
int processes_observed(double resident_ms, double stage_ms, double transfer_ms) {
  const spec::Case pipeline =
      parse_all("inputs: {a: {fill: 1, size: 8, type: 8UC1}}\nstages: [{op: blur, ksize: 3}]").front();
  Gatherer gathered(pipeline, {"umat"});
  int observed = 0;
  for (int process = 0; process < 8; ++process) {
    protocol::Report report;
    report.done = true;
    protocol::LaneRecord& record = report.lanes.emplace_back();
    record.lane = "umat";
    record.resident_ms = {resident_ms};
    protocol::StageRecord& stage = record.stages.emplace_back();
    stage.time_ms = {stage_ms};
    if (gathered.wants_observation()) {
      ++observed;
      stage.observation.emplace().transfer_ms = transfer_ms;
    }
    gathered.add(std::move(report));
  }
  return observed;
}

TEST(Observing, EveryProcessDoesItOnlyWhereTransfersWeighAndIterationsAreShort) {
  EXPECT_EQ(processes_observed(10, 8, 3), 8);
  EXPECT_EQ(processes_observed(10, 8, 1), 3);
  EXPECT_EQ(processes_observed(10, 0.8, 0.7), 3);
  EXPECT_EQ(processes_observed(100, 80, 70), 1);
}

TEST_F(Planning, OnlyASlowCaseWithAdaptiveCountsHasTimeForRetakes) {
  add(6, 40);
  EXPECT_FALSE(plan.allows_retake(gathered, 14));
  add(12, 100);
  EXPECT_TRUE(plan.allows_retake(gathered, 89));
  EXPECT_FALSE(plan.allows_retake(gathered, 91));
  result::Settings settings;
  settings.quick = true;
  EXPECT_FALSE(Plan::of(settings).allows_retake(gathered, 3));
  settings = {};
  settings.processes = 6;
  EXPECT_FALSE(Plan::of(settings).allows_retake(gathered, 46));
}

TEST(Plan, OnlyAQuickRunSamplesSlowStagesOnce) {
  result::Settings settings;
  settings.processes = 3;
  EXPECT_GT(Plan::of(settings).schedule.slow_stage_blocks, 1);
  settings.quick = true;
  EXPECT_EQ(Plan::of(settings).schedule.slow_stage_blocks, 1);
}

}  // namespace
}  // namespace tapibench::driver
