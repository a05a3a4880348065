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
      calls_(pipeline, *graph_) {
  for (size_t index = 0; index < case_.inputs.size(); ++index) {
    const spec::Input& input = case_.inputs[index];
    const cv::Size size = graph_->graph.values[index].shape.size.typical();
    std::vector<double> numbers = {1.0 * size.width, 1.0 * size.height};
    if (input.argument) numbers.assign(input.numbers.begin(), input.numbers.begin() + size.area());
    slots().values.set_numbers(program().inputs[index].slot, numbers);
  }
}

void ProgramRunner::reset() {
  calls_.reset();
  slots().take_back_lent_images();
  executor_.restart();
}

void ProgramRunner::load_numbers(size_t input, const cv::Mat& frame) {
  if (case_.inputs[input].argument)
    slots().values.set_numbers(program().inputs[input].slot, {frame.begin<double>(), frame.end<double>()});
}

void ProgramRunner::load_input(size_t input, const cv::Mat& frame) {
  load_numbers(input, frame);
  if (!is_on_host(case_.buffers[input].holds))
    frame.copyTo(runtime::on_device(slots().for_overwriting(program().inputs[input].slot)));
}

}  // namespace tapibench::lanes
