#include "harness/verify/verifier.hpp"

#include <algorithm>

#include "harness/verify/reduce.hpp"
#include "harness/verify/rule_table.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::verify {

namespace {

using result::Outcome;

/// Reducing takes a dozen runs, and a broken driver has hundreds of faults.
constexpr size_t kMostReduced = 5;
/// A crash ends a pipeline's checks, so it is run again without that stage, up to so many times.
constexpr int kMostCrashes = 4;

void keep_worse(result::Verified& verified, Outcome outcome, const std::optional<std::string>& reason) {
  if (outcome <= verified.outcome) return;
  verified.outcome = outcome;
  verified.reason = reason;
}

void take_check(result::Verified& rule, const result::Stage* stage) {
  if (stage != nullptr && stage->uncovered) return keep_worse(rule, Outcome::kLeftToOpenCv, stage->uncovered);
  if (stage == nullptr || !stage->check)
    return keep_worse(rule, Outcome::kUnchecked, "its run ended before the check");
  rule.exact = rule.exact.value_or(true) && stage->exact.value_or(false);
}

}  // namespace

void Verifier::add_fault(const std::string& part, const Trial& trial, const Symptom& symptom,
                         const std::string& lane) {
  std::vector<result::Fault>& faults = lane == lanes::kUMat ? found_.faults_of_umat : found_.faults;
  result::Fault fault{part, lane, {}, symptom.outcome, symptom.message};
  for (size_t stage = symptom.first; stage <= symptom.last; ++stage)
    add_once(fault.ops, trial.pipeline.stages[stage].op->name);
  const auto is_reduced = [](const result::Fault& other) { return other.is_reduced; };
  const auto is_of_same_ops = [&](const result::Fault& other) { return other.ops == fault.ops; };
  fault.is_reduced =
      static_cast<size_t>(std::count_if(faults.begin(), faults.end(), is_reduced)) < kMostReduced &&
      std::none_of(faults.begin(), faults.end(), is_of_same_ops);
  const bool are_stages_apart = contains(family_names(), part);
  fault.pipeline = spec::to_yaml(
      fault.is_reduced ? reduce(trial, symptom, lane, run_)
                       : stages_alone(trial, are_stages_apart ? symptom.first : 0, symptom.last).value());
  faults.push_back(std::move(fault));
}

void Verifier::verify_rules(const std::string& name) {
  Family family = family_of(name, found_.opencv.version);
  for (RulePipeline& pipeline : family.pipelines) {
    std::vector<spec::Node>& stages = pipeline.root.find("stages")->items;
    const auto rule_of = [&](const std::string& stage) -> result::Verified& {
      return family.rules[pipeline.rule_of_stage.at(stage)];
    };
    for (int crashes = 0; !stages.empty(); ++crashes) {
      const Trial trial = run_(pipeline.root, {lanes::kNative});
      const result::Lane& lane = *trial.measured.lane(lanes::kNative);
      for (const Symptom& symptom : symptoms_of(trial, lanes::kNative)) {
        const bool names_stage = symptom.first == symptom.last;
        result::Verified& rule = rule_of(trial.pipeline.stages[symptom.first].name);
        // One fault of each rule will do, whichever albums show it.
        if (!names_stage || rule.outcome < Outcome::kMismatch)
          add_fault(name, trial, symptom, lanes::kNative);
        if (names_stage) keep_worse(rule, symptom.outcome, symptom.message);
      }
      if (!lane.failed() || !lane.error || !lane.error->stage || crashes == kMostCrashes) {
        for (const spec::Stage& stage : trial.pipeline.stages)
          take_check(rule_of(stage.name), lane.stage(stage.name));
        break;
      }
      const auto has_failed = [&](const spec::Node& stage) {
        return rule_of(stage.find("name")->text).outcome == Outcome::kFailed;
      };
      stages.erase(std::remove_if(stages.begin(), stages.end(), has_failed), stages.end());
    }
  }
  found_.rules.insert(found_.rules.end(), family.rules.begin(), family.rules.end());
}

void Verifier::verify_pipeline(const std::string& name, const spec::Node& root) {
  const Trial trial = run_(root, {lanes::kUMat, lanes::kFused});
  result::Verified verified{name};
  const std::vector<Symptom> symptoms = symptoms_of(trial, lanes::kFused);
  for (const Symptom& symptom : symptoms) keep_worse(verified, symptom.outcome, symptom.message);
  for (const Symptom& symptom : symptoms) add_fault(name, trial, symptom, lanes::kFused);
  for (const Symptom& symptom : symptoms_of(trial, lanes::kUMat))
    add_fault(name, trial, symptom, lanes::kUMat);
  for (const result::Stage& stage : trial.measured.lane(lanes::kFused)->stages) {
    if (stage.generated && !stage.check)
      keep_worse(verified, Outcome::kUnchecked, stage.name + " has no check");
  }
  found_.pipelines.push_back(std::move(verified));
}

}  // namespace tapibench::verify
