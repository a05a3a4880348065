#pragma once

#include <mutex>
#include <vector>

#include "watch/swap/board.hpp"

namespace tapibench::accelerate {

/// Swaps that each gain alone may lose together, as when they keep the CPU waiting for the device. So
/// whenever the swapped sites have changed, whole frames are timed with and without them, by turns. A frame
/// runs from one call of the rarest such site to its next.
class Judge {
 public:
  Judge(Board& board, int64_t (*now_ns)()) : board_(board), now_ns_(now_ns) {}

  void add_swapped(const Board::Row& site);
  /// Before each call of a swapped site. Returns whether kernels are to make it.
  bool lets_swap(const Board::Row& site);

  bool has_rejected_swaps() const { return has_rejected_; }

 private:
  void start_anew();
  void end_frame();
  void decide();

  Board& board_;
  int64_t (*now_ns_)();
  std::atomic<const Board::Row*> pacer_{nullptr};  ///< Null unless frames are being timed.
  std::atomic<bool> swaps_{true};
  std::atomic<bool> has_rejected_{false};
  std::mutex mutex_;
  std::vector<const Board::Row*> sites_;
  int64_t frame_start_ns_ = 0;
  int frames_to_skip_ = 0;
  std::vector<double> turn_ms_;  ///< The frames of this turn.
  std::vector<double> with_ms_;  ///< The median of each turn with the swaps.
  std::vector<double> without_ms_;
};

}  // namespace tapibench::accelerate
