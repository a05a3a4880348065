#pragma once

#include <functional>
#include <string>
#include <system_error>

#include "core/os/file.hpp"
#include "core/os/process.hpp"
#include "harness/protocol/job.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::driver {

/// Where a worker is, or last was.
struct Position {
  int lane = -1;
  int stage = -1;
  protocol::Phase phase = protocol::Phase::kStarting;
};

struct Outcome {
  enum class End { kDone, kCrashed, kTimedOut, kInterrupted };

  End end = End::kDone;
  protocol::Report report;
  Position position;
  std::string cause;  ///< Of a crash or a timeout, in words.
  std::string log;    ///< The end of what it printed.

  bool failed() const { return end == End::kCrashed || end == End::kTimedOut; }
  /// Of the lane that it ended, by failing or with an error.
  result::Status status() const {
    return !failed()              ? result::Status::kError
           : end == End::kCrashed ? result::Status::kCrashed
                                  : result::Status::kTimeout;
  }
};

/// A fresh process that does one job. It starts on construction.
class Worker {
 public:
  using Tick = std::function<void(const Position&)>;

  /// An empty `program` is the worker that is installed with tapibench.
  Worker(const std::string& program, const protocol::Job& job, const os::Environment& environment,
         const os::File* inputs = nullptr);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Until it ends, makes no progress for `timeout_s`, or the run is interrupted. `tick` is called meanwhile.
  /// Throws InputError if the program is no worker that this release can talk to.
  Outcome wait(double timeout_s, const Tick& tick = {});

  /// For a job of turns: waits until it is ready for one, and suspends it, so that not even a spinning thread
  /// of its own runs. False if it will take none, and `wait` then says why.
  bool await_ready(double timeout_s, const Tick& tick = {});
  /// Lets it go on, for this turn.
  void give(protocol::Turn turn);

 private:
  Position position() const;
  /// True if it answered, and false if it is over.
  bool watch(double timeout_s, const Tick& tick);

  std::string program_;
  os::File report_ = os::File::anonymous();
  os::File log_ = os::File::anonymous();
  os::File answers_;
  os::File turns_;
  os::Mapping page_;
  protocol::Progress* progress_ = nullptr;
  std::optional<os::Child> child_;
  bool is_over_ = false;
  std::optional<os::Ending> ending_;  ///< If it ended by itself.
};

/// Seconds on a monotonic clock.
double now_s();

InputError cannot_start(const std::string& program, const std::system_error& error);
/// "; it last printed: ...", or nothing.
std::string last_words(const Outcome& outcome);
/// What ended a worker on this pipeline, by a crash, a hang or an error.
result::LaneError error_of(const Outcome& outcome, const spec::Case& pipeline);

}  // namespace tapibench::driver
