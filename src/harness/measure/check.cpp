#include "harness/measure/check.hpp"

#include <algorithm>

#include "harness/measure/judge.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "result/checks/difference.hpp"

namespace tapibench::measure {

/// A pipeline with frames or state is checked on several, since its first may be trivial: a frame minus
/// itself. A model of the background takes longer to form.
int Checker::iterations() const { return case_.has_history() ? 10 : case_.varies() ? 3 : 1; }

lanes::Lane& Checker::enter(Runner& runner, int stage) {
  progress_.lane = runner.index;
  progress_.at_stage(stage);
  return runner.timer.lane();
}

void Checker::check_chain(bool fresh) {
  for (Runner* runner : {&reference_, &other_}) {
    enter(*runner, -1);
    if (!fresh) runner->timer.set_up();
    LaneRecord scratch;
    for (int i = fresh ? 1 : 0; i < iterations(); ++i) runner->timer.end_to_end(scratch);
  }
  auto& chain = other_.record.chain.emplace();
  std::vector<bool> lacks_reference(case_.buffers.size());
  const std::vector<bool> follows = case_.follows_unchecked();
  for (size_t i = 0; i < follows.size(); ++i) {
    const spec::Stage& stage = case_.stages[i];
    // A tracker's errors are undefined for the points that it has lost.
    if (stage.op->yields == ops::Yields::kTracks) lacks_reference[stage.results.back()] = true;
    for (const int buffer : follows[i] ? case_.stages[i].results : std::vector<int>{})
      lacks_reference[case_.buffers[buffer].root] = true;
  }
  for (const int buffer : case_.lasting_buffers()) {
    const cv::Mat expected = reference_.buffers->fetch(buffer);
    const cv::Mat actual = other_.buffers->fetch(buffer);
    if ((expected.empty() && actual.empty()) || lacks_reference[case_.buffers[buffer].root]) continue;
    const result::Check check = compare_exactly(case_.buffers[buffer].holds, expected, actual);
    chain.push_back({case_.buffers[buffer].name, check.max_abs_diff, check.mismatch_fraction,
                     case_.buffers[buffer].holds == spec::Buffer::Holds::kScalars});
  }
}

void Checker::check_units() {
  const bool groups = lanes::kind_of(other_.record.lane).merges_stages;
  const auto check = [&](size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) groups ? check_group(i) : check_stage(i);
  };
  const size_t first = other_.timer.first_timed_unit();
  for (Runner* runner : {&reference_, &other_}) enter(*runner, -1).reset();
  check(0, first);
  for (Runner* runner : {&reference_, &other_}) enter(*runner, -1).end_setup();
  for (int iteration = 0; iteration < iterations(); ++iteration) {
    for (Runner* runner : {&reference_, &other_}) enter(*runner, -1).prepare(lanes::Lane::Start::kOnDevice);
    check(first, other_.timer.lane().units().size());
  }
}

result::Check Checker::compare(const spec::Stage& stage, int buffer,
                               const result::Allowance& allowance) const {
  return judge(
      case_, stage, buffer, [&](int index) { return reference_.buffers->fetch(index); },
      [&](int index) { return other_.buffers->fetch(index); }, allowance);
}

void Checker::check_stage(size_t index) {
  const spec::Stage& stage = case_.stages[index];
  const auto at = static_cast<int>(index);
  lanes::Inspector& reference = *reference_.buffers;
  const lanes::Unit& unit = enter(other_, at).units()[index];
  result::Allowance allowance = allowance_of(stage);
  if (unit.exact) allowance.tolerance = {};
  for (const int buffer : stage.reads()) other_.buffers->load(buffer, reference.fetch(buffer));
  for (const ops::Value& operand : stage.on_mat().operands) {
    if (operand.buffer >= 0) allowance.note_operand(reference.fetch(operand.buffer));
  }
  enter(reference_, at).run(index);
  lanes::Lane& other = enter(other_, at);
  const bool needs_content = (stage.reads_results && !unit.generated) || stage.is_unchecked() ||
                             !unit.has_work || case_.in_place(stage, other_.record.lane);
  for (size_t i = 0; i < unit.results.size() && !needs_content; ++i)
    other_.buffers->prefill_result(index, i, result::wrong_everywhere(reference.fetch(unit.results[i])));
  other.run(index);
  other.finish();
  for (const int buffer : stage.results) {
    if (stage.is_unchecked()) {
      reference.load(buffer, other_.buffers->fetch(buffer));
    } else {
      keep_worst(other_.record.stages[index].check, compare(stage, buffer, allowance));
    }
  }
}

// Every result is made equal once it is compared, so the next group starts from the same inputs.
void Checker::check_group(size_t index) {
  const lanes::Unit& unit = other_.timer.lane().units()[index];
  const spec::Stage& last = case_.stages[unit.last];
  lanes::Inspector& reference = *reference_.buffers;
  result::Allowance allowance;
  std::map<size_t, result::Allowance>
      allowance_after;  // By stage: a later stage must not change an earlier one's.
  bool repeatable = unit.repeatable;
  for (const size_t i : lanes::stages_of(unit)) {
    repeatable = repeatable && reference_.timer.lane().units()[i].repeatable;
    if (!reference_.timer.lane().units()[i].repeatable) allowance = allowance_of(case_.stages[i]);
    reference.look_after(i);
    for (const ops::Value& operand : repeatable ? std::vector<ops::Value>{} : case_.stages[i].operands) {
      if (operand.buffer >= 0) allowance.note_operand(reference.fetch(operand.buffer));
    }
    allowance_after[i] = allowance;
    enter(reference_, static_cast<int>(i)).run(i);
  }
  // From then on, both lanes show the buffer as this group leaves it.
  const auto turn_to = [&](int buffer) {
    for (Runner* runner : {&reference_, &other_}) runner->buffers->look_after(unit.writers.at(buffer) + 1);
  };
  const auto make_equal = [&](int buffer) {
    turn_to(buffer);
    other_.buffers->load(buffer, reference.fetch(buffer));
  };
  lanes::Lane& other = enter(other_, static_cast<int>(unit.last));
  const bool needs_content = !unit.generated && (last.reads_results || last.is_unchecked());
  for (size_t i = 0; i < unit.results.size() && !needs_content; ++i) {
    turn_to(unit.results[i]);
    other_.buffers->prefill_result(index, i, result::wrong_everywhere(reference.fetch(unit.results[i])));
  }
  other.run(index);
  other.finish();
  if (last.is_unchecked()) {
    for (const int buffer : unit.results) make_equal(buffer);
    return;
  }
  std::optional<result::Check>& kept = other_.record.units[index].check;
  if (unit.results.empty()) kept.emplace().trivial = true;
  std::vector<int> differing;
  for (const int buffer : unit.results) {
    const size_t writer = unit.writers.at(buffer);
    turn_to(buffer);
    result::Check check = compare(case_.stages[writer], buffer, allowance_after.at(writer));
    const size_t name = check.detail ? check.detail->rfind("Mat") : std::string::npos;
    if (name != std::string::npos) check.detail->replace(name, 3, result::lane_title(reference_.record.lane));
    keep_worst(kept, check);
    // Lists that match may still be in another order.
    if (check.max_abs_diff != 0.0 || case_.buffers[buffer].holds >= ops::Holds::kPoints)
      differing.push_back(buffer);
    if (check.status == result::Match::kMismatch) keep_worst(other_.record.stages[writer].check, check);
  }
  for (const int buffer : differing) make_equal(buffer);
}

}  // namespace tapibench::measure
