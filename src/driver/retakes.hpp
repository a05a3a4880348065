#pragma once

#include <optional>
#include <vector>

#include "tapibench/device/info.hpp"
#include "tapibench/protocol/job.hpp"

namespace tapibench::driver {

/// Which of a case's processes lost so much to a hypervisor that their times are better taken again.
/// Processes are chosen by what was stolen from them alone, never by their times.
class Retakes {
 public:
  struct Take {
    protocol::Schedule schedule;
    Names lanes;
    bool observed = false;
    device::Ticks ticks;
    bool clean = false;  ///< It ended, and no call failed in it. Any other's times are evidence, and stay.
  };

  /// Adds the next process. If it repeats `repeated`, it returns the one of the two whose times are to go.
  std::optional<size_t> add(Take take, std::optional<size_t> repeated);
  /// The process that lost most, if it lost too much and one with these lanes can stand in for it.
  std::optional<size_t> worst(const Names& lanes) const;
  /// Makes a job take every time that this process took.
  void repeat(size_t process, protocol::Job& job) const;
  /// Gives the stolen share of the processes whose times stay, if any went.
  void describe(device::Throttling& throttling) const;

 private:
  std::optional<double> loss(size_t process) const { return takes_[process].ticks.stolen_share(); }

  std::vector<Take> takes_;
  std::vector<bool> dropped_;
};

}  // namespace tapibench::driver
