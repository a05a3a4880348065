// Each finding on a case that has it, and on a near one that does not.
#include "harness/analysis/findings.hpp"

#include <gtest/gtest.h>

#include "harness/analysis/gate.hpp"
#include "results.hpp"

namespace tapibench::analysis {
namespace {

using Call = result::Failure::Call;

struct Findings : testing::Test {
  result::Result run = healthy_run();
  result::Case& measured = run.cases[0];
  result::Lane& umat = measured.lanes["umat"];
  result::Stage& stage = umat.stages[0];

  std::string codes() const {
    Names found;
    for (const result::Finding& finding : find(run, measured)) found.push_back(finding.code);
    return join(found, " ");
  }
  result::Finding first() const { return find(run, measured).at(0); }
};

TEST_F(Findings, Fallback) {
  stage.ran_on = result::RanOn::kCpu;
  EXPECT_EQ(codes(), "cpu-fallback");
  stage.placed_on_cpu = true;
  EXPECT_EQ(codes(), "");
}

TEST_F(Findings, PoorScalingSaysWhereStreamsWait) {
  umat.streams = result::Streams{4, 300, *umat.resident, 100, 300, 0.1, {{"upload", 5, 6}, {"blur", 1, 9}}};
  EXPECT_EQ(codes(), "");
  umat.streams->frames_per_s = 110;
  EXPECT_EQ(codes(), "poor-scaling");
  EXPECT_EQ(first().stage, "blur");
  EXPECT_NE(first().message.find("cloneWithNewQueue"), std::string::npos);
  umat.streams->own_queues_frames_per_s = 112;
  EXPECT_EQ(first().message.find("cloneWithNewQueue"), std::string::npos);
}

TEST_F(Findings, FailedCalls) {
  EXPECT_EQ(codes(), "");
  umat.failures = {{"blur", Call::kBuild, "CL_BUILD_PROGRAM_FAILURE", "box"}};
  EXPECT_EQ(codes(), "kernel-build-failed");
  umat.failures = {{"blur", Call::kLaunch, "CL_INVALID_WORK_GROUP_SIZE", "box", 1, false, {}, {16, 16}}};
  EXPECT_EQ(codes(), "kernel-launch-failed");
  EXPECT_NE(first().message.find("16x16; the device's limit is 128"), std::string::npos);
  umat.failures = {{"blur", Call::kLaunch, "CL_MEM_OBJECT_ALLOCATION_FAILURE", "box"}};
  EXPECT_EQ(codes(), "allocation-failed");
}

TEST_F(Findings, PartialSumsAreNoHiddenTransfer) {
  stage.bytes_to_host = 528;
  EXPECT_EQ(codes(), "");
  stage.image_bytes_to_host = stage.bytes_to_host = 1e6;
  EXPECT_EQ(codes(), "hidden-transfer");
}

TEST_F(Findings, OnlyAllocationsThatCostAreChurn) {
  stage.allocations = 2;
  stage.allocation_ms = 7;  // But kernels run for 9 of its 10 ms.
  EXPECT_EQ(codes(), "");
  stage.device_ms = 2;
  EXPECT_EQ(codes(), "allocation-churn");
  EXPECT_EQ(first().cost_ms, 7);
}

TEST_F(Findings, LaunchBound) {
  stage.device_ms = 6;
  EXPECT_EQ(codes(), "");
  stage.device_ms = 2;
  EXPECT_EQ(codes(), "launch-bound");
  stage.device_ms.reset();
  EXPECT_EQ(codes(), "");
}

TEST_F(Findings, TransferBound) {
  umat.end_to_end = timing(19);
  EXPECT_EQ(codes(), "");
  umat.end_to_end = timing(21);
  EXPECT_EQ(codes(), "transfer-bound");
}

TEST_F(Findings, CompileCostAndItsPayback) {
  umat.first_call_ms = 1002;
  EXPECT_EQ(codes(), "");
  (*umat.builds)[0].cache_hit = false;
  EXPECT_EQ(codes(), "compile-cost");
  EXPECT_EQ(first().evidence.at("payback_frames"), Plain(50.0));  // 990 ms at 20 ms a frame.
}

TEST_F(Findings, InPlaceIsAHazardOnlyWhereAKernelReadsNeighboursThatItWrites) {
  stage.in_place = true;
  EXPECT_EQ(codes(), "");
  stage.aliased_kernel = "box";
  EXPECT_EQ(codes(), "in-place-hazard");
  stage.op = "multiply";
  EXPECT_EQ(codes(), "");
}

TEST_F(Findings, ConditionsOfTheRun) {
  run.opencv.build_type = "RelWithDebInfo";
  run.device->type = device::Type::kAccelerator;
  EXPECT_EQ(codes(), "");
  run.opencv.build_type = "Debug";
  run.device->type = device::Type::kCpu;
  EXPECT_EQ(codes(), "not-a-gpu debug-build");
}

TEST_F(Findings, NoiseIsNamedOnlyWhereItLeavesTheAnswerOpen) {
  umat.settled = umat.warmed_up = measured.lanes["mat"].quiet = false;
  run.host.cores = 4;
  umat.speedup.resident = {3, 1.5, 6};
  EXPECT_EQ(codes(), "");
  umat.speedup.resident = {1, 0.95, 1.05};
  EXPECT_EQ(codes(), "");
  umat.speedup.resident = {1.5, 0.9, 2.5};
  EXPECT_NE(first().message.find("whether UMat or Mat is faster resident"), std::string::npos);
  umat.speedup.resident = {0.8, 0.7, 0.9};
  EXPECT_NE(first().message.find("still falling"), std::string::npos);
  umat.speedup.resident = {1.2, 1.1, 1.3};
  EXPECT_NE(first().message.find("never stopped spinning"), std::string::npos);
}

TEST_F(Findings, ThrottlingIsASteadyRiseOrTheKernelsWord) {
  umat.resident = result::Timing::of({{9}, {12}, {10}, {9.5}, {12.5}});
  measured.throttling = {100, 0, {}, {}};
  EXPECT_EQ(codes(), "");
  measured.throttling.quota_stall_ms = 900;
  EXPECT_EQ(codes(), "throttled");
  measured.throttling = {0, 0, {"devfreq-gpu"}, {}};
  EXPECT_EQ(codes(), "throttled");
  measured.throttling = {};
  umat.resident = result::Timing::of({{9}, {9.5}, {10}, {12}, {12.5}});
  EXPECT_EQ(codes(), "throttled");
}

TEST_F(Findings, StolenTimeIsNamedAndIsNotBlamedOnOtherPrograms) {
  const auto advice = [&] { return find(run, measured).back().message; };
  umat.speedup.resident = {1.5, 0.9, 2.5};
  measured.throttling.stolen_share = 0.09;
  EXPECT_EQ(codes(), "noisy");
  EXPECT_NE(advice().find("Stop other programs"), std::string::npos);
  measured.throttling.stolen_share = 0.45;
  EXPECT_EQ(codes(), "throttled noisy");
  EXPECT_NE(first().message.find("withheld 45%"), std::string::npos);
  EXPECT_NE(advice().find("Use dedicated cores"), std::string::npos);
}

TEST_F(Findings, WrongAnswersComeFirstAndThenTheCostliest) {
  stage.check->status = result::Match::kMismatch;
  stage.image_bytes_to_host = stage.allocations = 1;
  stage.transfer_ms = 3;
  stage.device_ms = 1;
  stage.allocation_ms = 5;
  EXPECT_EQ(codes(), "output-mismatch allocation-churn hidden-transfer");
}

TEST_F(Findings, SlowerFailsTheGateOnlyWhenItIsSure) {
  run.settings.fail_on = {"slower"};
  umat.speedup.end_to_end = {0.8, 0.6, 1.01};
  EXPECT_TRUE(breaches(run.settings, measured).empty());
  umat.speedup.end_to_end->high = 0.99;
  EXPECT_EQ(breaches(run.settings, measured).size(), 1U);
}

TEST_F(Findings, SlowerIsNotJudgedByAnIntervalThatSettlesNothing) {
  run.settings.fail_on = {"slower"};
  umat.speedup.end_to_end = {0.2, 0.03, 1.3};
  ASSERT_EQ(breaches(run.settings, measured).size(), 1U);
  EXPECT_TRUE(breaches(run.settings, measured)[0].message.find("differ too much") != std::string::npos);
}

}  // namespace
}  // namespace tapibench::analysis
