#pragma once

#include "watch/record/logged_call.hpp"

namespace tapibench::watch {

/// Tells the frames that make one series of stages, on images of one size, from those that make another.
class SeriesHash {
 public:
  void add(const LoggedCall& stage);
  uint64_t value() const { return value_; }
  size_t stages() const { return stages_; }

 private:
  uint64_t value_ = 0;
  size_t stages_ = 0;
  bool has_size_ = false;
};

/// The thread whose work is recorded.
struct Subject {
  Frames::Strand strand;
  std::optional<uint64_t> frames;  ///< Nothing if it has no loop: the whole run is then frame 1.
  size_t other_threads = 0;        ///< Those that make such calls too.

  uint64_t frame_for(uint64_t frame_of_loop) const { return frames ? frame_of_loop : 1; }
};

/// Takes the thread that spends most time in calls that can be stages, and fills in `selection.uneven`.
/// Throws InputError if there is none.
Subject find_subject(Log& log, Frames& frames, Selection& selection);

/// The frames that a recording is of.
struct Series {
  uint64_t hash = 0;
  uint64_t frames = 0;
  size_t others = 0;  ///< How many other series the whole frames make.
};

/// That of the `wanted` frame, or else the commonest. Throws InputError if it cannot be a pipeline.
Series find_series(Log& log, Frames& frames, const Selection& selection, const Subject& subject,
                   std::optional<int> wanted);

}  // namespace tapibench::watch
