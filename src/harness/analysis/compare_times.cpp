// The rules by which a time is judged. docs/regressions.md states them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"
#include "harness/analysis/comparing.hpp"

namespace tapibench::analysis {
namespace {

/// The logarithms of how much slower, and how much faster, NEW's machine ran either calibration load. Each is
/// less one standard error, so that the loads' own noise excuses nothing.
struct MachineChange {
  double loss = 0;
  double gain = 0;
};

MachineChange machine_change(const Pool& base, const Pool& fresh) {
  MachineChange machine;
  for (const auto load : {&result::Calibration::compute, &result::Calibration::memory}) {
    const auto level = [&](const Pool& pool) {
      std::vector<const result::Timing*> runs;
      for (const Instance& instance : pool) {
        if (const auto& timing = instance.measured->calibration.*load) runs.push_back(&*timing);
      }
      return level_of(runs);
    };
    const stats::Level before = level(base);
    const stats::Level after = level(fresh);
    if (before.count == 0 || after.count == 0) continue;
    const stats::Difference change = stats::difference(before, after);
    machine.loss = std::max(machine.loss, change.log_ratio - change.error);
    machine.gain = std::max(machine.gain, -change.log_ratio - change.error);
  }
  return machine;
}

/// How far whole runs stray: by 2%, and by half the spread of their processes, which share the machine's
/// state.
double drift_variance(const stats::Level& level, size_t runs) {
  constexpr double kRunDrift = 0.02;
  return (kRunDrift * kRunDrift + level.variance * level.count / 4) / static_cast<double>(runs);
}

void set_ratio(TimeChange& change, const stats::Estimate& ratio) {
  change.ratio = ratio.value;
  change.low = ratio.low;
  change.high = ratio.high;
}

}  // namespace

Verdict verdict_between(double low, double high, double threshold) {
  if (low > 1 + threshold) return Verdict::kRegression;
  if (high > 1 + threshold) return Verdict::kInconclusive;
  return high < 1 / (1 + threshold) ? Verdict::kFaster : Verdict::kOk;
}

std::optional<double> machine_ratio(const Pool& base, const Pool& fresh) {
  constexpr double kOwnDrift = 1.05;
  const double ratio = std::exp(machine_change(base, fresh).loss);
  return ratio > kOwnDrift ? std::optional(ratio) : std::nullopt;
}

void judge_apart(Figure& figure, size_t gated, double threshold, const Pool& base, const Pool& fresh) {
  // Vector code has been seen to feel a busy machine twice as much as the loads do.
  constexpr double kSensitivity = 2;
  TimeChange& change = figure.change;
  const stats::Level before = level_of(figure.base);
  const stats::Level after = level_of(figure.fresh);
  const stats::Difference difference = stats::difference(before, after);
  set_ratio(change, difference.estimate());
  if (!figure.is_gated()) return;
  if (!change.high) {
    change.note = "one process gives no interval; run both sides with --processes 5 or more";
    return;
  }
  const MachineChange machine = machine_change(base, fresh);
  const double error =
      std::sqrt(difference.error * difference.error + drift_variance(before, figure.base.size()) +
                drift_variance(after, figure.fresh.size()));
  const double reach =
      stats::t_quantile(1 - kFamilyRisk / static_cast<double>(gated), difference.freedom) * error;
  change.verdict = verdict_between(std::exp(difference.log_ratio - reach - kSensitivity * machine.loss),
                                   *change.high * std::exp(machine.gain), threshold);
  if (change.verdict == Verdict::kInconclusive && *change.high <= 1 + threshold)
    change.note = fmt::format("BASE's machine was {} slower, which could hide a rise",
                              format_percent(std::expm1(machine.gain)));
}

void judge_paired(Figure& figure, size_t gated, double threshold, int pairs) {
  TimeChange& change = figure.change;
  if (figure.base.empty() || figure.fresh.empty()) return;
  const stats::Difference difference =
      stats::paired_difference(figure.base[0]->samples_ms, figure.fresh[0]->samples_ms);
  set_ratio(change, difference.estimate(1 - kFamilyRisk / static_cast<double>(std::max<size_t>(gated, 1))));
  // An interval holds only for the number of pairs that was fixed beforehand.
  if (!figure.is_gated() || difference.freedom + 1 < pairs) return;
  change.verdict = verdict_between(*change.low, *change.high, threshold);
  if (change.verdict != Verdict::kInconclusive) return;
  // The reach falls with the root of the count. The margin is itself uncertain, so ask for half as many
  // again.
  constexpr double kMostPairs = 256;
  const double needed =
      1.5 * pairs *
      std::pow(std::log(*change.high / *change.ratio) / (difference.log_ratio - std::log1p(threshold)), 2);
  change.note =
      needed <= kMostPairs
          ? fmt::format("about --pairs {:.0f} would settle it", std::exp2(std::ceil(std::log2(needed))))
          : fmt::format(
                "it is too noisy, or too near the threshold, for even {:.0f} pairs; use another --threshold",
                kMostPairs);
}

}  // namespace tapibench::analysis
