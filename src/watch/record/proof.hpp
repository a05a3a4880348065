#pragma once

#include "watch/record/recording.hpp"

namespace tapibench::watch {

/// What the report, and the recording's first line and description, say if the replay differs.
constexpr const char* kNotTheSame = "NOT the same as in the program";

/// By timed stage, and then by result: its hash as ops::hash_of gives it, in decimal, or else its numbers
/// with spaces between.
using ReplayedFrame = std::vector<Names>;

/// Chooses the frames that a recording is replayed on, and judges what the replays give.
class Proof {
 public:
  /// Throws InputError if no frame's pixels were kept.
  Proof(const Log& log, const SeriesTrace& trace);

  const std::vector<const Frame*>& frames() const { return frames_; }
  /// Those frames in runs, each of which is one replay. With `has_memory`, a frame that does not follow the
  /// one before it starts a run.
  std::vector<std::vector<const Frame*>> runs(bool has_memory) const;

  /// `ran_on_device` is by timed stage.
  void add_run(const Recording& recording, const std::vector<const Frame*>& run,
               const std::vector<ReplayedFrame>& replayed, const std::vector<bool>& ran_on_device);
  /// After the last run.
  void require_comparisons();
  void fail(const std::string& why) { failure_ = failure_.value_or(why); }

  /// The first stage and frame that differ, or why nothing could be replayed.
  const std::optional<std::string>& failure() const { return failure_; }
  /// What was compared, and what was not.
  std::string verdict() const;

 private:
  std::string title_of(size_t call) const;

  const Log& log_;
  const SeriesTrace& trace_;
  std::vector<const Frame*> frames_;
  size_t early_frames_ = 0;
  size_t restarts_ = 0;  ///< The runs after the first.
  std::optional<std::string> failure_;
  size_t comparisons_ = 0;
  Names not_compared_;
  Names moved_to_device_;
};

}  // namespace tapibench::watch
