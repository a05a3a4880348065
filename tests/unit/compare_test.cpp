#include "harness/analysis/compare.hpp"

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
  /// Both sides of `ab`. Each round finds the machine at another speed, and a pair's processes differ by 4%.
  Comparison paired(double slow_stage, size_t pairs = 16, size_t measured = 16) {
    const auto noise = [&](double spread) { return std::lognormal_distribution<double>(0, spread)(random); };
    std::array<PairedRun, 2> sides = {PairedRun{draw({})}, PairedRun{draw({})}};
    for (size_t figure = 0; figure < 5; ++figure) {
      std::array<std::vector<stats::Samples>, 2> samples;
      for (size_t pair = 0; pair < measured; ++pair) {
        const double ratio = noise(0.04) * (figure == 2 ? slow_stage : 1);
        for (auto& side : samples) side.emplace_back();
        for (int round = 0; round < 5; ++round) {
          samples[1].back().push_back(samples[0].back().emplace_back(noise(0.5)) * ratio * noise(0.02));
        }
      }
      for (size_t side = 0; side < 2; ++side) {
        result::Lane& lane = sides[side].run.cases[0].lanes["umat"];
        (figure < 3    ? lane.stages[figure].time
         : figure == 3 ? lane.resident
                       : lane.end_to_end) = result::Timing::of(samples[side]);
      }
    }
    return compare_paired(sides[0], sides[1], static_cast<int>(pairs), 0.1);
  }
  int pairings_of_200(double slow_stage, Verdict verdict) {
    int count = 0;
    for (int i = 0; i < 200; ++i) count += paired(slow_stage).verdict == verdict ? 1 : 0;
    return count;
  }
  static result::Stage& stage_of(Result& run) { return run.cases[0].lanes["umat"].stages[0]; }
};

TEST_F(Compare, UnchangedRunsPass) { EXPECT_LE(count_of_200({}, fails), 2); }

TEST_F(Compare, HalfAsSlowAgainIsPinnedOnItsStage) {
  EXPECT_GE(count_of_200({1.5},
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
}

TEST_F(Compare, AStageIsNotBlamedForKeepingToTheSlowerOfTwoSpeeds) {
  const auto slow_in = [&](size_t processes) -> Draw {
    return [=] {
      Result run = draw({1, 1, 1, 24});
      for (size_t i = 0; i < processes; ++i) stage_of(run).time->samples_ms[i][0] *= 2;
      return run;
    };
  };
  EXPECT_LE(count_of_200(slow_in(10), slow_in(22), fails), 2);
}

TEST_F(Compare, PairsSeeThroughAMachineThatNeverKeepsItsSpeed) {
  EXPECT_EQ(pairings_of_200(1, Verdict::kOk), 200);
  EXPECT_EQ(pairings_of_200(1.25, Verdict::kRegression), 200);
  EXPECT_LE(pairings_of_200(1.1, Verdict::kRegression), 4);  // On the threshold, one in 200 is expected.
  EXPECT_EQ(paired(0.8).cases[0].times[4].verdict, Verdict::kFaster);
}

TEST_F(Compare, FewerPairsThanWerePlannedSettleNothing) {
  const Comparison comparison = paired(2, 16, 15);
  EXPECT_EQ(comparison.verdict, Verdict::kInconclusive);
  EXPECT_NEAR(*comparison.cases[0].times[4].ratio, 2, 0.1);
}

TEST_F(Compare, AChangeOfTheGpusClockIsListedIfBothSidesRecordedIt) {
  Result base = healthy_run();
  Result fresh = base;
  fresh.host.devfreq = {{"gpu", "simple_ondemand", 3e8, 8e8}};
  EXPECT_EQ(compare({base}, {fresh}, 0.1).environment, Names{});
  base.host.devfreq = {{"gpu", "performance", 3e8, 1e9}};
  EXPECT_EQ(compare({base}, {fresh}, 0.1).environment,
            (Names{"gpu's governor was performance, and is simple_ondemand",
                   "gpu's highest clock was 1000 MHz, and is 800 MHz"}));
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

TEST_F(Compare, AStageIsNotBlamedWhenTheOthersGetFaster) { EXPECT_LE(count_of_200({2, 1, 0.5}, fails), 2); }

TEST_F(Compare, OneProcessIsNeverEnough) {
  const Comparison comparison = compare({draw({})}, {draw({3, 1, 1, 1})}, 0.1);
  EXPECT_EQ(comparison.verdict, Verdict::kInconclusive);
  EXPECT_NE(comparison.cases[0].times[0].note->find("--processes"), std::string::npos);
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

TEST_F(Compare, AnAddedStagesFallbackIsNewAndARenamedOnesIsNot) {
  Result base = healthy_run();
  stage_of(base).ran_on = result::RanOn::kCpu;
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).name = "soften"; }, base), "");
  EXPECT_EQ(facts_after([](Result& run) { stage_of(run).name = stage_of(run).op = "mean"; }, base),
            "new-fallback");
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
