#include "harness/python/segment_program.hpp"

#include "compiler/compiler.hpp"
#include "compiler/lower/parameters.hpp"
#include "harness/translate/device_machine.hpp"
#include "runtime/program_text.hpp"

namespace tapibench::python {

namespace {

using result::SwapStatus;

bool has_floats(const compiler::Graph& graph, const compiler::Call& call) {
  return std::any_of(call.inputs.begin(), call.inputs.end(), [&](const compiler::Call::Input& input) {
    return ops::is_float(CV_MAT_DEPTH(graph.values[input.view.value].shape.type));
  });
}

/// Empty if the kernels may stand in for the segment.
std::string objection_to(const Segment& segment, const Terms& terms, const compiler::Graph& graph,
                         const compiler::Compiled& compiled) {
  for (size_t i = 0; i < segment.stages.size(); ++i) {
    const Segment::Stage& stage = segment.stages[i];
    const compiler::CallFacts& facts = compiled.calls[i];
    if (!facts.uncovered.empty()) return "the compiler does not cover " + facts.uncovered;
    if (!terms.must_be_exact) continue;
    if (!facts.exact || (stage.has_gaps && facts.follows_loop()))
      return "its kernels may round otherwise, which only jit's exact=False allows";
    if (stage.is_of_cv2 && facts.orders_floats)
      return "its kernels may treat NaN otherwise, which only jit's exact=False allows";
    if (!terms.keeps_denormals && (stage.is_of_cv2 || stage.op == "ufunc") &&
        has_floats(graph, graph.calls[i]))
      return "the device rounds the smallest floats to 0, which only jit's exact=False allows";
  }
  return "";
}

/// Has a worker run the kernels on blank images, as for `accelerate`.
std::optional<std::string> rehearse(const Segment& segment, const compiler::Graph& graph,
                                    accelerate::Answer answer, const device::Info& device,
                                    const driver::Driver& driver) {
  using accelerate::Value;
  using As = accelerate::Answer::Input::As;
  accelerate::Request request;
  Value& numbers = request.values.emplace_back(Value{0, Value::Form::kNumbers});
  for (const Segment::Variable& variable : segment.variables) numbers.content.push_back(variable.bits);
  answer.inputs.push_back({As::kNumbers, 0});
  for (size_t input = 1; input < graph.inputs.size(); ++input) {
    const compiler::Shape& shape = graph.values[graph.inputs[input]].shape;
    const cv::Size size = shape.size.typical();
    request.values.push_back({input, Value::Form::kMat, true, false, shape.type, size.height, size.width});
    answer.inputs.push_back({As::kImage, input});
  }
  for (const compiler::View& output : graph.outputs) {
    const bool is_image = graph.values[output.value].shape.holds == ops::Holds::kImage;
    answer.outputs.push_back({is_image ? std::optional<size_t>(0) : std::nullopt});
  }
  return driver.rehearse(encode(request), encode(answer), device);
}

}  // namespace

accelerate::Answer compile_segment(const Segment& segment, const Terms& terms,
                                   const compiler::Reference& reference, const device::Info& device,
                                   const driver::Driver& driver) {
  compiler::Graph graph;
  try {
    graph = graph_of(segment, true).graph;
  } catch (const compiler::Uncovered& uncovered) {
    return {SwapStatus::kUncovered, "the compiler does not cover " + uncovered.what};
  }
  graph.reference = reference;
  const compiler::Machine machine = translate::machine_of(device);
  const auto compile = [&](bool has_doubles) {
    const compiler::Compiler compiler(graph, {true, has_doubles, {}, terms.must_be_exact, machine.traits()});
    return compiler.build(compiler.default_schedule(machine));
  };
  // With doubles, the host need not compute places again for each new number, and a quotient of floats is
  // exact.
  const bool starts_with_doubles = device.double_precision && !segment.variables.empty();
  compiler::Compiled compiled = compile(starts_with_doubles);
  if (device.double_precision && !starts_with_doubles &&
      !objection_to(segment, terms, graph, compiled).empty())
    compiled = compile(true);
  if (const std::string objection = objection_to(segment, terms, graph, compiled); !objection.empty())
    return {SwapStatus::kUncovered, objection};

  accelerate::Answer answer{SwapStatus::kSwapped};
  runtime::SavedProgram saved = runtime::save(compiled.program);
  answer.program = std::move(saved.text);
  answer.sources = std::move(saved.sources);
  answer.is_exact = objection_to(segment, {true, terms.keeps_denormals}, graph, compiled).empty();
  const auto failure = terms.is_to_run ? rehearse(segment, graph, answer, device, driver) : std::nullopt;
  return failure ? accelerate::Answer{SwapStatus::kFailed, *failure} : answer;
}

}  // namespace tapibench::python
