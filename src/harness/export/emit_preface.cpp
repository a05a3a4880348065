// What a header's first lines tell its user: what it needs, and what it takes and gives.
#include <fmt/format.h>

#include <set>

#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::exporter {

namespace {

/// How close each output is to Mat's, by the stages that it follows from, in the least close of some
/// variants.
Names closeness_of_outputs(const Export& source, const std::vector<const Variant*>& variants) {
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
      for (const Variant* variant : variants) {
        const compiler::CallFacts& facts = variant->compiled.calls[i];
        spread(pipeline.stages[i], facts.uncovered.empty() && !facts.exact, rounded);
        spread(pipeline.stages[i], !facts.uncovered.empty() && !facts.on_mat, through_calls);
      }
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

std::string output_text(const Export& source, size_t output) {
  const compiler::Graph& graph = source.variants[0].graph->graph;
  const compiler::Shape shape = graph.outputs[output].shape_in(graph.values);
  const cv::Size size = shape.size.typical();
  if (const auto planes = planes_of_blob(source.pipeline, source.shapes, source.pipeline.outputs[output]))
    return fmt::format("a blob of {}x{}x{}x{} {}", planes->first, planes->second,
                       size.height / (planes->first * planes->second), size.width,
                       ops::depth_name(CV_MAT_DEPTH(shape.type)));
  if (is_list(shape.holds)) return name_of(shape.holds);
  if (is_on_host(shape.holds))
    return counted(size.width, "number") + " (into an int, double, cv::Scalar or std::vector<double>)";
  return size.empty() ? "as long as OpenCV makes it"
                      : fmt::format("{}x{} {}", size.width, size.height, ops::type_name(shape.type));
}

}  // namespace

Needs::Needs(const Export& source) {
  const spec::Case& pipeline = source.pipeline;
  support.emplace_back(source.is_cuda() ? "cuda_call.hpp" : "opencl_backend.hpp");
  const auto add = [](Names& names, const std::string& name) {
    if (!name.empty()) add_once(names, name);
  };
  for (const spec::Stage& stage : pipeline.stages) {
    const ops::Op& op = *stage.on_mat().op;
    add(modules, op.module);
    add(modules_of_5, ops::name_in_opencv_5(op.module));
    add(modules_of_5, op.module_in_5);
    if (op.module_in_5 == "geometry") add(support, "geometry_helpers.hpp");
    if (op.yields == ops::Yields::kBlob) add(support, "blobs.hpp");
    if (op.group == ops::kNumPyGroup) add(support, "numpy_helpers.hpp");
    if (stage.op->is_own_kernel) add(support, "own_kernel.hpp");
  }
}

std::string Needs::opencv_text() const {
  return "OpenCV 4.5 or newer (" + join(modules, ", ") +
         (modules_of_5 == modules ? "" : "; from 5.0 " + join(modules_of_5, ", ")) + ")";
}

std::string Needs::includes() const {
  const auto lines_of = [](const Names& names) {
    std::string lines;
    for (const std::string& name : names) lines += "#include <opencv2/" + name + ".hpp>\n";
    return lines;
  };
  if (modules_of_5 == modules) return lines_of(modules);
  return "#include <opencv2/core/version.hpp>\n#if CV_VERSION_MAJOR >= 5\n" + lines_of(modules_of_5) +
         "#else\n" + lines_of(modules) + "#endif\n";
}

std::optional<std::pair<int, int>> planes_of_blob(const spec::Case& pipeline, const spec::Shapes& shapes,
                                                  int output_buffer) {
  const std::vector<spec::Stage>& stages = pipeline.stages;
  std::map<int, int> types;  // By buffer, as the stages so far have left them.
  for (size_t input = 0; input < shapes.inputs.size(); ++input)
    types[static_cast<int>(input)] = shapes.inputs[input].type;
  std::optional<std::pair<int, int>> planes;
  for (size_t index = 0; index < stages.size(); ++index) {
    const spec::Stage& stage = stages[index];
    for (size_t result = 0; result < stage.results.size(); ++result) {
      if (stage.results[result] == output_buffer) planes.reset();
      if (stage.results[result] == output_buffer && stage.op->yields == ops::Yields::kBlob)
        planes = {static_cast<int>(stage.operands.size()), CV_MAT_CN(types[stage.operands[0].buffer])};
      types[stage.results[result]] = shapes.results[index][result].type;
    }
  }
  return planes;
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
  std::vector<const Variant*> variants;
  for (const Variant& variant : source.variants) {
    if (variant.form.rois.empty()) variants.push_back(&variant);
  }
  const Names closeness = closeness_of_outputs(source, variants);
  const Names of_rois = closeness_of_outputs(source, {&source.variants.back()});
  for (size_t i = 0; i < source.pipeline.outputs.size(); ++i) {
    const bool differs = variants.size() < source.variants.size() && of_rois[i] != closeness[i];
    lines += fmt::format("// {}: {}, an output; {}{}.\n", interface.names[source.pipeline.outputs[i]],
                         output_text(source, i), closeness[i], differs ? "; of a ROI, " + of_rois[i] : "");
  }
  if (source.pipeline.sizing)
    lines += "// Those sizes have kernels of their own. Any other will do too, and starts the states anew.\n";
  Names on_mat;
  Names on_umat;
  for (const Variant& variant : source.variants) {
    for (const runtime::Call& call : variant.compiled.program.calls)
      add_once(call.on_host ? on_mat : on_umat, comment(source.pipeline.stages[call.index].name));
  }
  if (!on_mat.empty()) lines += "// These run on the host, as calls on Mat: " + join(on_mat, ", ") + ".\n";
  if (!on_umat.empty())
    lines += "// These run as UMat calls, and give what OpenCV gives on UMat: " + join(on_umat, ", ") + ".\n";
  return lines;
}

}  // namespace tapibench::exporter
