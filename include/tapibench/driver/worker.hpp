#pragma once

#include <functional>
#include <string>

#include "tapibench/base/descriptor.hpp"
#include "tapibench/driver/process.hpp"
#include "tapibench/protocol/job.hpp"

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
  result::Status status() const {
    return end == End::kCrashed ? result::Status::kCrashed : result::Status::kTimeout;
  }
};

/// A fresh process that does one job. It starts on construction.
class Worker {
 public:
  Worker(const protocol::Job& job, const Environment& environment, int inputs_fd = -1);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Until it ends, makes no progress for `timeout_s`, or the run is interrupted. `tick` is called meanwhile.
  Outcome wait(double timeout_s, const std::function<void(const Position&)>& tick = {});

 private:
  Position position() const;

  Descriptor report_ = anonymous_file();
  Descriptor log_ = anonymous_file();
  Descriptor alive_;  ///< A pipe that closes when the worker ends.
  protocol::Progress* progress_ = nullptr;
  std::optional<Child> child_;
};

/// Seconds on a monotonic clock.
double now_s();

/// "; it last printed: ...", or nothing.
std::string last_words(const Outcome& outcome);

}  // namespace tapibench::driver
