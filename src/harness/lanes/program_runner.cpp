#include "harness/lanes/program_runner.hpp"

namespace tapibench::lanes {

SharedGraph graph_for_lane(const spec::Case& pipeline, const spec::Shapes& shapes, bool fuses) {
  return std::make_shared<const translate::CaseGraph>(
      translate::graph_of(pipeline, shapes, {pipeline.sizing.has_value(), fuses}));
}

ProgramRunner::ProgramRunner(const spec::Case& pipeline, SharedGraph graph, compiler::Compiled compiled)
    : case_(pipeline),
      graph_(std::move(graph)),
      compiled_(std::move(compiled)),
      executor_(compiled_.program, device_),
      make_call_(
          [this](int stage, runtime::OpenCvExecutor::Operands& operands) { make_call(stage, operands); }),
      buffers_(pipeline.buffers.size()) {
  for (size_t index = 0; index < case_.inputs.size(); ++index) {
    const spec::Input& input = case_.inputs[index];
    const cv::Size size = graph_->graph.values[index].shape.size.typical();
    std::vector<double> numbers = {1.0 * size.width, 1.0 * size.height};
    if (input.argument) numbers.assign(input.numbers.begin(), input.numbers.begin() + size.area());
    executor_.set_numbers(program().inputs[index].slot, numbers);
  }
}

void ProgramRunner::reset() {
  calls_.clear();
  objects_.clear();
  executor_.take_back_lent_images();
  executor_.restart();
  for (int slot = 0; slot < static_cast<int>(program().slots.size()); ++slot) {
    // A size that follows from a call's result is not known yet.
    if (executor_.layout(slot).cols > 0 && executor_.layout(slot).rows > 0) executor_.fitted(slot);
  }
}

void ProgramRunner::load_numbers(size_t input, const cv::Mat& frame) {
  if (case_.inputs[input].argument)
    executor_.set_numbers(program().inputs[input].slot, {frame.begin<double>(), frame.end<double>()});
}

void ProgramRunner::load_input(size_t input, const cv::Mat& frame) {
  load_numbers(input, frame);
  if (!is_on_host(case_.buffers[input].holds)) frame.copyTo(executor_.fitted(program().inputs[input].slot));
}

void ProgramRunner::make_call(int index, runtime::OpenCvExecutor::Operands& operands) {
  const spec::Stage& stage = case_.stages[index];
  const translate::CaseGraph::Stage& wiring = graph_->stages[index];
  const compiler::Call& call = graph_->graph.calls[index];
  for (const int buffer : stage.reads()) buffers_[buffer] = DualBuffer();
  for (size_t i = 0; i < wiring.reads.size(); ++i) {
    DualBuffer& buffer = buffers_[wiring.reads[i]];
    const int value = call.inputs[i].view.value;
    const ops::Holds holds = case_.buffers[wiring.reads[i]].holds;
    if (is_list(holds)) buffer.lists = lists_[value];
    if (holds == ops::Holds::kScalars) {
      buffer.host = cv::Mat(*operands.reads[i].numbers, true).reshape(1, 1);
      buffer.one_number = graph_->is_one_number[value];
      buffer.mirror_scalar();
    }
    buffer.device = operands.reads[i].image;
    buffer.written(is_on_host(holds) ? Side::kHost : Side::kDevice);
  }
  for (const auto& [buffer, content] : wiring.constants) {
    buffers_[buffer].host = content;
    buffers_[buffer].on_host = true;
  }
  // Its results are fresh, since the program gives each a slot of its own.
  StageCall& made =
      calls_.try_emplace(index, case_, stage, Side::kDevice, true, buffers_, objects_).first->second;
  for (size_t i = 0; i < stage.results.size(); ++i) made.destination(i).device = operands.results[i].image;
  made.run();
  for (size_t i = 0; i < stage.results.size(); ++i) {
    DualBuffer& buffer = buffers_[stage.results[i]];
    const ops::Holds holds = case_.buffers[stage.results[i]].holds;
    if (is_list(holds)) lists_[call.results[i].view.value] = std::move(buffer.lists);
    if (holds == ops::Holds::kScalars) *operands.results[i].numbers = buffer.host;
    if (!is_on_host(holds)) operands.results[i].image = buffer.device;
  }
}

}  // namespace tapibench::lanes
