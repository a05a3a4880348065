#pragma once

#include <functional>

#include "core/stats/stats.hpp"
#include "harness/tune/remedies.hpp"

namespace tapibench::tune {

/// How the search gets at the machine.
struct Measurer {
  enum class Effort { kGlance, kCheck, kFull };

  /// Whether the pipeline is valid, and computes on Mat what the original does.
  std::function<bool(spec::Case&)> is_equivalent;
  /// UMat alone in one process, or in full beside Mat.
  std::function<result::Case(spec::Case&, bool in_full, const std::string& purpose)> measure;
  /// Replaces the UMat times of two measured drafts by times that are taken in turns.
  std::function<void(Draft& before, Draft& after, Effort, const std::string& purpose)> pair;
  std::function<bool()> interrupted;
  std::function<spec::Shapes(spec::Case&)> shapes_of;  ///< Of a pipeline that has been validated.
};

/// The time before over the time after.
struct Gain {
  stats::Estimate resident;
  stats::Estimate end_to_end;
};

struct Attempt {
  std::string what;
  std::string how;
  std::optional<Gain> gain;  ///< Over the pipeline with the changes that were kept before it.
  bool kept = false;
  std::string remark;  ///< Why it was refused, or kept without a gain.
};

struct Tuning {
  Draft original;
  std::optional<Draft> tuned;  ///< Nothing if nothing helped.
  std::optional<Gain> gain;    ///< From fresh pairs; nothing if they were interrupted.
  result::Lane before;         ///< With `after`, UMat in those pairs.
  result::Lane after;
  std::vector<Attempt> attempts;
};

/// Tries each remedy on top of those kept so far. If the original cannot be measured, there are no attempts.
Tuning search(const spec::Document& document, const spec::Case& pipeline, Goal goal,
              const Measurer& measurer);

}  // namespace tapibench::tune
