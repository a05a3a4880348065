#pragma once

#include "tapibench/analysis/compare.hpp"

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

std::vector<Fact> changed_facts(const Pool& base, const Pool& fresh);

/// How a stage has changed in the processes that the machine disturbed least.
struct ShareChange {
  stats::Difference beside_others;  ///< Of its time over that of the lane's other stages.
  /// The logarithm of the ratio of its own times in the fastest processes, less its error.
  double fastest_rise = 0;
  /// The share's variance between processes, over the number of runs, summed for both sides.
  double scatter = 0;
};

/// One lane's stages in a pool, each beside the others in the same iteration. Whatever slowed that iteration
/// slowed them all.
class LaneShares {
 public:
  /// How the other stages make one time: by their arithmetic mean, or by their geometric one.
  enum class Weights { kByTime, kEqual };

  /// Stages that are not named play no part. The pool's results must outlive this.
  LaneShares(const Pool& pool, const std::string& lane, const Names& stages, Weights weights);
  /// Nothing if the stage is alone in its lane, or a side has too few processes.
  std::optional<ShareChange> change_since(const LaneShares& base, const std::string& stage) const;

 private:
  using Iterations = std::vector<stats::Samples>;  ///< Of each process.
  struct Run {
    std::map<std::string, const Iterations*> stages;
    Iterations totals;  ///< Of the stages' terms.
  };
  struct Undisturbed {
    stats::Level share;
    stats::Level own;
    stats::Level fastest;
    double scatter = 0;
  };
  void add(Run& run, const std::string& stage, const Iterations& times) const;
  double term_of(double ms) const;
  std::optional<double> share_in(const Run& run, const stats::Samples& times, size_t process) const;
  Undisturbed undisturbed(const std::string& stage) const;

  Weights weights_;
  std::vector<Run> runs_;
};

/// How a stage has changed apart from its transfers, which move as many bytes on both sides.
struct WorkChange {
  stats::Difference difference;
  double base_ms = 0;
};

/// A figure whose verdict waits until the number of comparisons is known.
struct Estimated {
  TimeChange change;
  stats::Difference difference;
  double runs = 0;            ///< On the side that has fewer.
  double drift_variance = 0;  ///< What separate runs add to the difference's own.
  bool major = false;         ///< A stage that takes a good part of its lane's time.
  bool on_host = false;       ///< A stage whose lane runs on the cores that the calibration loads time.
  std::optional<ShareChange> share;
  double share_drift_variance = 0;
  std::optional<WorkChange> without_transfers;
  double processes = 0;  ///< On the side that has fewer.
};

/// The logarithms of the calibration loads' ratios: the one that fell most, and the one that rose most.
struct MachineChange {
  double least = 0;
  double most = 0;
  /// What any work on the cores has gained, as a logarithm of at most 0: the lesser of the loads' gains.
  double gain = 0;
  bool crowded = false;  ///< Other programs surely took more of NEW's cores than of BASE's.

  /// If the machine was slower by enough to mention.
  std::optional<double> slowdown() const;
  bool sped_up() const;
  /// If NEW's machine was faster, a slowdown by up to this factor would not show in the times. At least 1.
  double masking_factor() const;
};

std::vector<Estimated> estimate_times(const Pool& base, const Pool& fresh);
MachineChange machine_change(const Pool& base, const Pool& fresh);
TimeChange judge(Estimated figure, double threshold, size_t comparisons, const MachineChange& machine);

}  // namespace tapibench::analysis
