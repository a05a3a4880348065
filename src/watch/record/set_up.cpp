#include <algorithm>

#include "watch/record/draft.hpp"
#include "watch/record/literals.hpp"
#include "watch/record/source_line.hpp"

namespace tapibench::watch {

bool SetUp::can_give(const Use& use, int depth) const {
  constexpr int kLongestChain = 20;
  if (!use.is_array() || inputs_.count(use.identity) != 0) return true;
  const auto maker = draft_.take.makers.find(use.identity);
  if (maker == draft_.take.makers.end()) return use.value.is_kept();
  if (const auto known = givable_.find(use.identity); known != givable_.end()) return known->second;
  const StageCall& call = maker->second;
  bool can = depth < kLongestChain && !call.op->has_history;
  for (size_t i = 0; can && i < call.uses.size(); ++i) {
    const Use& part = call.uses[i];
    const bool is_list = part.value.is_list() && !call.takes_polygons(i);
    can = !part.value.is_view() && !is_list && (call.is_result(i) || can_give(part, depth + 1));
  }
  return givable_[use.identity] = can;
}

bool SetUp::reaches_input(const Use& use) const {
  if (inputs_.count(use.identity) != 0) return true;
  const auto maker = draft_.take.makers.find(use.identity);
  if (maker == draft_.take.makers.end()) return false;
  if (const auto known = reaching_.find(use.identity); known != reaching_.end()) return known->second;
  const StageCall& call = maker->second;
  return reaching_[use.identity] = std::any_of(
             call.uses.begin(), call.uses.begin() + static_cast<std::ptrdiff_t>(call.result_at(0)),
             [&](const Use& part) { return reaches_input(part); });
}

std::string SetUp::make(const StageCall& reader, size_t use, const Use& content) {
  if (made_.count(content.identity) != 0) return made_.at(content.identity);
  const auto maker = draft_.take.makers.find(content.identity);
  if (maker == draft_.take.makers.end())
    return made_[content.identity] =
               draft_.add_constant(draft_.name_for(reader, use, "image"), draft_.pixels(content.value));
  const StageCall& call = maker->second;
  const auto add_line = [&](spec::Node stage, const std::string& comment) {
    stage.set("once", spec::Node::boolean(true));
    draft_.made.once.push_back({comment, std::move(stage), call.site});
  };
  const auto spell = [&](size_t i) {
    const Use& part = call.uses[i];
    const bool is_made = draft_.take.makers.count(part.identity) != 0 || inputs_.count(part.identity) != 0;
    const auto literal = is_made ? std::nullopt : draft_.literal(call, i, part.value);
    return literal ? *literal : spec::Node::of(make(call, i, part));
  };
  const auto results = [&] {
    Names names;
    for (size_t i = 0; i < call.results; ++i) {
      const Use& before = call.uses[call.before_at(i)];
      const Use& after = call.uses[call.result_at(i)];
      const std::string old = before.is_there() ? make(call, call.before_at(i), before) : "";
      names.push_back(made_[after.identity] =
                          draft_.name_for_result(call, i, reaches_input(content) ? "first_" : ""));
      // Others may read the old pixels, so it works on a copy.
      if (!old.empty()) add_line(copy_stage(old, names.back()), "");
      if (old.empty() && call.op->reads_result) draft_.add_scratch(names.back(), after.value);
    }
    return names;
  };
  add_line(draft_.stage_for(call, spell, results), SourceLine(draft_.log.site(call.outer)).comment());
  return made_.at(content.identity);
}

}  // namespace tapibench::watch
