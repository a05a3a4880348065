#pragma once

#include <functional>

#include "harness/protocol/job.hpp"
#include "pipeline/spec/case.hpp"

// A lane's figures, from its record in each process.
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::driver {

using protocol::LaneRecord;
using Records = std::vector<LaneRecord>;
using Figure = std::function<const std::vector<double>&(const LaneRecord&)>;

std::optional<result::Timing> timing(const Records& records, const Figure& figure);
/// Over another lane, from each process's own ratio. `base` may be null.
std::optional<result::Speedup> speedup(const Records* base, const Records& records, const Figure& figure);

void allow_for_drift(const result::Timing& load, result::Lane& lane);
void add_cpu_use(const Records& records, result::Lane& lane);
/// Says which stages were generated. With `groups`, it moves the figures of merged stages to their group.
void add_units(const Records& records, const lanes::Kind& kind, result::Lane& lane);
void judge_settling(const Records& records, result::Lane& lane);
void add_observations(const Records& records, const spec::Case& pipeline, result::Lane& lane);
/// A variant's time is the sum of its stages' in each iteration.
void add_variants(const Records& records, result::Lane& lane);
void add_floor(const std::vector<std::optional<result::Floor>>& floors, result::Case& measured);

/// A lane that cannot run a stage has no totals, and no other lane has a speed-up over it.
void forget_totals(result::Case& measured, const std::string& name, const std::string& stage);

}  // namespace tapibench::driver
