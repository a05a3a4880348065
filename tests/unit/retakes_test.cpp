#include "driver/retakes.hpp"

#include <gtest/gtest.h>

#include "driver/gather.hpp"
#include "parse_all.hpp"

namespace tapibench::driver {
namespace {

struct Retaking : testing::Test {
  std::optional<size_t> add(double stolen_percent, std::optional<size_t> repeated = {}, bool clean = true) {
    return retakes.add({{}, lanes, false, {200 - 2 * stolen_percent, 2 * stolen_percent}, clean}, repeated);
  }

  Names lanes = {"mat", "umat"};
  Retakes retakes;
  device::Throttling throttling;
};

TEST_F(Retaking, ACalmRunHasNoneAndKeepsItsOwnStolenShare) {
  add(9);
  retakes.add({{}, lanes, false, {30, 60}, true}, {});  // Too short to tell.
  EXPECT_EQ(retakes.worst(lanes), std::nullopt);
  throttling.stolen_share = 0.07;
  retakes.describe(throttling);
  EXPECT_EQ(throttling.stolen_share, 0.07);
  EXPECT_EQ(throttling.dropped_processes, 0);
}

TEST_F(Retaking, TheWorstGoesFirstAndOfTwoTheOneThatLostLessStays) {
  for (const double stolen : {20, 2, 30}) EXPECT_EQ(add(stolen), std::nullopt);
  EXPECT_EQ(retakes.worst(lanes), 2);
  EXPECT_EQ(add(40, 2), 3);
  EXPECT_EQ(retakes.worst(lanes), 2);
  EXPECT_EQ(add(4, 2), 2);
  EXPECT_EQ(retakes.worst(lanes), 0);
  EXPECT_EQ(add(6, 0), 0);
  EXPECT_EQ(retakes.worst(lanes), std::nullopt);
  retakes.describe(throttling);
  EXPECT_EQ(throttling.dropped_processes, 3);
  EXPECT_DOUBLE_EQ(*throttling.stolen_share, 0.04);
}

TEST_F(Retaking, AProcessWithAFailureIsNeitherDroppedNorStandsIn) {
  add(50, {}, false);
  EXPECT_EQ(retakes.worst(lanes), std::nullopt);
  add(30);
  EXPECT_EQ(add(0, 1, false), std::nullopt);
  EXPECT_EQ(retakes.worst(lanes), 1);
}

TEST_F(Retaking, ARetakeWhoseLossIsUnknownDoesNotStandIn) {
  add(12);
  EXPECT_EQ(retakes.add({{}, lanes, false, {75, 24}, true}, 0), 1);
}

TEST_F(Retaking, ARetakeSamplesAndObservesAsTheFirstTakeDid) {
  retakes.add({{}, lanes, true, {100, 50}, true}, {});
  protocol::Job job;
  job.schedule.brief = true;
  retakes.repeat(0, job);
  EXPECT_FALSE(job.schedule.brief);
  EXPECT_TRUE(job.observe);
}

TEST_F(Retaking, TheTimesOfALaneThatHasEndedCannotBeTakenAgain) {
  add(30);
  EXPECT_EQ(retakes.worst({"mat"}), std::nullopt);
}

protocol::Report report_of(double ms, result::Match match, result::RanOn place) {
  protocol::Report report;
  report.compute_ms = report.compute_cpu_ms = report.memory_ms = {ms};
  protocol::LaneRecord& lane = report.lanes.emplace_back();
  lane.lane = "umat";
  lane.resident_ms = lane.end_to_end_ms = lane.pipelined_ms = lane.upload_ms = lane.download_ms = {ms};
  lane.depth = lane.cpu_iterations = 1;
  lane.cpu_ms = lane.cpu_wall_ms = ms;
  protocol::StageRecord& stage = lane.stages.emplace_back();
  stage.time_ms = stage.enqueue_ms = stage.without_transfers_ms = {ms};
  stage.observation.emplace().device_ms = ms;
  stage.observation->ran_on = place;
  report.floor = result::Floor{ms};
  stage.check = result::Check{match};
  return report;
}

TEST(DroppedProcess, LeavesNoTimeButItsMismatchAndItsFallback) {
  const spec::Case pipeline =
      parse_all("name: p\ninputs: {a: {fill: 1, size: 8, type: 8UC1}}\nstages: [{op: blur, ksize: 3}]")
          .front();
  Gatherer gathered(pipeline, {"umat"});
  gathered.add(report_of(0.5, result::Match::kMismatch, result::RanOn::kCpu));
  gathered.add(report_of(1, result::Match::kMatch, result::RanOn::kDevice));
  gathered.drop_times(0);
  result::Case measured;
  gathered.fill(measured);
  const result::Lane& lane = measured.lanes.at("umat");
  const result::Calibration& loads = measured.calibration;
  for (const auto& timing :
       {lane.resident, lane.end_to_end, lane.pipelined, lane.upload, lane.download, lane.stages[0].time,
        lane.stages[0].without_transfers, loads.compute, loads.compute_cpu, loads.memory})
    EXPECT_EQ(timing->process_medians(), std::vector<double>{1});
  EXPECT_EQ(lane.stages[0].enqueue_ms, 1);
  EXPECT_EQ(lane.cpu_ms, 1);
  EXPECT_EQ(lane.stages[0].device_ms, 1);
  EXPECT_EQ(measured.floor->launch_ms, 1);
  EXPECT_TRUE(lane.mismatched());
  EXPECT_TRUE(lane.fell_back());
  EXPECT_EQ(gathered.processes(), 1);
}

}  // namespace
}  // namespace tapibench::driver
