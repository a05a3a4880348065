#pragma once

#include <map>
#include <optional>

#include "watch/cvtap/loop.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

/// Finds each thread's frame loop in one reading of a log, and places calls in frames during later ones.
class Frames {
 public:
  using Strand = std::pair<int, int>;

  /// Reading and writing pictures does not make a loop the main one.
  void learn(const Call& call, bool is_io);
  /// Ends the learning, or starts another reading.
  void rewind();
  /// Counts from 1; 0 outside the loop. Every call must be given, in order.
  uint64_t frame_of(const Call& call);

  /// Of the loops, that of the thread which spends most time in one.
  std::optional<std::pair<Strand, cvtap::Loop>> main_loop() const;
  std::optional<cvtap::Loop> loop_of(const Strand& strand) const { return strands_.at(strand).loop; }
  bool is_called_once(const Call& call) const {
    const auto& uses = strands_.at(call.strand()).uses;
    return uses.count(call.site) != 0 && uses.at(call.site).count == 1;
  }
  /// From now on, no call is in a frame.
  void forget_loops();
  /// Whether the frame is whole, and past the warm-up.
  bool is_steady(const Strand& strand, uint64_t frame) const {
    const cvtap::Loop& loop = *strands_.at(strand).loop;
    return frame > loop.warm_up && frame <= loop.frames;
  }

 private:
  struct State {
    std::map<size_t, cvtap::SiteUse> uses;
    std::optional<cvtap::Loop> loop;
    uint64_t calls = 0;
    uint64_t anchors = 0;
    uint64_t frame = 0;
  };
  std::map<Strand, State> strands_;
};

}  // namespace tapibench::watch
