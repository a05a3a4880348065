#include "pipeline/spec/case.hpp"

#include <algorithm>

#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::spec {

std::string PixelFormat::name() const {
  return camera == Camera::kNv12 ? "NV12" : camera == Camera::kYuyv ? "YUYV" : ops::type_name(type);
}

std::vector<int> Stage::reads() const {
  std::vector<int> buffers = reads_results ? results : std::vector<int>{};
  for (const auto* list : {&operands, &values}) {
    for (const ops::Value& value : *list) {
      if (value.buffer >= 0) buffers.push_back(value.buffer);
      for (const ops::Formula& formula : value.formulas) {
        for (const ops::Term& term : formula) {
          if (term.buffer >= 0) buffers.push_back(term.buffer);
        }
      }
    }
  }
  for (const int buffer : same_as ? same_as->reads() : std::vector<int>{}) buffers.push_back(buffer);
  return buffers;
}

bool Stage::has_formulas() const {
  const auto is_computed = [](const ops::Value& value) { return !value.formulas.empty(); };
  return std::any_of(operands.begin(), operands.end(), is_computed) ||
         std::any_of(values.begin(), values.end(), is_computed);
}

size_t Case::first_timed_stage() const {
  return static_cast<size_t>(
      std::count_if(stages.begin(), stages.end(), [](const Stage& s) { return s.once; }));
}

bool Case::in_place(const Stage& stage, const std::string& lane) const {
  // The compiler and the peers give every stage an output of its own.
  if (lanes::kind_of(lane).is_compiled() || lanes::kind_of(lane).is_peer() ||
      contains(stage.fresh_on, lane) || stage.op->yields == ops::Yields::kView)
    return false;
  for (const ops::Value& operand : stage.operands) {
    for (const int result : stage.results) {
      if (operand.buffer >= 0 && buffers[operand.buffer].root == buffers[result].root) return true;
    }
  }
  return false;
}

std::vector<int> Case::lasting_buffers() const {
  std::vector<int> lasting = outputs;
  for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
    if (inputs[i].state && std::count(lasting.begin(), lasting.end(), i) == 0) lasting.push_back(i);
  }
  return lasting;
}

bool Case::has_history() const {
  return std::any_of(stages.begin(), stages.end(),
                     [](const Stage& stage) { return stage.on_mat().op->has_history; });
}

size_t Case::owner_of_object(size_t stage) const {
  if (stages[stage].object.empty()) return stage;
  const auto shares_it = [&](const Stage& other) { return other.object == stages[stage].object; };
  return std::find_if(stages.begin(), stages.end(), shares_it) - stages.begin();
}

std::vector<bool> Case::follows_unchecked() const {
  std::vector<bool> follows(stages.size());
  std::vector<bool> touched(buffers.size());
  for (int pass = 0; pass < 2; ++pass) {  // A state carries it into the next iteration.
    for (size_t i = 0; i < stages.size(); ++i) {
      follows[i] = stages[i].is_unchecked();
      for (const int buffer : stages[i].reads()) follows[i] = follows[i] || touched[buffers[buffer].root];
      for (const int buffer : follows[i] ? stages[i].results : std::vector<int>{})
        touched[buffers[buffer].root] = true;
    }
    for (size_t i = 0; pass == 0 && i < buffers.size(); ++i)
      touched[i] = touched[i] && i < inputs.size() && inputs[i].state;
  }
  return follows;
}

bool Case::varies() const {
  return has_history() || std::any_of(inputs.begin(), inputs.end(),
                                      [](const Input& in) { return in.state || in.frames != 1; });
}

}  // namespace tapibench::spec
