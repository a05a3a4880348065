#pragma once

// What became of a process's calls. It is a mapped file, so `tapibench` can read it however the process ends.

#include <array>
#include <atomic>
#include <string>
#include <string_view>

#include "result/acceleration.hpp"

namespace tapibench::accelerate {

constexpr const char* kBoardSuffix = ".board";

/// Text of a bounded length, which may hold NULs.
template <size_t kRoom>
struct BoardText {
  size_t length;
  std::array<char, kRoom> letters;

  void set(std::string_view text) { length = text.copy(letters.data(), kRoom); }
  std::string get() const { return {letters.data(), std::min(length, kRoom)}; }
};

/// All of it starts as zeros, and a time of 0 was not measured. The file grows with the rows.
struct Board {
  /// One site's.
  struct Row {
    std::atomic<uint64_t> calls;
    std::atomic<uint64_t> swapped_calls;
    std::atomic<uint64_t> gaining_calls;  ///< The swapped ones that were neither checked nor timed.
    std::atomic<int64_t> trying_ns;       ///< What checks and trials took, beyond the calls themselves.
    result::SwapStatus status;
    double before_ms;
    double after_ms;
    bool umat_differs;
    BoardText<32> key;  ///< Of its answer.
    BoardText<48> input;
    BoardText<320> reason;
    BoardText<1536> place;  ///< The texts of a kSiteEvent.
  };
  static constexpr size_t kMostRows = 2048;

  std::atomic<uint32_t> count;  ///< Of the rows that the file has.
  bool is_full;
  BoardText<256> device;
  double frame_before_ms;
  double frame_after_ms;
  bool is_slower_as_a_whole;
  bool pins_mats;
  bool has_forked;
  std::array<Row, kMostRows> rows;

  static size_t bytes_with(size_t count) { return sizeof(Board) - (kMostRows - count) * sizeof(Row); }
};

}  // namespace tapibench::accelerate
