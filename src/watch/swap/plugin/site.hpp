#pragma once

#include "watch/swap/judge.hpp"
#include "watch/swap/plugin/builder.hpp"
#include "watch/swap/plugin/live_call.hpp"

namespace tapibench::accelerate {

/// What all the sites of a process share.
struct Process {
  bool waits;   ///< --wait.
  bool always;  ///< --always.
  Builder builder;
  Judge judge;
};

/// The calls of one form from one place in the program. They are watched until they are worth a request; when
/// that has brought kernels, those are checked and then timed; and at last the site is swapped, or put back
/// for good.
class Site {
 public:
  /// `varying` is what differs from the earlier sites of its place.
  Site(Process& process, Board::Row& row, const LiveCall& first, Freedom varying);
  /// One that is put back from the start.
  Site(Process& process, Board::Row& row, const char* hindrance);

  /// Whether the call is of this site's form. Until the site has an answer, that is any call which one
  /// program might serve, and the site notes what varies. After that, it adds that to `varying`, for the next
  /// site.
  bool admit(const LiveCall& call, Freedom& varying);
  void make(const LiveCall& call);

 private:
  enum class State { kWatching, kAsking, kChecking, kTiming, kSwapped, kPutBack };

  void watch(const LiveCall& call);
  void ask(const LiveCall& call);
  void take_answer();
  bool fits_answer(const LiveCall& call) const;
  /// With the kernels, in a check or in a trial, as the state asks. Returns false, having done nothing, if
  /// the call is to run as written.
  bool serve(const LiveCall& call, State state);
  void make_checked(const LiveCall& call);
  void make_timed(const LiveCall& call);
  void weigh_times(double pixels);
  std::unique_ptr<StandIn> make_stand_in() const;
  /// Lends `work` a stand-in that no other thread is using. If it throws, OpenCV makes the call, and this
  /// returns false.
  bool with_stand_in(const LiveCall& call, const std::function<void(StandIn&)>& work);
  bool make_swapped(const LiveCall& call);
  void become_swapped();
  void put_back(result::SwapStatus status, const std::string& reason);

  Process& process_;
  Board::Row& row_;
  std::atomic<State> state_;
  std::mutex mutex_;  ///< For the order until it is asked, and for the idle stand-ins.
  Builder::Order order_;
  std::vector<std::unique_ptr<StandIn>> idle_;
  std::atomic<int> failures_{0};  ///< In a row.

  std::mutex trial_;  ///< For what follows. One thread at a time watches, checks or times.
  int watched_calls_ = 0;
  double watched_ms_ = 0;
  std::atomic<uint64_t> next_check_{0};  ///< As a count of swapped calls.
  uint64_t check_gap_ = 1;
  bool has_tried_umat_ = false;
  std::vector<double> own_ms_;      ///< For each pixel.
  std::vector<double> swapped_ms_;  ///< Likewise. They pair with those.
  double own_pixels_ = 0;           ///< Of the last of OpenCV's own.
  int unpaired_calls_ = 0;
  std::atomic<double> fewest_pixels_{
      0};  ///< Below this, a gain that was timed on larger images means nothing.
};

}  // namespace tapibench::accelerate
