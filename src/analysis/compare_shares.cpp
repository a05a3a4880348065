// How a stage has changed beside the other stages of its lane.
#include <algorithm>
#include <cmath>

#include "comparing.hpp"

namespace tapibench::analysis {

LaneShares::LaneShares(const Pool& pool, const std::string& lane_name, const Names& stages, Weights weights)
    : weights_(weights) {
  for (const Instance& instance : pool) {
    const result::Lane* lane = instance.measured->ok_lane(lane_name);
    if (lane == nullptr) continue;
    Run& run = runs_.emplace_back();
    for (const std::string& name : stages) {
      const result::Stage* stage = lane->stage(name);
      if (stage != nullptr && stage->time) add(run, name, stage->time->samples_ms);
    }
  }
}

void LaneShares::add(Run& run, const std::string& stage, const Iterations& times) const {
  if (run.stages.empty()) {
    for (const stats::Samples& process : times) run.totals.emplace_back(process.size());
  }
  if (times.size() != run.totals.size()) return;
  run.stages[stage] = &times;
  for (size_t process = 0; process < times.size(); ++process) {
    stats::Samples& totals = run.totals[process];
    totals.resize(std::min(totals.size(), times[process].size()));  // A process may end within an iteration.
    for (size_t i = 0; i < totals.size(); ++i) totals[i] += term_of(times[process][i]);
  }
}

double LaneShares::term_of(double ms) const { return weights_ == Weights::kEqual ? stats::log_of(ms) : ms; }

/// The machine's speed changes within a process too, so each sample is held against its own iteration's.
std::optional<double> LaneShares::share_in(const Run& run, const stats::Samples& times,
                                           size_t process) const {
  if (run.stages.size() < 2) return std::nullopt;
  const auto others = static_cast<double>(run.stages.size() - 1);
  stats::Samples shares;
  for (size_t i = 0; i < run.totals[process].size(); ++i) {
    const double rest = run.totals[process][i] - term_of(times[i]);
    const double typical = weights_ == Weights::kEqual ? std::exp(rest / others) : rest / others;
    if (typical > 0 && times[i] > 0) shares.push_back(times[i] / typical);
  }
  return shares.empty() ? std::nullopt : std::optional(stats::median(shares));
}

/// Other load only ever adds time, and adds more to some stages than to others. So the slowest third of a
/// run's processes is left out, and the stage's own time is taken from its fastest third.
LaneShares::Undisturbed LaneShares::undisturbed(const std::string& stage) const {
  constexpr size_t kLeastKept = 8;
  // The undisturbed processes are a selection already, and trimming eight again would leave too few to test.
  constexpr size_t kLeastToTrim = 12;
  struct Process {
    double own;
    double share;
    /// The stage's time multiplied by the others', since ranking by either would bias their ratio.
    double rank() const { return own * own / share; }
  };
  std::vector<stats::Samples> shares;
  std::vector<stats::Samples> owns;
  std::vector<stats::Samples> fastest;
  double variances = 0;
  for (const Run& run : runs_) {
    const auto found = run.stages.find(stage);
    if (found == run.stages.end()) continue;
    std::vector<Process> processes;
    stats::Samples times;
    stats::Samples every_share;
    for (const stats::Samples& samples : *found->second) {
      const auto share = share_in(run, samples, times.size());
      times.push_back(stats::median(samples));
      if (!share) continue;
      processes.push_back({times.back(), *share});
      every_share.push_back(*share);
    }
    if (processes.empty()) continue;
    variances += stats::log_moments(every_share).variance;
    std::sort(processes.begin(), processes.end(),
              [](const Process& a, const Process& b) { return a.rank() < b.rank(); });
    processes.resize(std::max(std::min(processes.size(), kLeastKept), (2 * processes.size() + 1) / 3));
    shares.emplace_back();
    owns.emplace_back();
    for (const Process& process : processes) {
      shares.back().push_back(process.share);
      owns.back().push_back(process.own);
    }
    std::sort(times.begin(), times.end());
    times.resize(std::min(times.size(), std::max<size_t>(2, times.size() / 3)));
    fastest.push_back(std::move(times));
  }
  const double runs = std::max(1.0, static_cast<double>(shares.size()));
  return {stats::level_of(shares, kLeastToTrim), stats::level_of(owns), stats::level_of(fastest),
          variances / runs / runs};
}

std::optional<ShareChange> LaneShares::change_since(const LaneShares& base, const std::string& stage) const {
  const Undisturbed before = base.undisturbed(stage);
  const Undisturbed after = undisturbed(stage);
  const stats::Difference share = stats::difference(before.share, after.share);
  if (share.freedom <= 0) return std::nullopt;
  // The fastest third is less certain than the undisturbed processes' mean, and they were picked for being
  // alike.
  constexpr double kErrors = 1.5;
  const double error = stats::difference(before.own, after.own).error;
  return ShareChange{share, after.fastest.mean - before.fastest.mean - kErrors * error,
                     before.scatter + after.scatter};
}

}  // namespace tapibench::analysis
