#include "harness/driver/gather.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/stats/stats.hpp"
#include "harness/driver/figures.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::driver {
namespace {

bool matters(const result::Stage& stage, const result::Lane& lane) {
  constexpr double kShareThatMatters = 0.1;
  return stage.time && lane.resident && stage.time->median_ms >= kShareThatMatters * lane.resident->median_ms;
}

}  // namespace

Gatherer::Gatherer(const spec::Case& pipeline, const Names& lanes) : case_(pipeline), lanes_(lanes) {
  for (const std::string& lane : lanes) records_[lane] = {};
}

void Gatherer::add(protocol::Report report) {
  for (auto& entry : records_) entry.second.emplace_back();
  for (LaneRecord& record : report.lanes) {
    for (size_t i = 0; i < record.stages.size(); ++i) {
      if (!record.stages[i].is_untimed) continue;
      record.stages[i] = {};
      if (!case_.stages[i].once) untimed_.emplace(record.lane, case_.stages[i].name);
    }
    if (record.status != result::Status::kOk) ended_[record.lane] = record;
    if (!record.lane.empty()) records_.at(record.lane).back() = std::move(record);
  }
  for (auto& entry : records_) entry.second.back().stages.resize(case_.stages.size());
  peak_bytes_ = std::max(peak_bytes_, report.peak_resident_bytes);
  if (report.done) ++observations_;
  floors_.push_back(report.floor);
  compute_ms_.push_back(std::move(report.compute_ms));
  compute_cpu_ms_.push_back(std::move(report.compute_cpu_ms));
  memory_ms_.push_back(std::move(report.memory_ms));
}

void Gatherer::end_lane(const std::string& lane, result::Status status, const std::string& reason) {
  ended_[lane].status = status;
  ended_[lane].error = {std::nullopt, reason};
}

Names Gatherer::live_lanes() const {
  Names live;
  std::copy_if(lanes_.begin(), lanes_.end(), std::back_inserter(live),
               [&](const std::string& lane) { return ended_.count(lane) == 0; });
  return live;
}

int Gatherer::processes() const {
  const Records& records = records_.at(live_lanes().front());
  return static_cast<int>(std::count_if(records.begin(), records.end(),
                                        [](const LaneRecord& r) { return !r.resident_ms.empty(); }));
}

bool Gatherer::wants_check(double cheap_ms) const {
  double cost_ms = 0;
  for (const std::string& lane : live_lanes()) {
    if (!lanes::on_device(lane)) continue;
    const auto cost = stats::median_of(records_.at(lane), [](const LaneRecord& r) {
      return r.check_ms > 0 ? std::optional(r.check_ms) : std::nullopt;
    });
    if (!cost) return true;
    cost_ms += *cost;
  }
  return cost_ms < cheap_ms;
}

bool Gatherer::is_slow() const {
  const Names live = live_lanes();
  return std::any_of(live.begin(), live.end(), [&](const std::string& name) {
    const auto resident = timing(records_.at(name), &LaneRecord::resident_ms);
    return resident && resident->median_ms > protocol::kSlowIterationMs;
  });
}

bool Gatherer::wants_observation() const {
  // Kernel times vary between processes as all times do, so three are observed if that is cheap.
  return observations_ < (is_slow() ? 1 : 3);
}

std::map<std::string, int> Gatherer::depths() const {
  std::map<std::string, int> depths;
  for (const auto& [lane, records] : records_) {
    for (const LaneRecord& record : records) {
      if (record.depth) depths.emplace(lane, *record.depth);
    }
  }
  return depths;
}

double Gatherer::widest_uncertainty() const {
  double widest = 0;
  const auto widen = [&](const result::Timing& figure) {
    widest = std::max(widest, figure.uncertainty().value_or(std::numeric_limits<double>::infinity()));
  };
  for (const std::string& name : live_lanes()) {
    const result::Lane figures = lane(name);
    widen(*figures.resident);
    widen(*figures.end_to_end);
    for (const result::Stage& stage : figures.stages) {
      if (matters(stage, figures)) widen(*stage.time);
    }
  }
  return widest;
}

const Records* Gatherer::baseline(const std::string& lane) const {
  return lanes::on_device(lane) && records_.count(lanes::kMat) != 0 ? &records_.at(lanes::kMat) : nullptr;
}

result::Stage Gatherer::stage(const std::string& lane, size_t index) const {
  const Records& records = records_.at(lane);
  const spec::Stage& declared = case_.stages[index];
  result::Stage stage;
  stage.name = declared.name;
  stage.op = declared.op->name;
  stage.once = declared.once;
  stage.in_place = case_.in_place(declared, lane);
  stage.placed_on_cpu = declared.on_cpu && lanes::on_device(lane) && !lanes::kind_of(lane).is_peer() &&
                        (!lanes::kind_of(lane).is_compiled() || declared.operands.empty());
  stage.allow = declared.allow;
  const Figure time = [&](const LaneRecord& r) -> const auto& { return r.stages[index].time_ms; };
  stage.time = timing(records, time);
  stage.without_transfers = timing(
      records, [&](const LaneRecord& r) -> const auto& { return r.stages[index].without_transfers_ms; });
  stage.speedup = speedup(baseline(lane), records, time);
  const auto enqueue = timing(
      records, [&](const LaneRecord& r) -> const auto& { return r.stages[index].enqueue_ms; });
  if (enqueue) stage.enqueue_ms = enqueue->median_ms;
  stage.first_call_ms =
      stats::median_of(records, [&](const LaneRecord& r) { return r.stages[index].first_call_ms; });
  for (const LaneRecord& record : records) {
    if (record.stages[index].check) result::keep_worst(stage.check, *record.stages[index].check);
  }
  if (!lanes::on_device(lane)) stage.ran_on = result::RanOn::kCpu;
  return stage;
}

result::Lane Gatherer::lane(const std::string& name) const {
  const Records& records = records_.at(name);
  result::Lane lane;
  lane.resident = timing(records, &LaneRecord::resident_ms);
  lane.end_to_end = timing(records, &LaneRecord::end_to_end_ms);
  lane.end_to_end_pinned = timing(records, &LaneRecord::end_to_end_pinned_ms);
  lane.streamed = timing(records, &LaneRecord::streamed_ms);
  for (const LaneRecord& record : records) {
    if (record.pinned_error) lane.pinned_error = record.pinned_error;
  }
  lane.pipelined = timing(records, &LaneRecord::pipelined_ms);
  lane.upload = timing(records, &LaneRecord::upload_ms);
  lane.download = timing(records, &LaneRecord::download_ms);
  lane.speedup = {speedup(baseline(name), records, &LaneRecord::resident_ms),
                  speedup(baseline(name), records, &LaneRecord::end_to_end_ms)};
  const lanes::Kind kind = lanes::kind_of(name);
  for (const std::string& other : lanes_) {
    if (!contains(kind.compared_with, other) && !(kind.rivals_peers && lanes::kind_of(other).is_peer()))
      continue;
    lane.speedup_over[other] = {speedup(&records_.at(other), records, &LaneRecord::resident_ms),
                                speedup(&records_.at(other), records, &LaneRecord::end_to_end_ms)};
  }
  lane.host_memory = kind.pinned ? "pinned" : "ordinary";
  lane.first_call_ms = stats::median_of(records, &LaneRecord::first_call_ms);
  lane.startup_ms = stats::median_of(records, &LaneRecord::startup_ms);
  if (lane.pipelined) lane.pipelined_depth = depths().at(name);
  add_cpu_use(records, lane);

  for (size_t i = 0; i < case_.stages.size(); ++i) lane.stages.push_back(stage(name, i));
  add_observations(records, case_, lane);
  add_variants(records, lane);
  if (const auto load = result::Timing::of(compute_ms_)) allow_for_drift(*load, lane);
  add_units(records, kind, lane);
  judge_settling(records, lane);
  for (const LaneRecord& record : records) {
    if (!lane.chain) lane.chain = record.chain;
  }
  if (const auto ended = ended_.find(name); ended != ended_.end()) {
    lane.status = ended->second.status;
    lane.error = ended->second.error;
  } else if (!lane.resident) {
    lane.status = result::Status::kSkipped;
    lane.error = {std::nullopt, "the run was interrupted before this was timed"};
  }
  return lane;
}

void Gatherer::fill(result::Case& into) const {
  for (const std::string& name : lanes_) into.lanes[name] = lane(name);
  for (const auto& [name, stage] : untimed_) forget_totals(into, name, stage);
  into.peak_worker_bytes = peak_bytes_;
  add_floor(floors_, into);
  into.calibration = {result::Timing::of(compute_ms_), result::Timing::of(memory_ms_),
                      result::Timing::of(compute_cpu_ms_)};
}

}  // namespace tapibench::driver
