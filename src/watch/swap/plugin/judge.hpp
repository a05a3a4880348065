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
  explicit Judge(Board& board) : board_(board) {}

  void add_swapped(const Board::Row& site);
  /// Before each call of a swapped site. Returns whether kernels are to make it.
  bool lets_swap(const Board::Row& site);

 private:
  void end_frame();
  void decide();

  Board& board_;
  std::atomic<const Board::Row*> pacer_{nullptr};  ///< Null unless frames are being timed.
  std::atomic<bool> swaps_{true};
  std::mutex mutex_;
  std::vector<const Board::Row*> sites_;
  int64_t frame_start_ns_ = 0;
  int frames_to_skip_ = 0;
  std::vector<double> turn_ms_;
  std::vector<double> with_ms_;  ///< With the next, the median of each turn.
  std::vector<double> without_ms_;
};

/// The lower one, of an even count.
double median_of(std::vector<double> times);

}  // namespace tapibench::accelerate
