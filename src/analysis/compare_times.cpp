// How much each time, and the machine itself, has changed.
#include <algorithm>
#include <cmath>
#include <functional>

#include "comparing.hpp"
#include "tapibench/lanes/registry.hpp"

namespace tapibench::analysis {
namespace {

using Pick = std::function<const std::optional<result::Timing>*(const result::Case&)>;

/// A stage below this share of the resident time cannot matter, and its noise would only cost the others
/// power.
constexpr double kNegligibleShare = 0.01;
/// Less than this is the calibration's own drift.
constexpr double kSlowerMachine = 1.05;
/// How far a run strays as a whole, beyond what its processes and its calibration show.
constexpr double kRunDrift = 0.02;
constexpr double kMajorShare = 0.25;

/// The processes' medians in each run that has the figure.
std::vector<stats::Samples> medians_of(const Pool& pool, const Pick& pick) {
  std::vector<stats::Samples> runs;
  for (const Instance& instance : pool) {
    const auto* timing = pick(*instance.measured);
    if (timing != nullptr && *timing) runs.push_back((*timing)->process_medians());
  }
  return runs;
}

std::optional<Estimated> estimate(const Pool& base, const Pool& fresh, TimeChange change, const Pick& pick) {
  const stats::Level before = stats::level_of(medians_of(base, pick));
  const stats::Level after = stats::level_of(medians_of(fresh, pick));
  if (before.count == 0 || after.count == 0) return std::nullopt;
  const stats::Difference difference = stats::difference(before, after);
  const stats::Estimate ratio = difference.estimate();
  change.base_ms = std::exp(before.mean);
  change.new_ms = std::exp(after.mean);
  change.ratio = ratio.value;
  change.low = ratio.low;
  change.high = ratio.high;
  const double drift_variance =
      kRunDrift * kRunDrift * (1 / static_cast<double>(base.size()) + 1 / static_cast<double>(fresh.size()));
  Estimated figure{std::move(change), difference, static_cast<double>(std::min(base.size(), fresh.size())),
                   drift_variance};
  figure.processes = std::min(before.count, after.count);
  return figure;
}

/// The arithmetic load's wall time over its CPU time, in each process.
stats::Level crowding_of(const Pool& pool) {
  std::vector<stats::Samples> runs;
  for (const Instance& instance : pool) {
    const result::Calibration& loads = instance.measured->calibration;
    if (!loads.compute || !loads.compute_cpu) continue;
    stats::Samples wall = loads.compute->process_medians();
    const stats::Samples cpu = loads.compute_cpu->process_medians();
    if (cpu.size() != wall.size() || cpu.empty() || *std::min_element(cpu.begin(), cpu.end()) <= 0) continue;
    std::transform(wall.begin(), wall.end(), cpu.begin(), wall.begin(), std::divides<>());
    runs.push_back(std::move(wall));
  }
  return stats::level_of(runs);
}

/// How much longer a hypervisor made work on the cores, as a logarithm. Nothing unless every run says.
std::optional<double> theft_from(const Pool& pool) {
  double sum = 0;
  for (const Instance& instance : pool) {
    const auto& share = instance.measured->throttling.stolen_share;
    if (!share || *share < 0 || *share >= 1) return std::nullopt;
    sum -= std::log1p(-*share);
  }
  return sum / static_cast<double>(pool.size());
}

/// Time stolen from BASE slows its load as a neighbour would, but its stages less, so it must not cancel a
/// neighbour of NEW's.
stats::Difference crowding_change(const Pool& base, const Pool& fresh) {
  stats::Difference crowding = stats::difference(crowding_of(base), crowding_of(fresh));
  const auto before = theft_from(base);
  const auto after = theft_from(fresh);
  if (before && after) crowding.log_ratio += std::max(0.0, *before - *after);
  return crowding;
}

/// A short stage on the host can have two speeds, and keep to one for most of a run while the loads show
/// nothing. So half of its share's variance between processes is taken to be common to a run; up to a third
/// has been measured. That also moves the share of a stage that has only short ones beside it.
void allow_for_short_stages(Estimated& figure, double resident_ms) {
  if (!figure.on_host || !figure.share) return;
  const double variance = figure.share->scatter / 2;
  const bool others_are_short = figure.change.base_ms > (1 - kMajorShare) * resident_ms;
  if (!figure.major) figure.drift_variance += variance;
  if (!figure.major || others_are_short) figure.share_drift_variance = variance;
}

const result::Stage* stage_in(const result::Case& measured, const TimeChange& which) {
  const result::Lane* lane = measured.ok_lane(which.lane);
  return lane != nullptr ? lane->stage(*which.stage) : nullptr;
}

bool moves_as(const result::Stage& first, const Pool& pool, const TimeChange& which) {
  return std::all_of(pool.begin(), pool.end(), [&](const Instance& instance) {
    const result::Stage* stage = stage_in(*instance.measured, which);
    return stage != nullptr && stage->bytes_to_host == first.bytes_to_host &&
           stage->bytes_to_device == first.bytes_to_device;
  });
}

std::optional<WorkChange> change_without_transfers(const Pool& base, const Pool& fresh,
                                                   const TimeChange& which) {
  const result::Stage* first = stage_in(*base.front().measured, which);
  if (first == nullptr || !moves_as(*first, base, which) || !moves_as(*first, fresh, which))
    return std::nullopt;
  const auto figure = estimate(base, fresh, {}, [&](const result::Case& measured) {
    return &stage_in(measured, which)->without_transfers;
  });
  if (!figure || figure->difference.freedom <= 0) return std::nullopt;
  return WorkChange{figure->difference, figure->change.base_ms};
}

void estimate_lane(const Pool& base, const Pool& fresh, const std::string& name, const result::Lane& sample,
                   std::vector<Estimated>& figures) {
  const auto add = [&](TimeChange change, const auto& of_lane) -> TimeChange* {
    auto figure = estimate(base, fresh, std::move(change), [&](const result::Case& measured) {
      const result::Lane* lane = measured.ok_lane(name);
      return lane != nullptr ? of_lane(*lane) : nullptr;
    });
    return figure ? &figures.emplace_back(std::move(*figure)).change : nullptr;
  };
  const TimeChange* resident =
      add({name, {}, "resident"}, [](const result::Lane& lane) { return &lane.resident; });
  const double resident_ms = resident != nullptr ? resident->base_ms : 0;
  add({name, {}, "end_to_end"}, [](const result::Lane& lane) { return &lane.end_to_end; });
  const size_t first_stage = figures.size();
  Names gated;
  for (const result::Stage& stage : sample.stages) {
    TimeChange* change = add({name, stage.name, "stage"}, [&](const result::Lane& lane) {
      const result::Stage* same = lane.stage(stage.name);
      return same != nullptr ? &same->time : nullptr;
    });
    if (change == nullptr) continue;
    if (std::max(change->base_ms, change->new_ms) < kNegligibleShare * resident_ms) {
      change->verdict = Verdict::kNegligible;
    } else {
      gated.push_back(stage.name);
    }
  }

  const auto& device = fresh.front().run->device;
  const bool on_host = !lanes::on_device(name) || (device && device->type == device::Type::kCpu);
  // A GPU's short stages are as steady as its long ones, so each helps to cancel the others' noise. The
  // host's are not.
  const auto weights = on_host ? LaneShares::Weights::kByTime : LaneShares::Weights::kEqual;
  const LaneShares before(base, name, gated, weights);
  const LaneShares after(fresh, name, gated, weights);
  for (size_t i = first_stage; i < figures.size(); ++i) {
    Estimated& figure = figures[i];
    if (figure.change.verdict == Verdict::kNegligible) continue;
    figure.share = after.change_since(before, *figure.change.stage);
    figure.on_host = on_host;
    if (!on_host) figure.without_transfers = change_without_transfers(base, fresh, figure.change);
    figure.major = figure.change.base_ms >= kMajorShare * resident_ms;
    allow_for_short_stages(figure, resident_ms);
  }
}

}  // namespace

std::vector<Estimated> estimate_times(const Pool& base, const Pool& fresh) {
  std::vector<Estimated> figures;
  Names done;
  for (const Instance& instance : base) {
    for (const std::string& name : instance.measured->lane_order()) {
      if (contains(done, name)) continue;
      done.push_back(name);
      estimate_lane(base, fresh, name, *instance.measured->lane(name), figures);
    }
  }
  return figures;
}

std::optional<double> MachineChange::slowdown() const {
  return std::exp(most) > kSlowerMachine ? std::optional(std::exp(most)) : std::nullopt;
}

bool MachineChange::sped_up() const { return std::exp(-least) > kSlowerMachine; }

double MachineChange::masking_factor() const { return std::max(1.0, std::exp(-least) / kSlowerMachine); }

MachineChange machine_change(const Pool& base, const Pool& fresh) {
  MachineChange machine;
  const auto change_of = [&](std::optional<result::Timing> result::Calibration::*load) {
    return estimate(base, fresh, {},
                    [&](const result::Case& measured) { return &(measured.calibration.*load); });
  };
  // By CPU time, since a neighbour that has left gives nothing back to a stage with one thread.
  const auto cores = change_of(&result::Calibration::compute_cpu);
  const auto memory = change_of(&result::Calibration::memory);
  if (cores && memory)
    machine.gain = std::min(0.0, std::max(cores->difference.log_ratio, memory->difference.log_ratio));
  for (const auto& figure : {change_of(&result::Calibration::compute), memory}) {
    if (!figure) continue;
    // Less one standard error, so that the loads' own noise does not excuse a regression.
    const double change = figure->difference.log_ratio;
    machine.most = std::max(machine.most, change - figure->difference.error);
    machine.least = std::min(machine.least, change);
  }
  // Another program may have taken a core while the cores themselves got faster, and the two would cancel
  // above.
  const stats::Difference crowding = crowding_change(base, fresh);
  machine.crowded = crowding.estimate().low > kSlowerMachine;
  if (machine.crowded) machine.most = std::max(machine.most, crowding.log_ratio);
  return machine;
}

}  // namespace tapibench::analysis
