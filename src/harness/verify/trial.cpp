#include "harness/verify/trial.hpp"

#include <algorithm>

namespace tapibench::verify {

std::vector<Symptom> symptoms_of(const Trial& trial, const std::string& lane_name) {
  using result::Outcome;
  const result::Lane& lane = *trial.measured.lane(lane_name);
  const std::vector<spec::Stage>& stages = trial.pipeline.stages;
  const auto place_of = [&](const std::string& name) -> size_t {
    return std::find_if(stages.begin(), stages.end(),
                        [&](const spec::Stage& stage) { return stage.name == name; }) -
           stages.begin();
  };
  std::vector<Symptom> symptoms;
  const auto add = [&](const Names& names, Outcome outcome, const std::string& message) {
    Symptom symptom{stages.size() - 1, 0, outcome, message};
    for (const std::string& name : names) {
      symptom.first = std::min(symptom.first, place_of(name));
      symptom.last = std::max(symptom.last, std::min(place_of(name), stages.size() - 1));
    }
    symptoms.push_back(names.empty() ? Symptom{0, stages.size() - 1, outcome, message} : symptom);
  };

  if (lane.failed()) {
    const result::LaneError error = lane.error.value_or(result::LaneError{{}, result::name_of(lane.status)});
    add(error.stage ? Names{*error.stage} : Names{}, Outcome::kFailed, error.message);
  }
  for (const compiler::KernelFailure& failure : lane.schedule.value_or(compiler::Schedule{}).failures)
    add({failure.stage}, Outcome::kFailed,
        failure.kernel + (failure.in_build ? " did not build: " : " did not launch: ") + failure.message);
  for (const result::Stage& stage : lane.stages) {
    if (stage.mismatched() && (stage.generated || !contains(stage.allow, "mismatch")))
      add({stage.name}, Outcome::kMismatch, stage.check->detail.value_or("its output differs from Mat's"));
  }
  // A group is held to its stages run one by one, so it shows a fault of merging only where those are right.
  if (!symptoms.empty()) return symptoms;
  for (const result::Group& group : lane.groups.value_or(std::vector<result::Group>{})) {
    if (group.check && group.check->status == result::Match::kMismatch)
      add(group.stages, Outcome::kMismatch,
          group.check->detail.value_or("merged, the stages give another output"));
  }
  return symptoms;
}

}  // namespace tapibench::verify
