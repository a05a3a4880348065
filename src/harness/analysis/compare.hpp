#pragma once

#include "core/stats/stats.hpp"
#include "result/result.hpp"

namespace tapibench::analysis {

/// From best to worst.
enum class Verdict { kNegligible, kFaster, kOk, kInconclusive, kRegression };
const Names& names_of(Verdict);

/// One figure in both sets of runs.
struct TimeChange {
  std::string lane;
  std::optional<std::string> stage;
  std::string figure;             ///< "resident", "end_to_end" or "stage".
  std::optional<double> base_ms;  ///< Only `ab` leaves one out: that of a side which failed.
  std::optional<double> new_ms;
  std::optional<double> ratio;  ///< New over base, with its 95% interval.
  std::optional<double> low;
  std::optional<double> high;
  Verdict verdict = Verdict::kInconclusive;
  std::optional<std::string> note;  ///< What would settle it.

  std::string title() const { return stage.value_or(figure == "resident" ? "resident" : "end to end"); }
};

/// A change that has no noise.
struct Fact {
  std::string code;
  std::optional<std::string> lane;
  std::optional<std::string> stage;
  std::string message;
  Verdict verdict = Verdict::kRegression;
};

struct CaseChange {
  std::string id;
  std::optional<double> machine_ratio;  ///< The calibration loads' time, new over base, if it surely rose.
  std::vector<Fact> facts;
  std::vector<TimeChange> times;
};

/// What one side of `ab` ran with.
struct Setup {
  std::optional<std::string> worker;  ///< If the user named one.
  std::optional<std::string> opencv;
  std::optional<std::string> opencv_library;
  std::optional<std::string> device;
  std::optional<std::string> driver;
  std::optional<std::string> driver_library;
};

struct Comparison {
  Verdict verdict = Verdict::kOk;
  double threshold = 0;
  Names incompatibilities;  ///< Different work, or a different device.
  Names environment;        ///< Other differences, which may explain a change.
  std::vector<CaseChange> cases;
  std::optional<std::string> ab_command;  ///< What would settle an inconclusive `compare`.
  std::optional<int> pairs;               ///< This and the rest are `ab`'s.
  std::map<std::string, Setup> sides;     ///< "base" and "new".
  Names warnings;
  bool interrupted = false;

  size_t count(Verdict which) const;
};

/// `threshold` is a fraction. docs/regressions.md gives the rules.
Comparison compare(const std::vector<result::Result>& base, const std::vector<result::Result>& fresh,
                   double threshold);

/// One side of `ab`. A case has the id of its counterpart, and their samples were taken in turns.
struct PairedRun {
  result::Result run;
  std::optional<device::Loaded> loaded;
  std::map<std::string, std::string> environment;
  std::string worker;
};

Comparison compare_paired(const PairedRun& base, const PairedRun& fresh, int pairs, double threshold);

}  // namespace tapibench::analysis
