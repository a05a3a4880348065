#pragma once

#include "harness/analysis/findings.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "result/result.hpp"

namespace tapibench::analysis {

/// The case that a finder looks at, and where it puts what it finds.
struct LaneContext {
  const result::Result& run;
  const result::Case& measured;
  const std::string& lane_name;
  const result::Lane& lane;
  std::vector<result::Finding>& findings;

  bool on_opencl() const { return lanes::on_device(lane_name); }
  std::string title() const { return result::lane_title(lane_name); }
  /// Adds a finding about this lane, or one of its stages.
  result::Finding& add(const char* code, const result::Stage* stage, std::string message,
                       std::map<std::string, Plain> evidence) const;
};

// Each is called once for each lane.
void find_wrong_outputs(const LaneContext& context);
void find_fallbacks(const LaneContext& context);
void find_overheads(const LaneContext& context);
void find_long_run_troubles(const LaneContext& context);
void find_unfair_conditions(const LaneContext& context);

}  // namespace tapibench::analysis
