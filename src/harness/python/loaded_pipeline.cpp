#include "harness/python/loaded_pipeline.hpp"

#include "harness/analysis/gate.hpp"
#include "harness/translate/device_machine.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "runtime/program_text.hpp"

namespace tapibench::python {

namespace {

const char* role_of(const spec::Input& input) {
  if (input.argument) return spec::argument_type_names()[static_cast<size_t>(*input.argument)].c_str();
  if (input.source == spec::Input::Source::kFill) return "fill";
  if (input.state) return "state";
  return input.is_given_each_call() ? "image" : "resident";
}

}  // namespace

LoadedPipeline::LoadedPipeline(spec::Case pipeline, const compiler::Reference& reference,
                               const device::Info& device, driver::Driver& driver)
    : case_(std::move(pipeline)) {
  for (const spec::Stage& stage : case_.stages) {
    if (stage.op->is_own_kernel)
      throw InputError(stage.where,
                       stage.name + ": Python cannot run a kernel of your own; `tapibench export` can");
  }
  driver.validate(case_);
  shapes_ = driver.shapes_of(case_);
  if (shapes_.results.empty()) throw InputError(case_.file + ": its trial on Mat timed out");
  require_right_kernels(device, driver);

  graph_ = translate::graph_of(case_, shapes_, {case_.sizing.has_value(), false});
  graph_.graph.reference = reference;
  const compiler::Compiler compiler(graph_.graph, checked_.options(true));
  const compiler::Machine machine = translate::machine_of(device);
  // Python's OpenCV may take other rules than the worker's did.
  compiled_ =
      compiler.build(compiler.accepts(checked_, machine) ? checked_ : compiler.default_schedule(machine));
  require_fixed_calls();
  calls_.emplace(case_, graph_);
}

void LoadedPipeline::require_right_kernels(const device::Info& device, driver::Driver& driver) {
  driver::Target target{{lanes::kMat, lanes::kFused}, device};
  target.placements.emplace();
  const result::Case inspected = driver.inspect(case_, target, {[](const driver::Activity&) {}});
  const result::Lane& fused = *inspected.lane(lanes::kFused);
  if (fused.status != result::Status::kOk)
    throw std::runtime_error(case_.id + " failed on " + device.name + ": " +
                             (fused.error ? fused.error->message : result::name_of(fused.status)));
  for (const analysis::Breach& breach : analysis::breaches(driver.settings(), inspected))
    throw std::runtime_error(case_.id + " is wrong on " + device.name + ": " + breach.message);
  checked_ = fused.schedule.value();
  checked_.placements.clear();
}

void LoadedPipeline::require_fixed_calls() const {
  for (const spec::Sizing::Numbers& numbers :
       case_.sizing ? case_.sizing->numbers : std::vector<spec::Sizing::Numbers>{}) {
    const spec::Stage& stage = case_.stages[numbers.stage];
    if (!compiled_.calls[numbers.stage].uncovered.empty())
      throw InputError(
          stage.where,
          stage.name + ": it is left to OpenCV, so with any_size its numbers cannot follow the size");
  }
}

Message LoadedPipeline::describe(driver::Driver& driver) {
  const runtime::SavedProgram saved = runtime::save(compiled_.program);
  Message message{{{"name", case_.name},
                   {"program", saved.text},
                   {"sources", saved.sources},
                   {"has_calls", !compiled_.program.calls.empty()}}};
  const inputs::Store& store = driver.inputs_of(case_);
  for (size_t i = 0; i < case_.inputs.size(); ++i) {
    const spec::Input& input = case_.inputs[i];
    const spec::Frames& frames = store.frames[i];
    cv::Mat& first = message.arrays.emplace_back(frames.rows, frames.cols, frames.type);
    store.file.read_at(frames.offset, first.data, first.total() * first.elemSize());
    const std::set<int> fixed = case_.sizing ? std::set<int>{} : input.fixed_elements;
    message.fields["inputs"].push_back(
        {{"name", input.name}, {"role", role_of(input)}, {"fixed_elements", fixed}});
  }
  for (size_t i = 0; i < case_.outputs.size(); ++i) {
    const spec::Buffer& buffer = case_.buffers[case_.outputs[i]];
    const auto planes = exporter::planes_of_blob(case_, shapes_, case_.outputs[i]);
    const int value = graph_.graph.outputs[i].value;
    const bool is_numbers = buffer.holds == ops::Holds::kScalars;
    message.fields["outputs"].push_back(
        {{"name", buffer.name},
         {"holds", is_numbers                              ? "numbers"
                   : buffer.holds == ops::Holds::kContours ? "contours"
                   : is_list(buffer.holds)                 ? "list"
                                                           : "image"},
         {"is_one_number", value >= 0 && graph_.is_one_number[value]},
         {"planes", planes ? codec::Json({planes->first, planes->second}) : codec::Json()}});
  }
  return message;
}

Message LoadedPipeline::make_call(const Message& request) {
  const int index = request.fields.at("call");
  const compiler::Call& call = graph_.graph.calls.at(index);
  const auto holds_of_value = [&](int value) { return graph_.graph.values[value].shape.holds; };
  runtime::OpenCvExecutor::Operands operands{true};
  std::vector<std::vector<double>> numbers(request.arrays.size());
  for (size_t i = 0; i < request.arrays.size(); ++i) {
    const bool is_read = i < call.inputs.size();
    const cv::Mat& array = request.arrays[i];
    const bool is_numbers =
        holds_of_value(is_read ? call.inputs[i].view.value
                               : call.results[i - call.inputs.size()].view.value) == ops::Holds::kScalars;
    if (is_numbers && !array.empty()) numbers[i] = array;
    (is_read ? operands.reads : operands.results)
        .push_back({{}, is_numbers ? cv::Mat() : array, &numbers[i]});
  }
  (*calls_)(index, operands);
  Message reply{{{"is_numbers", codec::Json::array()}}};
  for (size_t i = 0; i < operands.results.size(); ++i) {
    const bool is_numbers = holds_of_value(call.results[i].view.value) == ops::Holds::kScalars;
    reply.fields["is_numbers"].push_back(is_numbers);
    reply.arrays.push_back(is_numbers ? cv::Mat(*operands.results[i].numbers, true)
                                      : operands.results[i].host_image);
  }
  return reply;
}

Message LoadedPipeline::list(size_t output) {
  const int value = graph_.graph.outputs.at(output).value;
  return {codec::Json::object(),
          {ops::as_column(calls_->lists(value), graph_.graph.values[value].shape.holds)}};
}

}  // namespace tapibench::python
