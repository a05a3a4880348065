#include "harness/verify/reduce.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tapibench::verify {

namespace {

using spec::Node;

Node scene_like(const spec::Shape& shape) {
  Node input = Node::map();
  input.set("generate", Node::of("scene"));
  input.set("size", Node::of(fmt::format("{}x{}", shape.cols, shape.rows)));
  input.set("type", Node::of(ops::type_name(shape.type)));
  return input;
}

/// A resolved input or stage spells out every default, and an input's digest holds for one size only.
void drop_idle_keys(Node& part) {
  const std::map<std::string, std::string> defaults = {{"seed", "0"},        {"resident", "false"},
                                                       {"state", "false"},   {"usage", "default"},
                                                       {"upload", "copyTo"}, {"alloc", "reuse"}};
  for (const auto& [key, value] : defaults) {
    if (const Node* const given = part.find(key); given != nullptr && given->text == value) part.erase(key);
  }
  part.erase("digest");
}

/// The shape of what the last stage before `end` has written to a buffer, if one has.
std::optional<spec::Shape> written_before(const Trial& trial, int buffer, size_t end) {
  for (size_t stage = end; stage-- > 0;) {
    const std::vector<int>& results = trial.pipeline.stages[stage].results;
    const auto found = std::find(results.begin(), results.end(), buffer);
    if (found != results.end()) return trial.shapes.results.at(stage).at(found - results.begin());
  }
  return std::nullopt;
}

/// The inputs that have the first one's size get half of it along one axis.
std::optional<Node> halved(const Trial& trial, bool is_across) {
  const std::vector<spec::Input>& inputs = trial.pipeline.inputs;
  if (inputs.empty() || (is_across ? inputs[0].width : inputs[0].height) < 2) return std::nullopt;
  std::optional<Node> root = stages_alone(trial, 0, trial.pipeline.stages.size() - 1);
  for (const spec::Input& input : inputs) {
    Node* const declared = root ? root->find("inputs")->find(input.name) : nullptr;
    if (declared == nullptr || input.width != inputs[0].width || input.height != inputs[0].height) continue;
    declared->set("size", Node::of(fmt::format("{}x{}", input.width / (is_across ? 2 : 1),
                                               input.height / (is_across ? 1 : 2))));
  }
  return root;
}

class Reducer {
 public:
  Reducer(Trial trial, Symptom symptom, const std::string& lane, const RunTrial& run)
      : smallest_(std::move(trial)), symptom_(std::move(symptom)), lane_(lane), run_(run) {}

  const Trial& smallest() const { return smallest_; }
  const Symptom& symptom() const { return symptom_; }

  /// Returns whether it has the fault too, and so is now the smallest.
  bool take_if_faulty(const std::optional<Node>& root) {
    if (!root) return false;
    try {
      Trial trial = run_(*root, {lane_});
      const std::vector<Symptom> symptoms = symptoms_of(trial, lane_);
      const auto is_alike = [&](const Symptom& symptom) { return symptom.outcome == symptom_.outcome; };
      const auto alike = std::find_if(symptoms.begin(), symptoms.end(), is_alike);
      if (alike == symptoms.end()) return false;
      symptom_ = *alike;
      smallest_ = std::move(trial);
      return true;
    } catch (const InputError&) {  // OpenCV refuses so small an image.
      return false;
    }
  }

 private:
  Trial smallest_;
  Symptom symptom_;
  const std::string& lane_;
  const RunTrial& run_;
};

}  // namespace

std::optional<Node> stages_alone(const Trial& trial, size_t first, size_t last) {
  const spec::Case& pipeline = trial.pipeline;
  Node inputs = Node::map();
  Node stages = Node::list();
  std::set<int> written;
  for (size_t index = first; index <= last; ++index) {
    const spec::Stage& stage = pipeline.stages[index];
    for (const int buffer : stage.reads()) {
      const spec::Buffer& read = pipeline.buffers[buffer];
      if (written.count(buffer) != 0 || read.is_argument) continue;
      const std::optional<spec::Shape> shape = written_before(trial, buffer, first);
      if (shape && read.holds != ops::Holds::kImage) return std::nullopt;
      const Node* const declared = pipeline.resolved.find("inputs")->find(read.name);
      if (shape || declared != nullptr) inputs.set(read.name, shape ? scene_like(*shape) : *declared);
    }
    written.insert(stage.results.begin(), stage.results.end());
    stages.items.push_back(pipeline.resolved.find("stages")->items[index]);
  }
  for (Node* parts : {&inputs, &stages})
    std::for_each(parts->items.begin(), parts->items.end(), drop_idle_keys);
  Node root = Node::map();
  root.set("name", Node::of(pipeline.name));
  root.set("inputs", inputs);
  if (const Node* const arguments = pipeline.resolved.find("arguments")) root.set("arguments", *arguments);
  root.set("stages", stages);
  return root;
}

Reduced reduce(const Trial& trial, const Symptom& symptom, const std::string& lane, const RunTrial& run) {
  Reducer reducer(trial, symptom, lane, run);
  // The stages may show it only on what the earlier ones make.
  if (!reducer.take_if_faulty(stages_alone(trial, symptom.first, symptom.last)) && symptom.first > 0)
    reducer.take_if_faulty(stages_alone(trial, 0, symptom.last));
  const auto stages = [&] { return reducer.smallest().pipeline.stages.size(); };
  while (stages() > 1 && reducer.take_if_faulty(stages_alone(reducer.smallest(), 1, stages() - 1))) {
  }
  while (stages() > 1 && reducer.take_if_faulty(stages_alone(reducer.smallest(), 0, stages() - 2))) {
  }
  for (const bool is_across : {false, true}) {
    while (reducer.take_if_faulty(halved(reducer.smallest(), is_across))) {
    }
  }
  return {stages_alone(reducer.smallest(), 0, stages() - 1).value(), reducer.symptom().message};
}

}  // namespace tapibench::verify
