// What a header's first lines tell its user: what it needs, and what it takes and gives.
#include <fmt/format.h>

#include <set>

#include "compiler/export/header_parts.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::compiler {

namespace {

/// How close each output is to Mat's, by the stages that it follows from.
Names closeness_of_outputs(const Export& source) {
  const spec::Case& pipeline = source.pipeline;
  std::set<int> rounded;
  std::set<int> through_calls;
  const auto spread = [&](const spec::Stage& stage, bool starts_here, std::set<int>& roots) {
    const std::vector<int> reads = stage.reads();
    const auto is_among = [&](int buffer) { return roots.count(pipeline.buffers[buffer].root) != 0; };
    if (!starts_here && std::none_of(reads.begin(), reads.end(), is_among)) return;
    for (const int buffer : stage.results) roots.insert(pipeline.buffers[buffer].root);
  };
  // A state carries a difference into the next frame, so this goes on until no more are reached.
  size_t reached = 0;
  do {
    reached = rounded.size() + through_calls.size();
    for (size_t i = 0; i < pipeline.stages.size(); ++i) {
      const StageFacts& facts = source.program.stages[i];
      spread(pipeline.stages[i], facts.uncovered.empty() && !facts.exact, rounded);
      spread(pipeline.stages[i], !facts.uncovered.empty(), through_calls);
    }
  } while (rounded.size() + through_calls.size() > reached);
  Names texts;
  for (const int buffer : pipeline.outputs) {
    const int root = pipeline.buffers[buffer].root;
    texts.push_back(std::string(rounded.count(root) != 0 ? "within its stages' tolerances" : "exact") +
                    (through_calls.count(root) != 0 ? ", but for stages that run as UMat calls" : ""));
  }
  return texts;
}

}  // namespace

Needs::Needs(const spec::Case& pipeline) {
  const auto add = [](Names& names, const std::string& name) {
    if (!name.empty() && !contains(names, name)) names.push_back(name);
  };
  for (const spec::Stage& stage : pipeline.stages) {
    const ops::Op& op = *stage.on_mat().op;
    add(modules, op.module);
    add(modules_of_5, op.module_in_5);
    if (op.module_in_5 == "geometry") add(support, "geometry_helpers.hpp");
    if (stage.op->is_own_kernel) add(support, "own_kernel.hpp");
  }
}

std::string Needs::opencv_text() const {
  if (std::any_of(modules.begin(), modules.end(), ops::is_only_in_opencv_4))
    return "OpenCV 4, from 4.5 (" + join(modules, ", ") + ")";
  return "OpenCV 4.5 or newer (" + join(modules, ", ") +
         (modules_of_5.empty() ? "" : "; from 5.0 also " + join(modules_of_5, ", ")) + ")";
}

std::string shapes_text(const Export& source, const Interface& interface) {
  const Names origins = {"an input", "an input, for the constructor",
                         "a state; it starts as in the pipeline, unless the constructor is given it",
                         "inside the object"};
  std::string lines;
  for (size_t input = 0; input < interface.origins.size(); ++input) {
    const spec::Input& given = source.pipeline.inputs[input];
    const std::string what = !given.argument ? ops::shape_of(source.first_frames[input])
                             : given.argument == spec::ArgumentType::kMatrix
                                 ? fmt::format("a matrix of {} by {}", counted(given.height, "row"),
                                               counted(given.width, "column"))
                                 : spec::argument_type_names()[static_cast<size_t>(*given.argument)];
    lines +=
        fmt::format("// {}: {}, {}.\n", interface.names[input], what,
                    given.argument ? "an argument" : origins[static_cast<size_t>(interface.origins[input])]);
  }
  const Names closeness = closeness_of_outputs(source);
  for (size_t i = 0; i < source.pipeline.outputs.size(); ++i) {
    const Binding& output = source.program.outputs[i];
    const Slot slot = output.slot >= 0 ? source.program.slots[output.slot] : Slot{};
    const cv::Size size =
        output.part.empty() ? cv::Size(slot.layout.cols, slot.layout.rows) : output.part.size();
    lines += fmt::format(
        "// {}: {}, an output; {}.\n", interface.names[source.pipeline.outputs[i]],
        is_list(slot.holds) ? name_of(slot.holds)
        : slot.is_on_host()
            ? counted(size.width, "number") + " (into an int, double, cv::Scalar or std::vector<double>)"
        : size.empty() ? "as long as OpenCV makes it"
                       : fmt::format("{}x{} {}", size.width, size.height, ops::type_name(slot.layout.type)),
        closeness[i]);
  }
  return lines;
}

}  // namespace tapibench::compiler
