#include "harness/accelerate/planner.hpp"

#include "compiler/infer.hpp"
#include "harness/device/select.hpp"
#include "harness/export/export.hpp"
#include "harness/translate/device_machine.hpp"
#include "runtime/program_text.hpp"
#include "watch/log/naming.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::accelerate {

namespace {

using result::SwapStatus;

Answer refusal(SwapStatus status, const std::string& reason) {
  Answer answer;
  answer.status = status;
  answer.reason = reason;
  return answer;
}

Answer uncovered(const std::string& what) {
  return refusal(SwapStatus::kUncovered, "the compiler does not cover " + what);
}

exporter::Variant compile_call(const spec::Case& pipeline, const spec::Shapes& shapes, const Request& request,
                               const CallPipeline& call, const device::Info& device) {
  const compiler::Machine machine = translate::machine_of(device);
  const exporter::ChooseSchedule choose = [&](const compiler::Compiler& compiler) {
    return compiler.default_schedule(machine);
  };
  // Without doubles the host computes a warp's or a resize's places, and would do so again at each new matrix
  // or size.
  const compiler::Options options{
      true, device.double_precision && call.is_general(), {}, false, machine.traits()};
  exporter::Variant whole =
      exporter::compile_variant(pipeline, shapes, {pipeline.sizing.has_value()}, options, choose);
  const auto is_roi = [](const Value& value) { return value.is_roi && value.is_read; };
  if (std::none_of(request.values.begin(), request.values.end(), is_roi)) return whole;
  return exporter::variant_for_rois(pipeline, shapes, whole, choose).value_or(whole);
}

/// Maps do not count, since they only give places.
bool reads_floats(const compiler::Graph& graph) {
  const compiler::Call& call = graph.calls[0];
  const auto is_of_floats = [&](const compiler::Argument& operand) {
    return operand.is_image() && ops::is_float(CV_MAT_DEPTH(graph.values[operand.image.value].shape.type));
  };
  return std::any_of(call.operands.begin(),
                     call.op->name == "remap" ? call.operands.begin() + 1 : call.operands.end(),
                     is_of_floats);
}

/// Empty if the kernels may stand in for the call.
std::string objection_to(const exporter::Variant& variant, const Request& request, const CallPipeline& call) {
  const compiler::CallFacts& facts = variant.compiled.calls[0];
  const compiler::Graph& graph = variant.graph->graph;
  if (!facts.uncovered.empty()) return "the compiler does not cover " + facts.uncovered;
  for (size_t i = 0; i < call.outputs().size(); ++i) {
    const std::optional<size_t> output = call.outputs()[i].value;
    if (!output || !request.values[*output].has_fixed_type) continue;
    const int type = graph.values[graph.outputs[i].value].shape.type;
    if (request.values[*output].type != type)
      return "its output is bound to another type than the call's own";
  }
  if (is_on_umat(request.values)) return "";
  // On floats, OpenCV's NaNs, signs of zero and denormals depend on the CPU, on its mode, and on a pixel's
  // place in its row.
  if (!facts.exact || reads_floats(graph))
    return "its kernels may round otherwise than OpenCV, and a program on Mat keeps every bit";
  const bool has_gaps = std::any_of(request.values.begin(), request.values.end(),
                                    [](const Value& value) { return value.has_gaps; });
  return facts.follows_loop() && has_gaps ? "on a part of a Mat, its kernels may round otherwise than OpenCV"
                                          : "";
}

}  // namespace

Planner::Planner(const os::Environment& environment, const AnswerCache& cache, Options options)
    : driver_({}, {environment}), cache_(cache), options_(std::move(options)) {
  if (!options_.opencv_device && environment.count("OPENCV_OPENCL_DEVICE") != 0)
    options_.opencv_device = environment.at("OPENCV_OPENCL_DEVICE");
}

std::optional<Answer> Planner::answer(const Request& request, bool may_compile) {
  if (request.function == kOpenDevice) return leave_to_open_device();
  const ops::Op* const op = watch::op_of(request.function);
  if (op == nullptr || !compiler::has_rule(op->name)) {
    Answer answer = uncovered("this function");
    answer.is_for_any_call = true;
    return answer;
  }
  if (request.device.empty()) return leave_to_open_device();
  try {
    const CallPipeline general(*op, request, request.varying);
    std::optional<Answer> answer = answer_with(request, general, may_compile);
    if (!answer || answer->status != SwapStatus::kUncovered || !general.is_general()) return answer;
    const std::optional<Answer> plain = answer_with(request, CallPipeline(*op, request, {}), may_compile);
    return plain && plain->status == SwapStatus::kUncovered ? answer : plain;
  } catch (const watch::Inexpressible& error) {
    Answer answer = uncovered(error.what());
    answer.freedom = request.varying;
    return answer;
  }
}

std::optional<Answer> Planner::answer_with(const Request& request, const CallPipeline& call,
                                           bool may_compile) {
  const std::string key = AnswerCache::key_of(request, call.freedom());
  std::optional<Answer> answer = cache_.find(key);
  if (answer && answer->status == SwapStatus::kSwapped && answer->after_ms > answer->before_ms &&
      !options_.always) {
    answer->status = SwapStatus::kSlower;
    answer->reason = "its kernels were slower in an earlier run";
  }
  if (answer || !may_compile) return answer;
  try {
    const std::optional<device::Info> device = find_device(request);
    answer = device ? compile(request, call, *device)
                    : refusal(SwapStatus::kFailed, "a worker cannot use the program's device");
  } catch (const InputError&) {  // Its words are of a pipeline, which the user has never seen.
    answer = uncovered("this call's types or parameters");
  }
  answer->key = key;
  answer->freedom = call.freedom();
  if (answer->status != SwapStatus::kFailed) cache_.keep(*answer);
  return answer;
}

Answer Planner::compile(const Request& request, const CallPipeline& call, const device::Info& device) {
  spec::Case pipeline = call.to_case();
  driver_.validate(pipeline);
  const spec::Shapes shapes = driver_.shapes_of(pipeline);
  if (shapes.results.empty()) return refusal(SwapStatus::kFailed, "its trial on Mat timed out");
  const exporter::Variant variant = compile_call(pipeline, shapes, request, call, device);
  if (const std::string objection = objection_to(variant, request, call); !objection.empty())
    return refusal(SwapStatus::kUncovered, objection);

  Answer answer;
  answer.status = SwapStatus::kSwapped;
  runtime::SavedProgram saved = runtime::save(variant.compiled.program);
  answer.program = std::move(saved.text);
  answer.sources = std::move(saved.sources);
  answer.outputs = call.outputs();
  answer.is_exact = variant.compiled.calls[0].exact;
  answer.tolerance = pipeline.stages[0].op->tolerance;
  for (const spec::Input& input : pipeline.inputs) answer.inputs.push_back(call.source_of(input.name));
  answer.inputs.resize(variant.compiled.program.inputs.size());
  for (const auto& [output, input] : variant.graph->earlier_outputs)
    answer.inputs[input] = {Answer::Input::As::kEarlierOutput, answer.outputs[output].value.value()};
  const std::optional<std::string> failure = driver_.rehearse(encode(request), encode(answer), device);
  return failure ? refusal(SwapStatus::kFailed, *failure) : answer;
}

const driver::Listing& Planner::listing() {
  if (!listing_) {
    driver_.start_listing();
    listing_ = driver_.finish_listing();
  }
  return *listing_;
}

/// A driver that crashes when it is loaded must do so in a worker, and not in a program that would never have
/// loaded it.
Answer Planner::leave_to_open_device() {
  if (!listing().failure) {
    Answer answer{SwapStatus::kSwapped};
    answer.cuda_index = options_.cuda_index;
    try {
      if (!answer.cuda_index && options_.opencv_device.value_or("").empty())
        answer.cuda_index = device::select_as_opencv(listing().survey, "").value().cuda_index;
    } catch (const DeviceMissing&) {  // The program's own OpenCV may yet find one.
    }
    return answer;
  }
  Answer answer = refusal(SwapStatus::kFailed, listing().survey.problem.value_or(""));
  answer.is_for_any_call = true;
  return answer;
}

std::optional<device::Info> Planner::find_device(const Request& request) {
  for (const device::Info& device : listing().survey.devices) {
    if (device.name == request.device && device.cuda_index == request.cuda_index && !device.problem)
      return device;
  }
  return std::nullopt;
}

}  // namespace tapibench::accelerate
