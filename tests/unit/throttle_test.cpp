#include "harness/device/throttle.hpp"

#include <gtest/gtest.h>

namespace tapibench::device {
namespace {

constexpr const char* kBefore = "cpu  1000 10 200 5000 70 1 2 40 30 0\ncpu0 1 1 1 1 1 1 1 1 1 1\n";

std::optional<double> stolen_share(const char* before, const char* after) {
  return ticks_between(before, after).stolen_share();
}

TEST(StolenShare, IsOfTheTimeThatWasWantedSoIdlingAndGuestsDoNotCount) {
  EXPECT_EQ(stolen_share(kBefore, "cpu  1200 30 260 9000 570 11 12 140 130 0\n"), 0.25);
  EXPECT_EQ(stolen_share(kBefore, "cpu  1200 10 200 5000 70 1 2 40 30 0\n"), 0);
}

TEST(StolenShare, IsUnknownFromTooFewTicksAFallenCounterOrAKernelThatDoesNotSay) {
  for (const char* after : {"cpu  1050 10 200 9000 70 1 2 89 30 0\n", "cpu  2000 10 200 5000 70 1 2 0 30 0\n",
                            "cpu  2000 10 200 5000 70 1 2\n90\n", "intr 2000 10 200 5000 70 1 2 90\n", ""})
    EXPECT_EQ(stolen_share(kBefore, after), std::nullopt) << after;
  EXPECT_EQ(stolen_share("", kBefore), std::nullopt);
}

}  // namespace
}  // namespace tapibench::device
