#include <algorithm>

#include "watch/record/draft.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/source_line.hpp"

namespace tapibench::watch {

bool SetUp::can_give(const Use& use, int depth) const {
  constexpr int kLongestChain = 20;
  if (!use.is_array() || inputs_.count(use.identity) != 0) return true;
  const auto maker = draft_.trace.makers.find(use.identity);
  if (maker == draft_.trace.makers.end()) return use.value.is_kept();
  if (const auto known = givable_.find(use.identity); known != givable_.end()) return known->second;
  const StageCall& call = maker->second;
  return givable_[use.identity] = depth < kLongestChain && !call.op->has_history && can_repeat(call, depth);
}

bool SetUp::can_repeat(const StageCall& call, int depth) const {
  for (size_t i = 0; i < call.uses.size(); ++i) {
    const Use& part = call.uses[i];
    const bool is_list = part.value.is_list() && !call.takes_polygons(i);
    if (part.value.is_view() || is_list || (!call.is_result(i) && !can_give(part, depth + 1))) return false;
  }
  return true;
}

bool SetUp::reaches_input(const Use& use) const {
  if (inputs_.count(use.identity) != 0) return true;
  const auto maker = draft_.trace.makers.find(use.identity);
  if (maker == draft_.trace.makers.end()) return false;
  if (const auto known = reaching_.find(use.identity); known != reaching_.end()) return known->second;
  const StageCall& call = maker->second;
  return reaching_[use.identity] = std::any_of(
             call.uses.begin(), call.uses.begin() + static_cast<std::ptrdiff_t>(call.result_at(0)),
             [&](const Use& part) { return reaches_input(part); });
}

std::string SetUp::make(const StageCall& reader, size_t use, const Use& content, const std::string& prefix) {
  if (made_.count(content.identity) != 0) return made_.at(content.identity);
  const auto maker = draft_.trace.makers.find(content.identity);
  if (maker == draft_.trace.makers.end())
    return made_[content.identity] =
               draft_.add_constant(draft_.name_for(reader, use, "image", prefix), content);
  repeat(maker->second, reaches_input(content) ? "first_" : prefix);
  return made_.at(content.identity);
}

void SetUp::share_objects(bool starts_with_program) {
  const SeriesTrace& trace = draft_.trace;
  std::map<uint64_t, size_t> calls_in_frame;  // By object.
  for (const StageCall& call : trace.flow->calls()) {
    if (call.op->has_history && call.object != 0) ++calls_in_frame[call.object];
  }
  for (const auto& [object, count] : calls_in_frame) {
    std::vector<const StageCall*> primers;
    bool can_prime = starts_with_program && trace.primers.size() <= kMostPrimers;
    for (const StageCall& call : trace.primers) {
      if (call.object != object) continue;
      primers.push_back(&call);
      can_prime = can_prime && can_repeat(call);
    }
    if (count > 1 || (can_prime && !primers.empty())) draft_.objects[object] = draft_.unique("model");
    for (const StageCall* call : primers) {
      if (can_prime) {
        repeat(*call, "first_");
      } else {
        draft_.made.lost_primers.insert(call->outer);
      }
    }
  }
}

void SetUp::repeat(const StageCall& call, const std::string& prefix) {
  const auto add_line = [&](spec::Node stage, const std::string& comment) {
    stage.set("once", spec::Node::boolean(true));
    draft_.made.once.push_back({comment, std::move(stage), call.site});
  };
  const auto spell = [&](size_t i) {
    const Use& part = call.uses[i];
    const bool is_made = draft_.trace.makers.count(part.identity) != 0 || inputs_.count(part.identity) != 0;
    const auto literal = is_made ? std::nullopt : draft_.literal(call, i, part.value);
    return literal ? *literal : spec::Node::of(make(call, i, part, prefix));
  };
  const auto results = [&] {
    Names names;
    for (size_t i = 0; i < call.results; ++i) {
      const Use& before = call.uses[call.before_at(i)];
      const Use& after = call.uses[call.result_at(i)];
      const std::string old = before.is_there() ? make(call, call.before_at(i), before) : "";
      names.push_back(made_[after.identity] = draft_.name_for_result(call, i, prefix));
      // Others may read the old pixels, so it works on a copy.
      if (!old.empty()) add_line(copy_stage(old, names.back()), "");
      if (old.empty() && call.op->reads_result) draft_.add_scratch(names.back(), after);
    }
    return names;
  };
  add_line(draft_.stage_for(call, spell, results), SourceLine(draft_.log.site(call.outer)).comment());
}

}  // namespace tapibench::watch
