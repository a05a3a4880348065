#pragma once

#include "harness/driver/gather.hpp"

namespace tapibench::driver {

/// How many processes a case gets, and how long each measures. docs/method.md gives the reasons.
struct Plan {
  int least_processes = 0;
  int most_processes = 0;
  double budget_s = 0;
  double slow_budget_s = 0;   ///< For a slow device, whose processes have few samples, so that it needs many.
  double cheap_check_ms = 0;  ///< Outputs are checked in every process if that takes less than this.
  protocol::Schedule schedule;

  static Plan of(const result::Settings& settings);
  /// One short process, for the checks and the observations.
  static Plan inspection();
  protocol::Schedule next_schedule(const Gatherer& gathered) const;
  /// `after_another_s` is what the case would have taken after one more process.
  bool is_met(const Gatherer& gathered, double after_another_s) const;
};

}  // namespace tapibench::driver
