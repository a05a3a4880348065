#pragma once

#include "harness/analysis/compare.hpp"

// The parts of a comparison.
namespace tapibench::analysis {

/// A case in one run.
struct Instance {
  const result::Result* run;
  const result::Case* measured;
};

/// The runs of one case on one side.
using Pool = std::vector<Instance>;

/// What differs between two instances, in words.
Names incompatibilities(const Instance& a, const Instance& b);
Names environment_changes(const Instance& a, const Instance& b);

/// "KEY was A, and is B", for each key whose values differ.
Names differences(std::map<std::string, std::string> a, std::map<std::string, std::string> b,
                  const std::string& prefix);
/// Says what each side of `ab` loaded, what differed, and which settings changed nothing.
void describe_sides(const PairedRun& base, const PairedRun& fresh, Comparison& comparison);

std::vector<Fact> changed_facts(const Pool& base, const Pool& fresh);

/// One time, in each run of each side that has it.
struct Figure {
  TimeChange change;  ///< With its typical times, and a verdict only if it is negligible.
  std::vector<const result::Timing*> base;
  std::vector<const result::Timing*> fresh;

  bool is_gated() const { return change.verdict != Verdict::kNegligible && !base.empty() && !fresh.empty(); }
};

/// Each lane's totals and stages that both sides have. With `of_failed`, those of lanes that failed too.
std::vector<Figure> figures_of(const Pool& base, const Pool& fresh, bool of_failed);
stats::Level level_of(const std::vector<const result::Timing*>& runs);
/// Where a figure lies if its true ratio is between these.
Verdict verdict_between(double low, double high, double threshold);

/// The chance that any figure of a comparison is judged wrongly.
constexpr double kFamilyRisk = 0.05;
/// These give a figure its ratio and its verdict. `gated` counts the figures of all cases.
void judge_apart(Figure& figure, size_t gated, double threshold, const Pool& base, const Pool& fresh);
void judge_paired(Figure& figure, size_t gated, double threshold, int pairs);
/// The calibration loads' time, new over base, if it surely rose.
std::optional<double> machine_ratio(const Pool& base, const Pool& fresh);

}  // namespace tapibench::analysis
