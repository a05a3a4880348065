#pragma once

#include "watch/swap/plugin/builder.hpp"
#include "watch/swap/plugin/judge.hpp"
#include "watch/swap/plugin/live_call.hpp"

namespace tapibench::accelerate {

/// What all the sites of a process share.
struct Process {
  bool waits;  ///< With the next, the options of those names.
  bool always;
  Board& board;
  Builder builder;
  Judge judge;
};

/// The calls of one form from one place in the program. They are watched until they are worth a request; when
/// that has brought kernels, those are checked and then timed; and at last the site is swapped, or left to
/// OpenCV for good.
class Site {
 public:
  /// `varying` is what differs from the earlier sites of its place.
  Site(Process& process, Board::Row& row, const LiveCall& first, Freedom varying);
  /// One that is left from the start.
  Site(Process& process, Board::Row& row, const char* hindrance);

  /// Whether the call is of this site's form. Until the site has an answer, that is any call which one
  /// program might serve. Adds what differs to `varying`.
  bool takes(const LiveCall& call, Freedom& varying);
  void make(const LiveCall& call);

 private:
  enum class State { kWatching, kAsking, kChecking, kTiming, kSwapped, kLeft };

  void watch(const LiveCall& call);
  void ask(const LiveCall& call);
  void take_answer();
  /// Null if the calling thread may use the kernels now.
  const char* why_not_now() const;
  void make_checked(const LiveCall& call);
  void make_timed(const LiveCall& call);
  void weigh_times(double pixels);
  /// Lends `work` kernels that no other thread is using. If it throws, OpenCV makes the call, and this
  /// returns false.
  bool with_kernels(const LiveCall& call, const std::function<void(Swap&)>& work);
  bool make_swapped(const LiveCall& call);
  void become_swapped();
  void leave(result::SwapStatus status, const std::string& reason);

  Process& process_;
  Board::Row& row_;
  std::atomic<State> state_;
  std::mutex mutex_;  ///< For the order until it is asked, and for the idle kernels.
  Builder::Order order_;
  std::vector<std::unique_ptr<Swap>> idle_;
  std::atomic<int> failures_{0};  ///< In a row.

  std::mutex trial_;  ///< For what follows. One thread at a time watches, checks or times.
  int watched_calls_ = 0;
  double watched_ms_ = 0;
  std::atomic<uint64_t> next_check_{0};  ///< As a count of swapped calls.
  uint64_t check_gap_ = 1;
  bool has_tried_umat_ = false;
  std::vector<double> own_ms_;  ///< With the next, for each pixel.
  std::vector<double> swapped_ms_;
  std::atomic<double> fewest_pixels_{
      0};  ///< Below this, a gain that was timed on larger images means nothing.
};

}  // namespace tapibench::accelerate
