#include "core/stats/stats.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tapibench::stats {

TEST(Stats, QuantilesInterpolate) {
  EXPECT_DOUBLE_EQ(median({9, 1, 3}), 3);
  EXPECT_DOUBLE_EQ(median({4, 1, 2, 100}), 3);
  EXPECT_DOUBLE_EQ(quantile({0, 10}, 0.95), 9.5);
}

TEST(Stats, StudentsTMatchesPublishedTables) {
  EXPECT_NEAR(t_quantile(0.975, 1), 12.706, 1e-3);
  EXPECT_NEAR(t_quantile(0.975, 4), 2.776, 1e-3);
  EXPECT_NEAR(t_quantile(0.999, 10), 4.144, 1e-3);
  EXPECT_NEAR(t_quantile(0.025, 30), -2.042, 1e-3);
}

TEST(Stats, OneProcessGivesNoInterval) {
  const Estimate estimate = across_processes({2.5});
  EXPECT_DOUBLE_EQ(estimate.value, 2.5);
  EXPECT_FALSE(estimate.low || estimate.high);
}

TEST(Stats, IntervalsStillHoldWhenTheMachineMovesAllProcessesTogether) {
  std::mt19937 random(2);
  std::lognormal_distribution<double> process(0, 0.02);
  std::lognormal_distribution<double> machine(0, 0.08);
  int held = 0;
  for (int run = 0; run < 4000; ++run) {
    Samples medians(12, machine(random));
    for (double& value : medians) value *= process(random);
    const Estimate estimate = across_processes(medians, 0.08);
    held += *estimate.low <= 1 && *estimate.high >= 1 ? 1 : 0;
  }
  EXPECT_NEAR(held / 4000.0, 0.95, 0.012);
}

TEST(Stats, IntervalsOfFiveProcessesHoldTheTruth95TimesIn100) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> process(0, 0.2);
  int held = 0;
  for (int run = 0; run < 4000; ++run) {
    Samples medians(5);
    for (double& value : medians) value = process(random);
    const Estimate estimate = across_processes(medians);
    held += *estimate.low <= 1 && *estimate.high >= 1 ? 1 : 0;
  }
  EXPECT_NEAR(held / 4000.0, 0.95, 0.012);
}

}  // namespace tapibench::stats
