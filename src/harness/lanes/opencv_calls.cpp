#include "harness/lanes/opencv_calls.hpp"

namespace tapibench::lanes {

void OpenCvCalls::operator()(int index, runtime::OpenCvExecutor::Operands& operands) {
  const spec::Stage& stage = case_.stages[index];
  const translate::CaseGraph::Stage& wiring = graph_.stages[index];
  const compiler::Call& call = graph_.graph.calls[index];
  const Side side = operands.on_host ? Side::kHost : Side::kDevice;
  for (const int buffer : stage.reads()) buffers_[buffer] = DualBuffer();
  for (size_t i = 0; i < wiring.reads.size(); ++i) {
    DualBuffer& buffer = buffers_[wiring.reads[i]];
    const int value = call.inputs[i].view.value;
    const ops::Holds holds = case_.buffers[wiring.reads[i]].holds;
    buffer.host = operands.reads[i].host_image;
    if (is_list(holds)) buffer.lists = lists_[value];
    if (holds == ops::Holds::kScalars) {
      buffer.host = cv::Mat(*operands.reads[i].numbers, true).reshape(1, 1);
      buffer.one_number = graph_.is_one_number[value];
      buffer.mirror_scalar();
    }
    buffer.device = operands.reads[i].image;
    buffer.written(is_on_host(holds) ? Side::kHost : side);
  }
  for (const auto& [buffer, content] : wiring.constants) {
    buffers_[buffer].host = content;
    buffers_[buffer].on_host = true;
  }
  // The program has made room for its results, with whatever they start from.
  StageCall& made = calls_.try_emplace(index, case_, stage, side, true, buffers_, objects_).first->second;
  for (size_t i = 0; i < stage.results.size(); ++i) {
    if (is_on_host(case_.buffers[stage.results[i]].holds)) continue;
    made.destination(i).device = operands.results[i].image;
    made.destination(i).host = operands.results[i].host_image;
  }
  made.run();
  for (size_t i = 0; i < stage.results.size(); ++i) {
    DualBuffer& buffer = buffers_[stage.results[i]];
    const ops::Holds holds = case_.buffers[stage.results[i]].holds;
    if (is_list(holds)) lists_[call.results[i].view.value] = std::move(buffer.lists);
    if (holds == ops::Holds::kScalars) *operands.results[i].numbers = buffer.host;
    if (!is_on_host(holds) && operands.on_host) operands.results[i].host_image = buffer.host;
    if (!is_on_host(holds) && !operands.on_host) operands.results[i].image = buffer.device;
  }
}

}  // namespace tapibench::lanes
