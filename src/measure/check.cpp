#include "check.hpp"

#include <algorithm>

#include "tapibench/measure/difference.hpp"

namespace tapibench::measure {

using ops::Yields;

// The native kernels repeat the arithmetic of OpenCV's x86 code. Other CPUs have code that may round
// differently.
#if defined(__x86_64__) || defined(__i386__)
constexpr bool kNativeIsExact = true;
#else
constexpr bool kNativeIsExact = false;
#endif

/// A pipeline with frames or state is checked on several, since its first may be trivial: a frame minus
/// itself.
int Checker::iterations() const { return case_.varies() ? 3 : 1; }

lanes::Lane& Checker::enter(Runner& runner, int stage) {
  progress_.lane = runner.index;
  progress_.at_stage(stage);
  return runner.timer.lane();
}

void Checker::check_chain(bool fresh) {
  for (Runner* runner : {&mat_, &other_}) {
    enter(*runner, -1);
    if (!fresh) runner->timer.set_up();
    LaneRecord scratch;
    for (int i = fresh ? 1 : 0; i < iterations(); ++i) runner->timer.end_to_end(scratch);
  }
  auto& chain = other_.record.chain.emplace();
  for (const int buffer : case_.lasting_buffers()) {
    const cv::Mat expected = mat_.timer.lane().fetch(buffer);
    const cv::Mat actual = other_.timer.lane().fetch(buffer);
    if (expected.empty() && actual.empty()) continue;
    const bool points = case_.buffers[buffer].holds == spec::Buffer::Holds::kPoints;
    const result::Check check = (points ? compare_points : compare_elements)(expected, actual, {});
    chain.push_back({case_.buffers[buffer].name, check.max_abs_diff, check.mismatch_fraction,
                     case_.buffers[buffer].holds == spec::Buffer::Holds::kScalars});
  }
}

void Checker::check_stages() {
  const size_t first = case_.first_timed_stage();
  for (Runner* runner : {&mat_, &other_}) enter(*runner, -1).reset();
  for (size_t i = 0; i < first; ++i) check_stage(i);
  for (Runner* runner : {&mat_, &other_}) enter(*runner, -1).end_setup();
  for (int iteration = 0; iteration < iterations(); ++iteration) {
    for (Runner* runner : {&mat_, &other_}) enter(*runner, -1).prepare(lanes::Lane::Start::kOnDevice);
    for (size_t i = first; i < case_.stages.size(); ++i) check_stage(i);
  }
}

void Checker::check_stage(size_t index) {
  const spec::Stage& stage = case_.stages[index];
  const auto at = static_cast<int>(index);
  lanes::Lane& mat = mat_.timer.lane();
  lanes::Lane& other = enter(other_, at);

  Allowance allowance{
      kNativeIsExact && other_.record.lane == "native" ? ops::Tolerance() : stage.op->tolerance,
      stage.max_abs_diff, stage.mismatch_fraction};
  for (const int buffer : stage.reads()) other.load(buffer, mat.fetch(buffer));
  for (const ops::Value& operand : stage.operands) {
    if (operand.buffer >= 0) allowance.note_operand(mat.fetch(operand.buffer));
  }
  enter(mat_, at).run_stage(index);

  enter(other_, at);
  const bool needs_content =
      stage.reads_results || stage.op->yields == Yields::kView || case_.in_place(stage, other_.record.lane);
  for (size_t i = 0; i < stage.results.size() && !needs_content; ++i) {
    other.prefill_result(index, i, wrong_everywhere(mat.fetch(stage.results[i])));
  }
  other.run_stage(index);
  other.finish();

  for (const int buffer : stage.results) {
    const cv::Mat expected = mat.fetch(buffer);
    const cv::Mat actual = other.fetch(buffer);
    std::optional<result::Check>& kept = other_.record.stages[index].check;
    if (stage.op->yields == Yields::kExtremes) {
      const int mask = stage.values[stage.op->find("mask")].buffer;
      keep_worst(kept, compare_extremes(expected, actual, mat.fetch(stage.operands[0].buffer),
                                        mask >= 0 ? mat.fetch(mask) : cv::Mat(), allowance));
    } else {
      result::Check check = (stage.op->yields == Yields::kPoints ? compare_points : compare_elements)(
          expected, actual, allowance);
      check.trivial =
          stage.op->yields != Yields::kScalars && is_featureless(expected) && is_featureless(actual);
      keep_worst(kept, check);
    }
  }
}

}  // namespace tapibench::measure
