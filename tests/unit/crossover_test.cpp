#include "harness/analysis/crossover.hpp"

#include <gtest/gtest.h>

#include "results.hpp"

namespace tapibench::analysis {
namespace {

/// The verdict on speed-ups at 100x100, 200x200 and so on, each known to 10%.
std::string verdict(const std::vector<double>& ratios, bool wrong = false) {
  std::vector<result::Case> cases;
  for (size_t i = ratios.size(); i-- > 0;) {
    result::Case& measured = cases.emplace_back(healthy_run().cases[0]);
    const std::string side = std::to_string(100 * (i + 1));
    measured.params = {{"size", side + "x" + side}};
    measured.lanes["umat"].speedup.resident = {ratios[i], ratios[i] / 1.1, ratios[i] * 1.1};
    if (wrong) measured.lanes["umat"].stages[0].check->status = result::Match::kMismatch;
  }
  const result::Crossover found = crossovers(cases).at(0);
  return result::name_of(found.verdict) + " " + plain_text(found.below.value_or("-")) + " " +
         plain_text(found.above.value_or("-"));
}

TEST(Crossover, IsABracketOfMeasuredSizesThatSpansWhatIsUnclear) {
  EXPECT_EQ(verdict({0.2, 0.5, 2, 3}), "overtakes 200x200 300x300");
  EXPECT_EQ(verdict({0.2, 0.98, 1.02, 3}), "overtakes 100x100 400x400");
  EXPECT_EQ(verdict({2, 3}), "always - 100x100");
  EXPECT_EQ(verdict({0.2, 0.5}), "never 200x200 -");
  EXPECT_EQ(verdict({0.2, 2, 0.5}), "unclear 300x300 -");
}

TEST(Crossover, AWrongLaneOvertakesNothing) { EXPECT_EQ(verdict({0.2, 3}, true), "unclear 100x100 -"); }

}  // namespace
}  // namespace tapibench::analysis
