#include "harness/measure/probe.hpp"

#include <algorithm>

#include "pipeline/ops/helpers.hpp"

namespace tapibench::measure {

std::vector<int> Probe::image_operands() const {
  std::vector<int> buffers;
  for (const ops::Value& operand : stage.operands) {
    if (operand.buffer >= 0 && !is_on_host(pipeline.buffers[operand.buffer].holds))
      buffers.push_back(operand.buffer);
  }
  return buffers;
}

ProbeCall::ProbeCall(const Probe& probe, bool on_device)
    : probe_(probe), values_(probe.values), call_(*probe.stage.op, values_) {
  const spec::Stage& stage = probe.stage;
  const auto holds = [&](int buffer) { return probe.pipeline.buffers[buffer].holds; };
  const ops::NumbersOf numbers_of = [&](int buffer) -> std::vector<double> {
    return probe.contents.at(buffer);
  };
  for (ops::Value operand : stage.operands) {
    if (operand.buffer >= 0 && holds(operand.buffer) != ops::Holds::kScalars) {
      call_.operands.push_back(slot_of(probe.contents.at(operand.buffer), holds(operand.buffer), on_device));
    } else if (stage.op->takes_scalars) {
      ops::compute(operand, false, numbers_of);
      std::vector<double> numbers = operand.buffer >= 0 ? numbers_of(operand.buffer) : operand.numbers;
      if (operand.buffer >= 0 && probe.pipeline.buffers[operand.buffer].writer->one_number)
        numbers.assign(4, double{numbers[0]});
      call_.operands.push_back({nullptr, nullptr, &scalars_.emplace_back(ops::helpers::scalar_of(numbers))});
    } else {
      call_.operands.push_back(
          {nullptr, nullptr, nullptr, &lists_.emplace_back(ops::literal_contours(operand))});
    }
  }
  for (size_t i = 0; i < values_.size(); ++i) {
    const ops::Param& param = stage.op->params[i];
    ops::compute(values_[i], param.is_whole(), numbers_of);
    if (!param.is_array() || values_[i].is_none()) continue;
    call_.arrays[i] = slot_of(
        values_[i].buffer >= 0 ? probe.contents.at(values_[i].buffer) : ops::literal(param, values_[i]),
        ops::Holds::kImage, on_device && param.is_on_device());
  }
  for (const int buffer : stage.results)
    call_.results.push_back(slot_of(stage.reads_results ? probe.contents.at(buffer).clone() : cv::Mat(),
                                    holds(buffer), on_device));
  call_.spare_results = stage.spare_results;
}

ops::Slot ProbeCall::slot_of(const cv::Mat& content, ops::Holds holds, bool on_device) {
  if (is_list(holds)) return {nullptr, nullptr, nullptr, &lists_.emplace_back(as_lists(content, holds))};
  if (!on_device || is_on_host(holds)) return {&mats_.emplace_back(content)};
  if (content.empty()) return {nullptr, &umats_.emplace_back()};
  // A view stays one, since that can decide where a call runs.
  cv::Size whole;
  cv::Point corner;
  content.locateROI(whole, corner);
  cv::UMat parent;
  cv::Mat(content).adjustROI(whole.height, whole.height, whole.width, whole.width).copyTo(parent);
  return {nullptr, &umats_.emplace_back(parent(cv::Rect(corner, content.size())))};
}

cv::Mat ProbeCall::fetch(int buffer) const {
  const std::vector<int>& results = probe_.stage.results;
  const size_t index = std::find(results.begin(), results.end(), buffer) - results.begin();
  if (index == results.size()) return probe_.contents.at(buffer);
  const ops::Slot& slot = call_.results[index];
  return slot.lists != nullptr ? as_column(*slot.lists, probe_.pipeline.buffers[buffer].holds)
                               : ops::helpers::copy_of(slot.input());
}

}  // namespace tapibench::measure
