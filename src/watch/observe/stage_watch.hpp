#pragma once

#include "result/observation.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::observe {

/// What the tap saw in one iteration of a stage, and the buffers that it concerns.
struct StageTrace {
  std::vector<tap::Record> records;
  std::vector<uint64_t> operands;  ///< cl_mem handles.
  std::vector<uint64_t> results;   ///< The same; 0 for an image that has no device buffer.
  uint64_t input_bytes = 0;
  uint64_t data_bytes = 0;
  bool makes_view = false;
  bool has_failed = false;  ///< At any time in this process, since OpenCV tries a build only once.
  double release_ms = 0;    ///< Freeing what this stage allocates, which OpenCV often does in a later one.
  double wall_ms = 0;       ///< From the call until the device had finished.
};

/// Where the output came from, by following the data: docs/findings.md gives the rules.
result::RanOn place_of(const StageTrace& trace);
/// For a call whose arguments are unknown: what the host reads before any kernel touches it is an operand,
/// and what it then writes is a result.
void infer_buffers(StageTrace& trace);
/// Counts are means over the iterations, and times are medians.
result::Observation summarise(const std::vector<StageTrace>& iterations);
/// Each iteration's time less that of its transfers. Empty for a stage that has none, or if theirs is
/// unknown.
std::vector<double> times_without_transfers(const std::vector<StageTrace>& iterations);

}  // namespace tapibench::observe
