#include "harness/driver/figures.hpp"

#include <algorithm>
#include <functional>

#include "core/stats/stats.hpp"
#include "harness/lanes/lane.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::driver {
namespace {

/// Takes a stage's observation from the process with the median device time. If any process saw it run
/// elsewhere, it is "mixed".
void pick_observation(const Records& records, size_t stage, result::Observation& into) {
  std::vector<result::Observation> seen;
  for (const LaneRecord& record : records) {
    if (record.stages[stage].observation && !record.resident_ms.empty())
      seen.push_back(*record.stages[stage].observation);
  }
  if (seen.empty()) return;
  const auto total = [](const result::Observation& o) {
    return o.device_ms.value_or(0) + o.transfer_ms.value_or(0) + o.allocation_ms.value_or(0);
  };
  std::sort(seen.begin(), seen.end(), [&](const auto& a, const auto& b) { return total(a) < total(b); });
  into = seen[(seen.size() - 1) / 2];
  for (const LaneRecord& record : records) {
    const auto& other = record.stages[stage].observation;
    if (other && other->ran_on != into.ran_on) into.ran_on = result::RanOn::kMixed;
  }
}

/// After a failure OpenCV uses the CPU, so that some timed samples are unlike the iterations observed later.
bool was_timed_after_failure(const Records& records, const std::string& stage, size_t index,
                             bool reads_input) {
  using Call = result::Failure::Call;
  bool unbuilt = false;
  bool observed_unbuilt = false;
  for (const LaneRecord& record : records) {
    for (const result::Failure& failure : record.failures) {
      const bool in_its_upload = reads_input && !failure.stage && failure.call == Call::kAllocation;
      if ((failure.stage != stage && !in_its_upload) || record.resident_ms.empty()) continue;
      // A buffer that the device refused stays on the host, but observing makes the buffers anew.
      if (failure.while_timing || failure.call == Call::kAllocation) return true;
      if (failure.call == Call::kBuild)
        (record.stages[index].observation ? observed_unbuilt : unbuilt) = true;
    }
  }
  return unbuilt && !observed_unbuilt;
}

result::Placed place_of(const protocol::UnitRecord& unit) {
  if (unit.generated) return result::Placed::kGenerated;
  return unit.on_mat ? result::Placed::kMat : result::Placed::kUMat;
}

}  // namespace

std::optional<result::Timing> timing(const Records& records, const Figure& figure) {
  std::vector<std::vector<double>> samples;
  for (const LaneRecord& record : records) samples.push_back(figure(record));
  return result::Timing::of(std::move(samples));
}

std::optional<result::Speedup> speedup(const Records* base, const Records& records, const Figure& figure) {
  stats::Samples ratios;
  for (size_t i = 0; base != nullptr && i < records.size(); ++i) {
    const std::vector<double>& theirs = figure((*base)[i]);
    const std::vector<double>& ours = figure(records[i]);
    if (!theirs.empty() && !ours.empty() && stats::median(ours) > 0)
      ratios.push_back(stats::median(theirs) / stats::median(ours));
  }
  if (ratios.empty()) return std::nullopt;
  const stats::Estimate estimate = stats::across_processes(ratios);
  return result::Speedup{estimate.value, estimate.low, estimate.high};
}

void allow_for_drift(const result::Timing& load, result::Lane& lane) {
  std::vector figures = {&lane.resident,  &lane.end_to_end, &lane.end_to_end_pinned, &lane.streamed,
                         &lane.pipelined, &lane.upload,     &lane.download};
  for (result::Stage& stage : lane.stages)
    figures.insert(figures.end(), {&stage.time, &stage.without_transfers});
  for (result::Variant& variant : lane.variants) figures.push_back(&variant.time);
  for (std::optional<result::Timing>* figure : figures) {
    if (*figure) (*figure)->allow_for_drift(load);
  }
}

void add_cpu_use(const Records& records, result::Lane& lane) {
  double cpu_ms = 0;
  double wall_ms = 0;
  double iterations = 0;
  for (const LaneRecord& record : records) {
    cpu_ms += record.cpu_ms;
    wall_ms += record.cpu_wall_ms;
    iterations += record.cpu_iterations;
  }
  if (cpu_ms <= 0 || wall_ms <= 0) return;  // A coarse CPU clock may not have ticked.
  lane.cpu_ms = cpu_ms / iterations;
  lane.cpu_load = cpu_ms / wall_ms;
}

void judge_settling(const Records& records, result::Lane& lane) {
  const auto warm = stats::median_of(records, [](const LaneRecord& r) {
    return r.warmed_up ? std::optional<double>(*r.warmed_up) : std::nullopt;
  });
  const auto quiet = stats::median_of(
      records, [](const LaneRecord& r) { return r.quiet ? std::optional<double>(*r.quiet) : std::nullopt; });
  if (quiet) lane.quiet = *quiet >= 0.5;
  if (warm) lane.warmed_up = *warm >= 0.5;
  if (lane.warmed_up == false) lane.settled = false;
  for (const auto* figure : {&lane.resident, &lane.end_to_end}) {
    const auto uncertainty = *figure ? (*figure)->uncertainty() : std::nullopt;
    if (uncertainty)
      lane.settled = lane.settled.value_or(true) && *uncertainty <= result::kSettledUncertainty;
  }
}

void add_observations(const Records& records, const spec::Case& pipeline, result::Lane& lane) {
  for (size_t i = 0; i < lane.stages.size(); ++i) pick_observation(records, i, lane.stages[i]);
  for (const LaneRecord& record : records) {
    if (!record.tapped) continue;
    lane.builds = record.builds;
    if (!lane.failures) lane.failures.emplace();
    for (const result::Failure& failure : record.failures) result::add_failure(*lane.failures, failure);
    if (record.peak_device_bytes) lane.peak_device_bytes = record.peak_device_bytes;
  }
  for (size_t i = 0; i < lane.stages.size(); ++i) {
    result::Stage& stage = lane.stages[i];
    const std::vector<int> reads = pipeline.stages[i].reads();
    const bool reads_input = std::any_of(reads.begin(), reads.end(), [&](int buffer) {
      return pipeline.buffers[pipeline.buffers[buffer].root].input >= 0;
    });
    if (stage.ran_on == result::RanOn::kDevice &&
        was_timed_after_failure(records, stage.name, i, reads_input))
      stage.ran_on = result::RanOn::kMixed;
  }
}

void add_units(const Records& records, const lanes::Kind& kind, result::Lane& lane) {
  const bool groups = kind.merges_stages;
  const auto described =
      std::find_if(records.begin(), records.end(), [](const LaneRecord& r) { return !r.units.empty(); });
  if (described == records.end()) return;
  if (groups) lane.groups.emplace();
  for (size_t i = 0; i < described->units.size(); ++i) {
    const protocol::UnitRecord& unit = described->units[i];
    const result::Stage whole = lane.stages[unit.last];
    result::Group group{{}, whole.time, whole.kernels, whole.device_ms, std::nullopt, unit.why_it_ends};
    for (const LaneRecord& record : records) {
      if (i < record.units.size() && record.units[i].check)
        result::keep_worst(group.check, *record.units[i].check);
    }
    for (const size_t index : lanes::stages_of(unit)) {
      result::Stage& stage = lane.stages[index];
      group.stages.push_back(stage.name);
      stage.generated = unit.generated;
      if (unit.generated && unit.first == unit.last) stage.exact = unit.exact;
      stage.peer = unit.peer;
      if (unit.peer && unit.peer->calls) stage.ran_on = result::RanOn::kDevice;
      if (!unit.uncovered.empty()) stage.uncovered = unit.uncovered;
      if (!unit.why_placed.empty()) stage.why_placed = unit.why_placed;
      if (kind.is_compiled()) stage.placed = place_of(unit);
      if (unit.on_mat) stage.ran_on = result::RanOn::kCpu;
      if (unit.first == unit.last) continue;
      static_cast<result::Observation&>(stage) = {whole.ran_on};
      stage.time = stage.without_transfers = std::nullopt;
      stage.enqueue_ms = stage.first_call_ms = std::nullopt;
      stage.speedup.reset();
    }
    if (groups) lane.groups->push_back(std::move(group));
  }
}

void add_variants(const Records& records, result::Lane& lane) {
  for (const LaneRecord& record : records) {
    if (lane.variants.empty()) lane.variants = record.variants;
  }
  for (result::Variant& variant : lane.variants) {
    std::vector<std::vector<double>> sums(records.size());
    for (size_t i = 0; i < lane.stages.size(); ++i) {
      for (size_t process = 0; process < records.size() && contains(variant.stages, lane.stages[i].name);
           ++process) {
        const std::vector<double>& times = records[process].stages[i].time_ms;
        sums[process].resize(times.size());
        std::transform(times.begin(), times.end(), sums[process].begin(), sums[process].begin(),
                       std::plus<>());
      }
    }
    variant.time = result::Timing::of(std::move(sums));
  }
}

void add_floor(const std::vector<std::optional<result::Floor>>& floors, result::Case& measured) {
  using result::Floor;
  const auto middle = [&](auto member) {
    return stats::median_of(floors, [&](const std::optional<Floor>& one) {
      return one ? std::optional<double>((*one).*member) : std::nullopt;
    });
  };
  const auto launch_ms = middle(&Floor::launch_ms);
  if (!launch_ms) return;
  const Floor floor{*launch_ms, middle(&Floor::copy_gb_per_s), middle(&Floor::upload_gb_per_s),
                    middle(&Floor::download_gb_per_s)};
  measured.floor = floor;
  for (auto& entry : measured.lanes) {
    for (result::Stage& stage : entry.second.stages) {
      if (floor.copy_gb_per_s && stage.data_bytes > 0U)
        stage.floor_ms =
            floor.launch_ms + static_cast<double>(*stage.data_bytes) / *floor.copy_gb_per_s / 1e6;
    }
  }
}

void forget_totals(result::Case& measured, const std::string& name, const std::string& stage) {
  result::Lane& lane = measured.lanes.at(name);
  lane.untimed_stage = stage;
  lane.resident = lane.end_to_end = lane.end_to_end_pinned = lane.streamed = lane.pipelined = std::nullopt;
  lane.first_call_ms = lane.cpu_ms = lane.cpu_load = std::nullopt;
  lane.pipelined_depth.reset();
  lane.settled.reset();
  const auto is_untimed = [&](const std::string& part) { return !lane.stage(part)->time; };
  const auto is_partial = [&](const result::Variant& variant) {
    return std::any_of(variant.stages.begin(), variant.stages.end(), is_untimed);
  };
  lane.variants.erase(std::remove_if(lane.variants.begin(), lane.variants.end(), is_partial),
                      lane.variants.end());
  if (lanes::on_device(name)) {  // Mat did the stage in its place.
    lane.upload = lane.download = std::nullopt;
    lane.chain.reset();
  }
  lane.speedup = {};
  lane.speedup_over.clear();
  for (auto& entry : measured.lanes) {
    if (!lanes::on_device(name)) entry.second.speedup = {};
    entry.second.speedup_over.erase(name);
  }
}

}  // namespace tapibench::driver
