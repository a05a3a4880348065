#include "harness/verify/verifier.hpp"

#include <algorithm>

#include "harness/translate/device_machine.hpp"
#include "harness/verify/reduce.hpp"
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
  const bool is_to_reduce =
      static_cast<size_t>(std::count_if(faults.begin(), faults.end(), is_reduced)) < kMostReduced &&
      std::none_of(faults.begin(), faults.end(), is_of_same_ops);
  // A family's stages do not depend on each other.
  const size_t first_needed = contains(family_names(), part) ? symptom.first : 0;
  fault.pipeline = spec::to_yaml(stages_alone(trial, first_needed, symptom.last).value());
  // It is kept first, since the user may interrupt the rest.
  result::Fault& kept = faults.emplace_back(std::move(fault));
  if (!is_to_reduce) return;
  const Reduced least = reduce(trial, symptom, lane, run_);
  kept.pipeline = spec::to_yaml(least.root);
  kept.message = least.message;
  kept.is_reduced = true;
}

void Verifier::verify_stages(Family& family, RulePipeline pipeline, int crashes) {
  std::vector<spec::Node>& stages = pipeline.root.find("stages")->items;
  if (stages.empty()) return;
  const auto rule_of = [&](const std::string& stage) -> result::Verified& {
    return family.rules[pipeline.rule_of_stage.at(stage)];
  };
  Trial trial;
  try {
    trial = run_(pipeline.root, {lanes::kNative});
  } catch (const InputError& error) {
    return verify_halves(family, pipeline, error.what());
  }
  for (const Symptom& symptom : symptoms_of(trial, lanes::kNative)) {
    const bool names_stage = symptom.first == symptom.last;
    result::Verified& rule = rule_of(trial.pipeline.stages[symptom.first].name);
    // One fault of each rule will do, whichever albums show it.
    if (!names_stage || rule.outcome < Outcome::kMismatch)
      add_fault(rule.part, trial, symptom, lanes::kNative);
    if (names_stage) keep_worse(rule, symptom.outcome, symptom.message);
  }
  const result::Lane& lane = *trial.measured.lane(lanes::kNative);
  if (lane.failed() && lane.error && lane.error->stage && crashes < kMostCrashes) {
    const auto has_failed = [&](const spec::Node& stage) {
      return rule_of(stage.find("name")->text).outcome == Outcome::kFailed;
    };
    stages.erase(std::remove_if(stages.begin(), stages.end(), has_failed), stages.end());
    return verify_stages(family, pipeline, crashes + 1);
  }
  for (const spec::Stage& stage : trial.pipeline.stages)
    take_check(rule_of(stage.name), lane.stage(stage.name));
}

void Verifier::verify_halves(Family& family, const RulePipeline& pipeline, const std::string& refusal) {
  const std::vector<spec::Node>& stages = pipeline.root.find("stages")->items;
  const auto place_of = [&](const spec::Node& stage) {
    return pipeline.rule_of_stage.at(stage.find("name")->text);
  };
  const size_t first_rule = place_of(stages.front());
  const size_t last_rule = place_of(stages.back());
  if (first_rule == last_rule) return keep_worse(family.rules[first_rule], Outcome::kUnchecked, refusal);
  for (const bool is_first_half : {true, false}) {
    RulePipeline half = pipeline;
    std::vector<spec::Node>& own = half.root.find("stages")->items;
    const auto is_of_other_half = [&](const spec::Node& stage) {
      return (2 * place_of(stage) < first_rule + last_rule) != is_first_half;
    };
    own.erase(std::remove_if(own.begin(), own.end(), is_of_other_half), own.end());
    verify_stages(family, half, 0);
  }
}

void Verifier::verify_rules(const std::string& name) {
  const bool has_fma = translate::machine_for(found_.target, found_.device).has_fma;
  Family family = family_of(name, {std::stoi(found_.opencv.version) >= 5, has_fma});
  // Until the family is done, none of its rules counts as checked.
  const size_t first = found_.rules.size();
  for (const result::Verified& rule : family.rules)
    keep_worse(found_.rules.emplace_back(rule), Outcome::kUnchecked, "it was interrupted");
  for (const RulePipeline& pipeline : family.pipelines) verify_stages(family, pipeline, 0);
  std::copy(family.rules.begin(), family.rules.end(), &found_.rules[first]);
}

void Verifier::verify_pipeline(const std::string& name, const spec::Node& root) {
  const Trial trial = run_(root, {lanes::kUMat, lanes::kFused});
  const result::Lane& fused = *trial.measured.lane(lanes::kFused);
  result::Verified& verified = found_.pipelines.emplace_back(result::Verified{name});
  for (const result::Stage& stage : fused.stages) {
    if (stage.generated && !stage.check)
      keep_worse(verified, Outcome::kUnchecked, stage.name + " has no check");
  }
  for (const result::Group& group : fused.groups.value_or(std::vector<result::Group>{})) {
    if (group.stages.size() > 1 && !group.check)
      keep_worse(verified, Outcome::kUnchecked, "the group of " + join(group.stages, ", ") + " has no check");
  }
  const std::vector<Symptom> symptoms = symptoms_of(trial, lanes::kFused);
  for (const Symptom& symptom : symptoms) keep_worse(verified, symptom.outcome, symptom.message);
  for (const Symptom& symptom : symptoms) add_fault(name, trial, symptom, lanes::kFused);
  for (const Symptom& symptom : symptoms_of(trial, lanes::kUMat))
    add_fault(name, trial, symptom, lanes::kUMat);
}

}  // namespace tapibench::verify
