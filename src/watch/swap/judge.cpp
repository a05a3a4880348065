#include "watch/swap/judge.hpp"

#include <algorithm>
#include <utility>

#include "core/stats/stats.hpp"

namespace tapibench::accelerate {

namespace {

/// Other sites are likely to follow one that has just been swapped.
constexpr int kSettlingFrames = 8;
constexpr size_t kFramesOfTurn = 3;
constexpr size_t kMostTurns = 4;
/// One pair of turns is enough to show a gain of this size.
constexpr double kClearGain = 1.3;

}  // namespace

void Judge::add_swapped(const Board::Row& site) {
  const std::lock_guard lock(mutex_);
  if (has_rejected_) return;
  sites_.push_back(&site);
  start_anew();
}

void Judge::start_anew() {
  const auto is_rarer = [](const Board::Row* a, const Board::Row* b) { return a->calls < b->calls; };
  pacer_ = sites_.empty() ? nullptr : *std::min_element(sites_.begin(), sites_.end(), is_rarer);
  swaps_ = true;
  frame_start_ns_ = now_ns_();
  frames_to_skip_ = kSettlingFrames;
  turn_ms_.clear();
  with_ms_.clear();
  without_ms_.clear();
}

bool Judge::lets_swap(const Board::Row& site) {
  constexpr int64_t kLongestFrameNs = 2'000'000'000;
  if (pacer_ == nullptr) return swaps_;
  const std::lock_guard lock(mutex_);
  if (pacer_ == &site) {
    end_frame();
  } else if (pacer_ != nullptr && now_ns_() - frame_start_ns_ > kLongestFrameNs) {
    // It was of the program's start, or has been put back.
    sites_.erase(std::find(sites_.begin(), sites_.end(), pacer_));
    start_anew();
  }
  return swaps_;
}

void Judge::end_frame() {
  const int64_t now = now_ns_();
  const double frame_ms = static_cast<double>(now - std::exchange(frame_start_ns_, now)) / 1e6;
  if (frames_to_skip_ > 0) {
    --frames_to_skip_;
    return;
  }
  turn_ms_.push_back(frame_ms);
  if (turn_ms_.size() < kFramesOfTurn) return;
  (swaps_ ? with_ms_ : without_ms_).push_back(stats::median(std::exchange(turn_ms_, {})));
  swaps_ = !swaps_;
  frames_to_skip_ = 1;  // It still waits for the other way's work.
  if (swaps_) decide();
}

void Judge::decide() {
  board_.frame_before_ms = stats::median(without_ms_);
  board_.frame_after_ms = stats::median(with_ms_);
  if (board_.frame_before_ms < kClearGain * board_.frame_after_ms && with_ms_.size() < kMostTurns) return;
  // Where a camera sets the pace, frames take as long either way, and the swaps stay.
  constexpr double kSureLoss = 1.03;
  const auto has_lost = [](double with_ms, double without_ms) { return with_ms > kSureLoss * without_ms; };
  board_.is_slower_as_a_whole = std::equal(with_ms_.begin(), with_ms_.end(), without_ms_.begin(), has_lost);
  has_rejected_ = board_.is_slower_as_a_whole;
  swaps_ = !has_rejected_;
  pacer_ = nullptr;
}

}  // namespace tapibench::accelerate
