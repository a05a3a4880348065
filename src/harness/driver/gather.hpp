#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/protocol/job.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::driver {

/// Turns what the processes of one case recorded into its figures.
class Gatherer {
 public:
  Gatherer(const spec::Case& pipeline, const Names& lanes);

  void add(protocol::Report report);
  void end_lane(const std::string& lane, result::Status status, const std::string& reason);

  Names live_lanes() const;
  /// How many processes have measured every live lane.
  int processes() const;
  bool wants_check(double cheap_ms) const;
  /// Whether a live lane's iterations have been so long that a process takes few samples.
  bool is_slow() const;
  bool wants_observation() const;
  bool observed() const { return observations_ > 0; }
  std::map<std::string, int> depths() const;
  /// Among the live lanes' totals, and the stages that matter to them.
  double widest_uncertainty() const;

  void fill(result::Case& into) const;

 private:
  /// A lane's record in each process; an empty one where it did not run.
  using Records = std::vector<protocol::LaneRecord>;

  result::Lane lane(const std::string& name) const;
  result::Stage stage(const std::string& lane, size_t index) const;
  /// Mat's records, unless that is the lane itself or was not run.
  const Records* baseline(const std::string& lane) const;

  const spec::Case& case_;
  Names lanes_;
  std::map<std::string, Records> records_;
  std::map<std::string, protocol::LaneRecord> ended_;
  std::map<std::string, std::string> untimed_;  ///< By lane: the first timed stage that it cannot run.
  std::optional<uint64_t> peak_bytes_;
  int observations_ = 0;
  std::vector<std::optional<result::Floor>> floors_;
  std::vector<std::vector<double>> compute_ms_;
  std::vector<std::vector<double>> compute_cpu_ms_;
  std::vector<std::vector<double>> memory_ms_;
};

}  // namespace tapibench::driver
