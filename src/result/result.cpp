#include "result/result.hpp"

#include <algorithm>
#include <tuple>

#include "core/stats/stats.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::result {

const Names& names_of(Match /*match*/) {
  static const Names names = {"match", "mismatch"};
  return names;
}

const Names& names_of(Status /*status*/) {
  static const Names names = {"ok", "error", "crashed", "timeout", "skipped"};
  return names;
}

const Names& names_of(Crossover::Verdict /*verdict*/) {
  static const Names names = {"overtakes", "always", "never", "unclear"};
  return names;
}

std::optional<Timing> Timing::of(std::vector<std::vector<double>> samples_ms) {
  Timing timing;
  stats::Samples all;
  for (std::vector<double>& process : samples_ms) {
    all.insert(all.end(), process.begin(), process.end());
    if (!process.empty()) timing.samples_ms.push_back(std::move(process));
  }
  if (all.empty()) return std::nullopt;
  const stats::Estimate estimate = stats::across_processes(timing.process_medians());
  timing.median_ms = estimate.value;
  timing.low_ms = estimate.low;
  timing.high_ms = estimate.high;
  timing.min_ms = *std::min_element(all.begin(), all.end());
  timing.p95_ms = stats::quantile(all, 0.95);
  return timing;
}

void Timing::allow_for_drift(const Timing& load) {
  // Whole runs on a shared machine differ by about half as much as the load's times do within one, even after
  // a calm one. But a figure that hardly varied meanwhile, as a GPU's may not, does not feel that machine's
  // state.
  constexpr double kOfLoad = 0.5;
  constexpr double kOfOwn = 2;
  const double drift =
      std::min(kOfLoad * stats::spread_of(load.samples_ms), kOfOwn * stats::spread_of(samples_ms));
  const stats::Estimate estimate = stats::across_processes(process_medians(), drift);
  low_ms = estimate.low;
  high_ms = estimate.high;
}

std::vector<double> Timing::process_medians() const {
  std::vector<double> medians;
  for (const std::vector<double>& process : samples_ms) {
    if (!process.empty()) medians.push_back(stats::median(process));
  }
  return medians;
}

std::optional<double> Timing::uncertainty() const {
  return high_ms && median_ms > 0 ? std::optional(*high_ms / median_ms - 1) : std::nullopt;
}

void keep_worst(std::optional<Check>& kept, const Check& other) {
  const auto badness = [](const Check& check) {
    return std::tuple(check.status, check.mismatch_fraction, !check.max_abs_diff, check.max_abs_diff);
  };
  const bool trivial = other.trivial && (!kept || kept->trivial);
  const auto distance_px = std::max(other.distance_px, kept ? kept->distance_px : std::nullopt);
  const auto overlap =
      kept && kept->overlap ? std::min(*kept->overlap, other.overlap.value_or(1)) : other.overlap;
  if (!kept || badness(other) > badness(*kept)) kept = other;
  kept->trivial = trivial;
  kept->distance_px = distance_px;
  kept->overlap = overlap;
}

const Stage* Lane::stage(const std::string& name) const {
  const auto found =
      std::find_if(stages.begin(), stages.end(), [&](const Stage& stage) { return stage.name == name; });
  return found == stages.end() ? nullptr : &*found;
}

bool Lane::all_on_cpu() const {
  return std::all_of(stages.begin(), stages.end(),
                     [](const Stage& stage) { return stage.once || stage.ran_on == RanOn::kCpu; });
}

bool Lane::mismatched() const {
  return std::any_of(stages.begin(), stages.end(), [](const Stage& stage) { return stage.mismatched(); });
}

const Names& names_of(Placed /*type*/) {
  static const Names names = {"generated", "umat", "mat"};
  return names;
}

bool Lane::fell_back() const {
  return std::any_of(stages.begin(), stages.end(),
                     [](const Stage& stage) { return !stage.once && stage.fell_back(); });
}

const Lane* Case::lane(const std::string& name) const {
  const auto found = lanes.find(name);
  return found == lanes.end() ? nullptr : &found->second;
}

const Lane* Case::ok_lane(const std::string& name) const {
  const Lane* found = lane(name);
  return found != nullptr && found->status == Status::kOk ? found : nullptr;
}

Names Case::lane_order() const {
  Names order;
  for (const auto& entry : lanes) order.push_back(entry.first);
  const auto place = [](const std::string& name) {
    return std::find(tapibench::lanes::names().begin(), tapibench::lanes::names().end(), name);
  };
  std::stable_sort(order.begin(), order.end(),
                   [&](const std::string& a, const std::string& b) { return place(a) < place(b); });
  return order;
}

std::string lane_title(const std::string& lane) { return lanes::kind_of(lane).title; }

}  // namespace tapibench::result
