#include "harness/tune/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::tune {
namespace {

using Effort = Measurer::Effort;

/// A smaller gain is not worth a change to a program.
constexpr double kLeastGain = 1.04;

const result::Lane& umat_of(const result::Case& measured) { return *measured.lane(lanes::kUMat); }

bool is_whole(const result::Case& measured) {
  const result::Lane& lane = umat_of(measured);
  return lane.status == result::Status::kOk && lane.resident && lane.end_to_end;
}

Gain gain_of(const result::Case& before, const result::Case& after) {
  const auto of = [&](std::optional<result::Timing> result::Lane::*figure) {
    return stats::paired_difference((umat_of(after).*figure)->samples_ms,
                                    (umat_of(before).*figure)->samples_ms)
        .estimate();
  };
  return {of(&result::Lane::resident), of(&result::Lane::end_to_end)};
}

bool is_wrong_in(const result::Case& measured, const std::string& name) {
  const result::Stage* stage = umat_of(measured).stage(name);
  return stage != nullptr && stage->mismatched();
}

/// Whether some stage is wrong in `a` and right in `b`.
bool is_wronger(const result::Case& a, const result::Case& b) {
  const auto& stages = umat_of(a).stages;
  return std::any_of(stages.begin(), stages.end(), [&](const result::Stage& stage) {
    return stage.mismatched() && !is_wrong_in(b, stage.name);
  });
}

/// A mismatch that the pipeline allows is not worth a loss of speed.
bool cures(const result::Case& before, const result::Case& after) {
  const auto& stages = umat_of(before).stages;
  return std::any_of(stages.begin(), stages.end(), [&](const result::Stage& stage) {
    return stage.mismatched() && !contains(stage.allow, "mismatch") && !is_wrong_in(after, stage.name);
  });
}

class Search {
 public:
  Search(Goal goal, const Measurer& measurer, Tuning& tuning)
      : goal_(goal), lab_(measurer), tuning_(tuning), best_(tuning.original) {}

  void run() {
    // A remedy that failed gets a second try if a later one was kept, since that may have uncovered its gain.
    for (int pass = 0; pass < 2; ++pass) {
      std::set<std::string> tried;
      while (const auto remedy = next(tried)) attempt(*remedy);
    }
    if (kept_ == 0) return;
    tuning_.tuned = best_;
    if (!lab_.interrupted()) confirm();
  }

 private:
  const stats::Estimate& aim(const Gain& gain) const {
    return goal_ == Goal::kResident ? gain.resident : gain.end_to_end;
  }
  bool is_sure(const Gain& gain) const { return aim(gain).value >= kLeastGain && aim(gain).low > 1; }

  std::optional<Remedy> next(std::set<std::string>& tried) const {
    if (lab_.interrupted()) return std::nullopt;
    for (Remedy& remedy : remedies_for(best_, *tuning_.original.measured.lane(lanes::kMat), goal_)) {
      const auto last = kept_at_try_.find(remedy.what);
      if ((last == kept_at_try_.end() || last->second < kept_) && tried.insert(remedy.what).second)
        return remedy;
    }
    return std::nullopt;
  }

  void attempt(const Remedy& remedy) {
    Draft draft{best_.document, {}, {}};
    remedy.apply(draft.document.root);
    Attempt outcome{remedy.what, remedy.how};
    judge(draft, outcome);
    if (lab_.interrupted() && !outcome.kept) return;
    if (outcome.kept) {
      best_ = std::move(draft);
      best_.shapes = lab_.shapes_of(best_.pipeline);
      ++kept_;
    }
    kept_at_try_[remedy.what] = kept_;
    auto& attempts = tuning_.attempts;
    attempts.erase(std::remove_if(attempts.begin(), attempts.end(),
                                  [&](const Attempt& a) { return !a.kept && a.what == remedy.what; }),
                   attempts.end());
    attempts.push_back(std::move(outcome));
  }

  /// Says in `outcome` if what was measured shows a draft to be unusable.
  bool is_usable(const Draft& draft, Attempt& outcome) const {
    if (!is_whole(draft.measured)) {
      outcome.remark = "its lane ended as " + result::name_of(umat_of(draft.measured).status);
    } else if (is_wronger(draft.measured, best_.measured)) {
      outcome.remark = "its output is wrong on the device";
    }
    return outcome.remark.empty();
  }

  /// Gives `outcome` the draft's gain over the best so far, if both can be measured.
  bool race(Draft& draft, Effort effort, Attempt& outcome) const {
    Draft before = best_;
    lab_.pair(before, draft, effort, outcome.what);
    if (lab_.interrupted() || !is_whole(before.measured) || !is_usable(draft, outcome)) return false;
    outcome.gain = gain_of(before.measured, draft.measured);
    return true;
  }

  void judge(Draft& draft, Attempt& outcome) {
    try {
      draft.pipeline = spec::expand(draft.document).front();
      if (!lab_.is_equivalent(draft.pipeline)) outcome.remark = "it changes the output";
    } catch (const InputError&) {
      outcome.remark = "this pipeline does not allow it";
    }
    if (!outcome.remark.empty()) return;
    draft.measured = lab_.measure(draft.pipeline, false, outcome.what);
    if (!is_usable(draft, outcome) || !race(draft, Effort::kGlance, outcome)) return;
    const bool cured = cures(best_.measured, draft.measured);
    // The glance was picked for looking good, so only the pairs that follow count.
    if ((aim(*outcome.gain).value < kLeastGain && !cured) || !race(draft, Effort::kCheck, outcome)) return;
    outcome.kept = cured || is_sure(*outcome.gain);
    if (cured) outcome.remark = "it cures a mismatch";
  }

  void confirm() {
    const std::string purpose = "Confirming the tuned pipeline";
    Draft& tuned = *tuning_.tuned;
    result::Case in_full = lab_.measure(tuned.pipeline, true, purpose);
    if (lab_.interrupted()) return;
    tuned.measured = std::move(in_full);
    Draft first = tuning_.original;
    Draft last = tuned;
    lab_.pair(first, last, Effort::kFull, purpose);
    if (lab_.interrupted()) return;
    const result::Case& before = first.measured;
    const result::Case& after = last.measured;
    const bool sound = is_whole(before) && is_whole(after) && !is_wronger(after, before);
    if (sound && (is_sure(gain_of(before, after)) || cures(before, after))) {
      tuning_.gain = gain_of(before, after);
      tuning_.before = umat_of(before);
      tuning_.after = umat_of(after);
      return;
    }
    tuning_.tuned.reset();
    for (Attempt& attempt : tuning_.attempts) {
      if (std::exchange(attempt.kept, false)) attempt.remark = "a fresh run did not confirm it";
    }
  }

  Goal goal_;
  const Measurer& lab_;
  Tuning& tuning_;
  Draft best_;
  int kept_ = 0;
  std::map<std::string, int> kept_at_try_;  ///< How many changes had been kept after each remedy's last try.
};

}  // namespace

Tuning search(const spec::Document& document, const spec::Case& pipeline, Goal goal,
              const Measurer& measurer) {
  Tuning tuning{{spelled_out(document, pipeline), pipeline, {}}};
  tuning.original.measured = measurer.measure(tuning.original.pipeline, true, "Measuring the original");
  tuning.original.shapes = measurer.shapes_of(tuning.original.pipeline);
  if (is_whole(tuning.original.measured)) Search(goal, measurer, tuning).run();
  return tuning;
}

}  // namespace tapibench::tune
