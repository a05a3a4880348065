#include "harness/driver/plan.hpp"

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

/// Of 8 processes.
int processes_observed(double resident_ms) {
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
    observed += gathered.wants_observation() ? 1 : 0;
    gathered.add(std::move(report));
  }
  return observed;
}

TEST(Observing, ThreeProcessesDoItUnlessIterationsAreLong) {
  EXPECT_EQ(processes_observed(10), 3);
  EXPECT_EQ(processes_observed(100), 1);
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
