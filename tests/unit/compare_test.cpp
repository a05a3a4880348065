#include "tapibench/analysis/compare.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>

#include "results.hpp"

namespace tapibench::analysis {
namespace {

using result::Result;

struct Compare : testing::Test {
  std::mt19937 random{11};

  struct World {
    double slow_stage = 1;
    double machine = 1;
    double code = 1;
    size_t processes = 14;
  };

  /// UMat has stages of 1, 2 and 7 ms. Processes differ by 5%, and whole runs by 2%.
  Result draw(const World& world) {
    const auto noise = [&](double spread) { return std::lognormal_distribution<double>(0, spread)(random); };
    const auto timing = [&](double ms) {
      std::vector<std::vector<double>> samples(world.processes);
      for (auto& process : samples) process = {ms * world.machine * noise(0.05)};
      return result::Timing::of(samples);
    };
    Result run = healthy_run();
    result::Case& measured = run.cases[0];
    measured.calibration = {timing(5), timing(2)};
    measured.lanes.erase("mat");
    result::Lane& lane = measured.lanes["umat"];
    const double drift = noise(0.02) * world.code;
    lane.stages.resize(3, lane.stages[0]);
    const std::array<double, 3> times = {1, 2, 7 * world.slow_stage};
    for (size_t i = 0; i < times.size(); ++i) {
      lane.stages[i].name = std::to_string(i);
      lane.stages[i].time = timing(times[i] * drift);
    }
    lane.resident = timing((3 + times[2]) * drift);
    lane.end_to_end = timing((5 + times[2]) * drift);
    return run;
  }

  using Draw = std::function<Result()>;
  using Holds = std::function<bool(const Comparison&)>;

  static int count_of_200(const Draw& base, const Draw& fresh, const Holds& holds) {
    int count = 0;
    for (int i = 0; i < 200; ++i) {
      const Result before = base();
      count += holds(compare({before}, {fresh()}, 0.1)) ? 1 : 0;
    }
    return count;
  }
  int count_of_200(const World& fresh, const Holds& holds) {
    return count_of_200([&] { return draw({}); }, [&] { return draw(fresh); }, holds);
  }
  static bool fails(const Comparison& comparison) { return comparison.verdict == Verdict::kRegression; }
  static int failures_of_200(const Draw& base, const Draw& fresh) { return count_of_200(base, fresh, fails); }

  /// The failing facts, when NEW differs from BASE by `change` alone.
  static std::string facts_after(const std::function<void(Result&)>& change,
                                 const Result& base = healthy_run()) {
    Result fresh = base;
    change(fresh);
    const Comparison comparison = compare({base}, {fresh}, 0.1);
    Names codes;
    for (const Fact& fact : comparison.cases[0].facts) {
      if (fact.verdict == Verdict::kRegression) codes.push_back(fact.code);
    }
    return join(codes, " ");
  }
  /// `wall_share` is how much longer the arithmetic load took than its CPU time explains.
  Result draw_crowded(const World& world, double wall_share, device::Type type) {
    Result run = draw(world);
    run.device->type = type;
    const std::vector<std::vector<double>> cpu_ms(world.processes, {10 * world.machine / wall_share});
    run.cases[0].calibration.compute_cpu = result::Timing::of(cpu_ms);
    return run;
  }
  Draw on_cpu(double slow_stage, double machine) {
    return [=] { return draw_crowded({slow_stage, machine, 1, 24}, 1, device::Type::kCpu); };
  }
  /// On a CPU device, where the two short stages take `factor` times as long in the first `slow` of 24
  /// processes.
  Result draw_two_speeds(World world, size_t slow, double factor = 2) {
    world.processes = 24;
    Result run = draw_crowded(world, 1, device::Type::kCpu);
    for (size_t stage = 0; stage < 2; ++stage) {
      auto& samples = run.cases[0].lanes["umat"].stages[stage].time->samples_ms;
      for (size_t process = 0; process < slow; ++process) samples[process][0] *= factor;
    }
    return run;
  }
  /// A default run on a GPU: 11 processes of 12 iterations, with `noise(stage, iteration's speed)` on each
  /// sample.
  Result draw_iterations(double slow_stage, const std::function<double(size_t, bool)>& noise) {
    Result run = draw({slow_stage, 1, 1, 11});
    auto& stages = run.cases[0].lanes["umat"].stages;
    const std::array<double, 3> times = {0.2, 2, 7 * slow_stage};
    for (size_t process = 0; process < 11; ++process) {
      for (result::Stage& stage : stages) stage.time->samples_ms[process].clear();
      for (int i = 0; i < 12; ++i) {
        const bool fast = std::bernoulli_distribution(0.5)(random);
        for (size_t stage = 0; stage < times.size(); ++stage)
          stages[stage].time->samples_ms[process].push_back(times[stage] * noise(stage, fast));
      }
    }
    return run;
  }
  /// The last stage spends 5 of its 7 ms in transfers, which take `bus` times as long.
  struct Moving {
    double bus = 1;
    double added_ms = 0;
    double profiling_ms = 0;
    double machine = 1;
    double bytes = 1e6;
    double others = 1;
  };
  Draw on_bus(const Moving& moving) {
    return [=] {
      const double work_ms = 2 + moving.added_ms;
      Result run = draw({(5 * moving.bus + work_ms) / 7, moving.machine, 1, 9});
      auto& stages = run.cases[0].lanes["umat"].stages;
      for (size_t other = 0; other < 2; ++other) {
        for (auto& process : stages[other].time->samples_ms) process[0] *= moving.others;
      }
      result::Stage& stage = stages[2];
      stage.bytes_to_host = stage.bytes_to_device = moving.bytes;
      std::lognormal_distribution<double> observed(std::log((work_ms + moving.profiling_ms) * moving.machine),
                                                   0.1);
      std::vector<std::vector<double>> samples(9);
      for (auto& process : samples) process = {observed(random)};
      stage.without_transfers = result::Timing::of(samples);
      return run;
    };
  }
  static result::Stage& stage_of(Result& run) { return run.cases[0].lanes["umat"].stages[0]; }
};

TEST_F(Compare, UnchangedRunsPass) { EXPECT_LE(count_of_200({}, fails), 2); }

TEST_F(Compare, AQuarterSlowerIsPinnedOnItsStage) {
  EXPECT_GE(count_of_200({1.25},
                         [](const Comparison& comparison) {
                           const auto& times = comparison.cases[0].times;
                           return times[4].verdict == Verdict::kRegression &&
                                  times[3].verdict != Verdict::kRegression &&
                                  times[2].verdict != Verdict::kRegression;
                         }),
            190);
}

TEST_F(Compare, ASlowerMachineIsInconclusiveAndSlowerCodeIsNot) {
  EXPECT_EQ(count_of_200({1, 1.5},
                         [](const Comparison& c) {
                           return c.verdict == Verdict::kInconclusive && c.cases[0].machine_ratio > 1.3;
                         }),
            200);
  EXPECT_EQ(count_of_200({1, 1, 1.5}, fails), 200);
  EXPECT_GE(count_of_200({1.4, 1.5}, fails), 198);
}

TEST_F(Compare, ASlowerStageIsCaughtAgainstABaselineThatWasOftenDisturbed) {
  int caught = 0;
  int false_alarms = 0;
  for (int i = 0; i < 200; ++i) {
    Result base = draw({1, 1, 1, 18});
    result::Case& measured = base.cases[0];
    const auto disturb = [](std::optional<result::Timing>& timing, double factor) {
      for (size_t process = 0; process < 10; ++process) timing->samples_ms[process][0] *= factor;
    };
    disturb(measured.calibration.compute, 1.7);
    for (result::Stage& stage : measured.lanes["umat"].stages) disturb(stage.time, 1.45);
    caught += compare({base}, {draw({1.25})}, 0.1).cases[0].times[4].verdict == Verdict::kRegression ? 1 : 0;
    false_alarms += fails(compare({base}, {draw({})}, 0.1)) ? 1 : 0;
  }
  EXPECT_GE(caught, 180);
  EXPECT_LE(false_alarms, 2);
}

TEST_F(Compare, ABusyNeighbourIsSeenEvenIfTheLoadTakesAsLongAsBefore) {
  const Result base = draw_crowded({}, 1, device::Type::kGpu);
  const Result fresh = draw_crowded({1, 1, 1.5}, 1.5, device::Type::kGpu);
  EXPECT_EQ(compare({base}, {fresh}, 0.1).verdict, Verdict::kInconclusive);
}

TEST_F(Compare, TimeStolenFromTheBaselineDoesNotHideANeighbour) {
  const auto verdict = [&](double stolen_from_base, double stolen_from_new) {
    Result base = draw_crowded({}, 1.4, device::Type::kCpu);
    Result fresh = draw_crowded({1, 1, 1.5}, 1.4, device::Type::kCpu);
    base.cases[0].throttling.stolen_share = stolen_from_base;
    fresh.cases[0].throttling.stolen_share = stolen_from_new;
    return compare({base}, {fresh}, 0.1).verdict;
  };
  EXPECT_EQ(verdict(0.25, 0), Verdict::kInconclusive);
  EXPECT_EQ(verdict(0.25, 0.25), Verdict::kRegression);
  EXPECT_EQ(verdict(0, 0), Verdict::kRegression);
}

TEST_F(Compare, AStageIsNotBlamedForLosingMoreToANeighbourOnItsCores) {
  const auto verdict = [&](double wall_share, device::Type type) {
    return compare({draw_crowded({}, 1, type)}, {draw_crowded({1.4, 1.5}, wall_share, type)}, 0.1).verdict;
  };
  EXPECT_EQ(verdict(1.5, device::Type::kCpu), Verdict::kInconclusive);
  EXPECT_EQ(verdict(1, device::Type::kCpu), Verdict::kRegression);
  EXPECT_EQ(verdict(1.5, device::Type::kGpu), Verdict::kRegression);
}

TEST_F(Compare, FasterCoresDoNotHideASlowerStageOnThem) {
  const auto verdict = [&](const World& world, double base_wall_share, device::Type type) {
    return compare({draw_crowded({}, base_wall_share, type)}, {draw_crowded(world, 1, type)}, 0.1).verdict;
  };
  const World hidden = {1.3, 1 / 1.5};
  EXPECT_EQ(verdict(hidden, 1, device::Type::kCpu), Verdict::kRegression);
  EXPECT_EQ(verdict(hidden, 1, device::Type::kGpu), Verdict::kInconclusive);
  EXPECT_EQ(verdict(hidden, 1.5, device::Type::kCpu), Verdict::kInconclusive);  // Only a neighbour left.
  EXPECT_EQ(verdict({2, 1 / 1.5, 0.5}, 1, device::Type::kCpu),
            Verdict::kInconclusive);  // The others improved.
}

TEST_F(Compare, AShortStageIsNotBlamedForFallingBehindOnFasterCores) {
  const auto rising_by = [&](double factor) -> Draw {
    return [=] {
      Result run = on_cpu(1, 1 / 1.3)();
      for (auto& process : run.cases[0].lanes["umat"].stages[1].time->samples_ms) process[0] *= 1.3 * factor;
      return run;
    };
  };
  const auto is_open = [](const Comparison& c) { return c.verdict == Verdict::kInconclusive; };
  EXPECT_GE(count_of_200(on_cpu(1, 1), rising_by(1.1), is_open), 198);
  EXPECT_GE(failures_of_200(on_cpu(1, 1), rising_by(1.5)), 190);
}

TEST_F(Compare, AShortStageIsNotBlamedForKeepingToTheSlowerOfTwoSpeeds) {
  const auto base = [&] { return draw_two_speeds({3}, 10); };
  EXPECT_LE(failures_of_200(base, [&] { return draw_two_speeds({3}, 22); }), 2);
  EXPECT_GE(failures_of_200(base, [&] { return draw_two_speeds({3}, 24, 4); }), 190);
}

TEST_F(Compare, ALongStageIsNotBlamedWhenShortOnesKeepToTheFasterOfTwoSpeeds) {
  const auto base = [&] { return draw_two_speeds({3}, 22); };
  EXPECT_LE(failures_of_200(base, [&] { return draw_two_speeds({3, 1.2}, 10); }), 2);
  EXPECT_GE(failures_of_200(base, [&] { return draw_two_speeds({3 * 1.3}, 22); }), 190);
}

TEST_F(Compare, ASlowerMachineThatCostsTheStagesUnequallyNeitherHidesNorBlamesOneOnItsCores) {
  EXPECT_GE(failures_of_200(on_cpu(1, 1), on_cpu(1.25 / 1.05, 1.3)), 180);
  EXPECT_LE(failures_of_200(on_cpu(1, 1), on_cpu(1.05, 1.3)), 2);
}

TEST_F(Compare, AStageIsNotBlamedForLosingMoreToAFarSlowerMachine) {
  EXPECT_LE(failures_of_200(on_cpu(1, 1), on_cpu(1.25, 3)), 2);
  EXPECT_GE(failures_of_200(on_cpu(1, 1), on_cpu(1.6, 3)), 198);
}

TEST_F(Compare, AMachineThatChangesSpeedWithinAProcessDoesNotHideASlowerStage) {
  // Now and then a sample misses its iteration's speed, so the stages' medians land on different ones.
  const auto noise = [&](size_t, bool fast) {
    return fast != std::bernoulli_distribution(0.05)(random) ? 1 : 1.2;
  };
  const auto base = [&] { return draw_iterations(1, noise); };
  EXPECT_GE(failures_of_200(base, [&] { return draw_iterations(1.25, noise); }), 190);
  EXPECT_LE(failures_of_200(base, base), 2);
}

TEST_F(Compare, OnAGpuAShortStageMakesUpForANoisyLongOne) {
  const auto noise = [&](size_t stage, bool) {
    return std::lognormal_distribution<double>(0, stage == 1 ? 0.25 : 0.02)(random);
  };
  // The machine is slower too, so only the other stages can show that this one is.
  const auto on_slower_machine = [&](double slow_stage) {
    Result run = draw_iterations(slow_stage, noise);
    run.cases[0].calibration = draw({1, 1.2}).cases[0].calibration;
    return run;
  };
  const auto base = [&] { return draw_iterations(1, noise); };
  EXPECT_GE(failures_of_200(base, [&] { return on_slower_machine(1.25); }), 190);
  EXPECT_LE(failures_of_200(base, [&] { return on_slower_machine(1); }), 2);
}

TEST_F(Compare, ANegligibleStageIsNoMeasureOfTheMachine) {
  const auto with_view = [&](const World& world, double view_ms) {
    Result run = draw(world);
    stage_of(run).time = result::Timing::of({world.processes, {view_ms}});
    return run;
  };
  EXPECT_LE(failures_of_200([&] { return with_view({}, 0.001); }, [&] { return with_view({1, 1.5}, 0); }), 2);
}

TEST_F(Compare, AProcessThatEndedWithinAnIterationIsJudgedOnItsWholeOnes) {
  const auto steady = [](size_t, bool fast) { return fast ? 1 : 1.01; };
  Result fresh = draw_iterations(1.25, steady);
  fresh.cases[0].calibration = draw({1, 1.2}).cases[0].calibration;
  for (auto& process : fresh.cases[0].lanes["umat"].stages[1].time->samples_ms) process.resize(2);
  EXPECT_EQ(compare({draw_iterations(1, steady)}, {fresh}, 0.1).cases[0].times[4].note,
            "it is 25% slower beside the lane's other stages");
}

TEST_F(Compare, AFasterMachineDoesNotPassASlowerStage) {
  EXPECT_EQ(count_of_200({1.4, 1 / 1.5},
                         [](const Comparison& c) { return c.cases[0].times[4].verdict == Verdict::kOk; }),
            0);
}

TEST_F(Compare, AFasterMachineNeitherPassesSlowerCodeNorIsTakenForFasterCode) {
  const auto resident_is = [](Verdict verdict) {
    return [=](const Comparison& c) { return c.cases[0].times[0].verdict == verdict; };
  };
  EXPECT_GE(count_of_200({1, 1 / 1.5, 1.25}, resident_is(Verdict::kInconclusive)), 198);
  EXPECT_GE(count_of_200({1, 1 / 1.5}, resident_is(Verdict::kOk)), 160);
  EXPECT_GE(count_of_200({1, 1 / 1.5, 0.7}, resident_is(Verdict::kFaster)), 198);
}

TEST_F(Compare, FasterMemoryDoesNotHideASlowerKernelAmongTransfers) {
  const auto with_faster_memory = [&](double added_ms) -> Draw {
    return [=] {
      Result run = on_bus({0.87, added_ms})();
      for (auto& process : run.cases[0].calibration.memory->samples_ms) process[0] *= 0.87;
      return run;
    };
  };
  EXPECT_GE(failures_of_200(on_bus({}), with_faster_memory(1.75)), 190);
  EXPECT_LE(failures_of_200(on_bus({}), with_faster_memory(0)), 2);
}

TEST_F(Compare, TheTimeWithoutTransfersIsHeldAgainstTheWholeStageAndTheMachine) {
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({1, 0.5})), 2);
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({1, 0, 0, 1.8})), 2);
}

TEST_F(Compare, NeitherDearerProfilingNorATradeOfTransfersForKernelsIsARegression) {
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({1, 0, 2})), 2);
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({0.6, 1.75})), 2);
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({0.77, 1.75, 0, 1, 5e5})), 4);
}

TEST_F(Compare, ATradeOfTransfersForKernelsIsNotBlamedWhenTheOtherStagesGetBetter) {
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({0.6, 1.75, 0, 1, 1e6, 0.8})), 2);
  EXPECT_LE(failures_of_200(on_bus({}), on_bus({1, 0, 2, 1, 1e6, 0.8})), 2);
}

TEST_F(Compare, AStageIsNotBlamedWhenTheOthersGetFaster) { EXPECT_LE(count_of_200({2, 1, 0.5}, fails), 2); }

TEST_F(Compare, OneProcessIsNeverEnough) {
  const Comparison comparison = compare({draw({})}, {draw({3, 1, 1, 1})}, 0.1);
  EXPECT_EQ(comparison.verdict, Verdict::kInconclusive);
  EXPECT_NE(comparison.cases[0].times[0].note->find("--processes"), std::string::npos);
}

TEST_F(Compare, AFewProcessesAreToldToBeMoreAndNotThatNothingWouldHelp) {
  Result base = healthy_run();
  base.cases[0].lanes["mat"].resident = result::Timing::of({{20}, {45}});
  const TimeChange time = compare({base}, {healthy_run()}, 0.1).cases[0].times[0];
  EXPECT_EQ(time.verdict, Verdict::kInconclusive);
  EXPECT_EQ(time.note, "2 processes say too little; run without --quick, or with --processes 5 or more");
}

TEST_F(Compare, ACaseThatIsGoneNamesTheOneWithOtherParameters) {
  Result fresh = healthy_run();
  fresh.cases[0].id = "p[t=100]";
  const auto message = [&] { return compare({healthy_run()}, {fresh}, 0.1).cases[0].facts[0].message; };
  EXPECT_NE(message().find("which has p[t=100]"), std::string::npos);
  fresh.cases[0].pipeline = "q";
  EXPECT_EQ(message(), "this case is in BASE, but not in NEW");
}

TEST_F(Compare, MoreRunsNarrowTheIntervalAndCopiesDoNot) {
  Result base = draw({});
  base.cases[0].lanes["native"].status = result::Status::kSkipped;
  const std::vector<Result> fresh = {draw({1, 1, 1, 200})};
  const auto width = [&](const std::vector<Result>& runs) {
    const TimeChange change = compare(runs, fresh, 0.1).cases[0].times[0];
    return *change.high / *change.low;
  };
  EXPECT_EQ(width({base, base, base}), width({base}));
  std::vector<Result> many(20);
  for (Result& run : many) run = draw({});
  EXPECT_LT(width(many), width({base}));
}

TEST_F(Compare, FactsFailWhateverTheClockSays) {
  EXPECT_EQ(facts_after([](Result&) {}), "");
  EXPECT_EQ(facts_after([](Result& run) {
              stage_of(run).ran_on = result::RanOn::kCpu;
              stage_of(run).time = timing(1);
            }),
            "new-fallback");
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).check->status = result::Match::kMismatch; }),
            "new-mismatch");
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).image_bytes_to_host = 1e6; }), "new-hidden-transfer");
  EXPECT_EQ(facts_after([](Result& run) { run.cases[0].lanes["umat"].status = result::Status::kTimeout; }),
            "lane-failed");
  EXPECT_EQ(facts_after([](Result& run) { run.cases[0].lanes.erase("umat"); }), "lane-gone");
  EXPECT_EQ(facts_after([](Result& run) { run.cases[0].id = "q"; }), "case-gone");
}

TEST_F(Compare, AFallbackIsNotPassedForWantOfAnObservedBaseline) {
  Result base = healthy_run();
  Result fresh = base;
  stage_of(base).ran_on = result::RanOn::kUnknown;
  stage_of(fresh).ran_on = result::RanOn::kCpu;
  EXPECT_EQ(compare({base}, {fresh}, 0.1).cases[0].facts.at(0).verdict, Verdict::kInconclusive);
}

TEST_F(Compare, AnOldOrAllowedFallbackPasses) {
  Result base = healthy_run();
  stage_of(base).allow = {"fallback"};
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).ran_on = result::RanOn::kCpu; }, base), "");
  stage_of(base).ran_on = result::RanOn::kCpu;
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).allow.clear(); }, base), "");
}

}  // namespace
}  // namespace tapibench::analysis
