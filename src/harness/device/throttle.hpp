#pragma once

#include "result/machine.hpp"

namespace tapibench::device {

/// The clock ticks in which the machine's cores worked, and those in which a hypervisor kept them waiting.
struct Ticks {
  double worked = 0;
  double stolen = 0;

  /// Nothing if too few passed to tell.
  std::optional<double> stolen_share() const;
};

/// The text of /proc/stat.
std::string read_ticks();
/// None if the two readings do not say.
Ticks ticks_between(const std::string& stat_before, const std::string& stat_after);

/// What holds the machine back, from its construction on.
class ThrottleWatch {
 public:
  ThrottleWatch();
  /// Call it often. ARM boards count no thermal events, and show only whether they are throttling now.
  void look(double now_s);
  Throttling finish();

 private:
  void note_cooling();

  Throttling seen_;  ///< With the counters as they were at the start.
  std::string stat_at_start_;
  double next_look_s_ = 0;
};

}  // namespace tapibench::device
