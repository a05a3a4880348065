#pragma once

#include <map>
#include <set>

#include "result/profile.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  std::optional<double> value() const { return count > 0 ? std::optional(sum / count) : std::nullopt; }
};

/// What one call did, or several together.
struct Work {
  double calls = 0;
  double wall_ms = 0;
  std::optional<double> wait_ms = 0;  ///< Nothing if a blocking transfer's wait cannot be told from its copy.
  std::optional<double> device_ms = 0;
  double once_ms = 0;  ///< Start-up and builds.
  double build_ms = 0;
  double idle_ms = 0;  ///< Waiting for a key or a camera.
  double kernels = 0;
  double bytes_to_host = 0;
  double bytes_to_device = 0;
  double mapped_bytes = 0;         ///< To the host, where that copies nothing.
  double image_bytes_to_host = 0;  ///< Its operands, or as much, copied or mapped.
  double transfer_ms = 0;
  double allocations = 0;
  double allocated_bytes = 0;
  double allocation_ms = 0;
  double new_outputs = 0;  ///< Calls that had to allocate their own output.
  double sync_points = 0;

  void add(const Work& other);
  double cost_ms() const {
    return std::max(wall_ms - wait_ms.value_or(0) - once_ms - idle_ms, 0.0) + device_ms.value_or(0);
  }
};

/// All that is gathered about one row of a profile.
struct Tally {
  Site site;
  result::ProfileSite row;
  Work all;
  Work steady;    ///< Without a loop, all calls again.
  Mean frame_ms;  ///< Over the steady frames that call it.
  std::map<const std::vector<Value>*, uint64_t> arguments;
  std::map<result::RanOn, uint64_t> places;  ///< Of the steady calls, once there are some.
  bool has_umat = false;
  bool is_stray = false;
  bool has_mapped_input = false;  ///< A Mat from getMat was alive.
  std::optional<std::string>
      took_mat;  ///< The place of an earlier call of this method, which was given a Mat.
  std::optional<std::string> aliased_kernel;
  std::vector<result::Failure> failures;
  std::optional<result::Nearby> nearby;  ///< What a trial of its call has shown, if it fell back.

  /// The arguments of most of its calls.
  const std::vector<Value>& usual_arguments() const;
  /// Once its row is finished.
  bool fell_back() const {
    return steady.calls > 0 && has_umat && !row.is_transfer && !row.is_io &&
           row.ran_on != result::RanOn::kDevice;
  }
};

/// Adds the findings about the profile's site at this index.
void find_at_site(const Tally& tally, size_t index, result::Profile& profile);
/// Adds a finding, at the line that builds longest, if building kernels is most of the run.
void find_compile_cost(const std::vector<Tally>& tallies, result::Profile& profile);

}  // namespace tapibench::watch
