// Whether a time has changed by more than noise and the machine explain.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "comparing.hpp"
#include "tapibench/base/units.hpp"

namespace tapibench::analysis {
namespace {

/// The chance that any figure of a comparison fails when all lie exactly on the threshold. Unchanged figures
/// lie a whole threshold below that, so they fail far more rarely.
constexpr double kFamilyRisk = 0.05;
/// Vector code has been seen to feel a busy machine twice as much as the calibration does, and other code
/// half.
constexpr double kSensitivity = 2;

std::string what_would_settle(const Estimated& figure, double limit, double half_width) {
  constexpr double kMostRuns = 16;
  // The estimate below takes the interval as it is, and so few processes widen it many times over.
  if (figure.processes < 5)
    return fmt::format("{} processes say too little; run without --quick, or with --processes 5 or more",
                       figure.processes);
  const double margin = std::abs(figure.difference.log_ratio - limit);
  // The error falls with the root of the count. The margin is itself uncertain, so ask for half as much
  // again.
  const double needed = std::ceil(1.5 * figure.runs * std::pow(half_width / std::max(margin, 1e-9), 2));
  if (needed > kMostRuns)
    return "it is too near the threshold for more runs to settle; use a quieter machine, or a wider "
           "--threshold";
  return fmt::format("about {:.0f} runs on each side would settle it; give folders of results",
                     std::exp2(std::ceil(std::log2(std::max(needed, 2.0)))));
}

double half_width_of(const stats::Difference& difference, double extra_variance, double risk) {
  return stats::t_quantile(1 - risk, difference.freedom) *
         std::sqrt(difference.error * difference.error + extra_variance);
}

/// If the stage's own time is surely past the limit, the number of comparisons has been allowed for, and its
/// share need only clear the machine. Not so where a stage can drift unseen by the loads: on a GPU, or among
/// short stages.
bool share_is_past(const Estimated& figure, double limit, double risk, bool time_is_past) {
  if (!figure.share) return false;
  if (time_is_past && figure.on_host && figure.share_drift_variance == 0) risk = kFamilyRisk;
  const stats::Difference& share = figure.share->beside_others;
  return share.log_ratio - half_width_of(share, figure.share_drift_variance, risk) > limit;
}

/// What a stage may lose beside the others to a far slower machine alone, as a logarithm. On PoCL, a blur
/// has lost 6% where a load took 1.5 times as long, and 26% at 3.5 times.
double uneven_loss(const Estimated& figure, const MachineChange& machine) {
  constexpr double kEvenUpTo = 1.5;
  constexpr double kUnevenPart = 0.25;
  return figure.on_host ? kUnevenPart * std::max(0.0, machine.most - std::log(kEvenUpTo)) : 0;
}

/// A small stage may feel a slower machine far more than the rest do, and on the host it may even lose time
/// when the rest gain. And when another program takes a core, each stage on those cores loses by how well it
/// was spread over them.
bool shares_compare(const Estimated& figure, const MachineChange& machine) {
  if (figure.on_host && machine.crowded) return false;
  return figure.major || !(machine.slowdown() || (figure.on_host && machine.sped_up()));
}

/// A stage that is slower beside the others may only have been left behind, so its own time must have risen.
bool own_time_rose(const Estimated& figure, double limit, const MachineChange& machine) {
  const double least = std::max(0.0, limit + machine.least / kSensitivity);
  const double rise = figure.difference.log_ratio;
  const double half_of_share = figure.share->beside_others.log_ratio / 2;
  if (rise - (rise > half_of_share ? 0 : figure.difference.error) > least) return true;
  // Faster cores hide the rise of a stage that runs on them.
  if (figure.on_host && machine.sped_up() && rise - machine.gain > std::max(limit, half_of_share))
    return true;
  // A baseline that was often disturbed hides it too, except from its fastest processes.
  return machine.sped_up() && figure.share->fastest_rise > least;
}

/// Transfers wander with the host's memory, and may blur a rise in the rest of a stage. That rest is known
/// from observed iterations alone, so the timed ones must show a rise past the threshold too, if not surely.
bool is_past_without_transfers(const Estimated& figure, double threshold, double risk,
                               const MachineChange& machine) {
  if (!figure.without_transfers) return false;
  double timed_rise = figure.difference.log_ratio;
  // A share also rises when the other stages get better, so it counts only as far as the machine has gained.
  if (figure.share)
    timed_rise = std::clamp(figure.share->beside_others.log_ratio, timed_rise,
                            timed_rise + std::log(machine.masking_factor()));
  const auto& [work, work_ms] = *figure.without_transfers;
  const double sure_rise =
      work.log_ratio - half_width_of(work, figure.drift_variance, risk) - kSensitivity * machine.most;
  return timed_rise > std::log1p(threshold) &&
         work_ms * std::expm1(sure_rise) > threshold * figure.change.base_ms;
}

}  // namespace

TimeChange judge(Estimated figure, double threshold, size_t comparisons, const MachineChange& machine) {
  TimeChange& change = figure.change;
  if (change.verdict == Verdict::kNegligible) return change;
  const stats::Difference& difference = figure.difference;
  if (difference.freedom <= 0) {
    change.note = "one process gives no interval; run both sides with --processes 5 or more";
    return change;
  }
  const double limit = std::log1p(threshold);
  const double risk = kFamilyRisk / static_cast<double>(comparisons);
  const double half_width = half_width_of(difference, figure.drift_variance, risk);
  const bool past_any_machine = difference.log_ratio - half_width - kSensitivity * machine.most > limit;
  const auto machine_ratio = machine.slowdown();
  const bool share_rose = share_is_past(figure, limit + uneven_loss(figure, machine), risk,
                                        difference.log_ratio - half_width > limit);
  const bool past_its_lane =
      share_rose && shares_compare(figure, machine) && own_time_rose(figure, limit, machine);
  if (past_any_machine || past_its_lane) {
    if (!past_any_machine)
      change.note = fmt::format("it is {} slower beside the lane's other stages{}",
                                format_percent(std::expm1(figure.share->beside_others.log_ratio)),
                                machine.sped_up() ? ", and BASE's machine was slower" : "");
    change.verdict = Verdict::kRegression;
  } else if (is_past_without_transfers(figure, threshold, risk, machine)) {
    const auto& [work, work_ms] = *figure.without_transfers;
    change.note = fmt::format("apart from its transfers, it went from {} to {}", format_ms(work_ms),
                              format_ms(work_ms * std::exp(work.log_ratio)));
    change.verdict = Verdict::kRegression;
  } else if (share_rose && machine.sped_up()) {
    change.note =
        "it lost beside the lane's other stages, and BASE's machine was slower; run BASE again when it is "
        "quiet";
  } else if (const double most = *change.high * machine.masking_factor(); most <= 1 + threshold) {
    change.verdict = most < 1 / (1 + threshold) ? Verdict::kFaster : Verdict::kOk;
  } else if (*change.high <= 1 + threshold) {
    change.note =
        fmt::format("BASE's machine was {} slower, which could hide a rise; run BASE again when it is quiet",
                    format_percent(std::expm1(-machine.least)));
  } else if (machine_ratio) {
    change.note = fmt::format("the machine itself was {} slower; run NEW again when it is quiet",
                              format_percent(*machine_ratio - 1));
  } else {
    change.note = what_would_settle(
        figure, limit, difference.log_ratio > limit ? half_width : std::log(*change.high / change.ratio));
  }
  return change;
}

}  // namespace tapibench::analysis
