#include "watch/swap/judge.hpp"

#include <gtest/gtest.h>

#include <memory>

namespace tapibench::accelerate {
namespace {

int64_t judged_ns = 0;

/// A loop with one swapped site, whose frames take these times. Returns the board after 100 frames.
std::unique_ptr<Board> judge_frames(double with_ms, double without_ms, bool& swaps_at_end) {
  auto board = std::make_unique<Board>();
  Judge judge(*board, [] { return judged_ns; });
  judge.add_swapped(board->rows[0]);
  for (int frame = 0; frame < 100; ++frame) {
    swaps_at_end = judge.lets_swap(board->rows[0]);
    judged_ns += static_cast<int64_t>(1e6 * (swaps_at_end ? with_ms : without_ms));
  }
  EXPECT_EQ(judge.has_rejected_swaps(), !swaps_at_end);
  return board;
}

TEST(Judge, PutsAllBackIfWholeFramesAreSlower) {
  bool swaps = true;
  const std::unique_ptr<Board> board = judge_frames(11, 10, swaps);
  EXPECT_FALSE(swaps);
  EXPECT_TRUE(board->is_slower_as_a_whole);
  EXPECT_EQ(board->frame_before_ms, 10);
  EXPECT_EQ(board->frame_after_ms, 11);
}

TEST(Judge, KeepsSwapsThatGainOrWhereACameraSetsThePace) {
  for (const double with_ms : {2.0, 33.0, 33.5}) {
    bool swaps = false;
    EXPECT_FALSE(judge_frames(with_ms, 33, swaps)->is_slower_as_a_whole);
    EXPECT_TRUE(swaps) << with_ms;
  }
}

}  // namespace
}  // namespace tapibench::accelerate
