// What a class gives the runtime: its programs, each call's arguments, and the calls that are left to OpenCV.
#include <fmt/format.h>

#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"
#include "runtime/program_text.hpp"

namespace tapibench::exporter {

namespace {

/// When a call can use the program for the case's own sizes.
std::string has_own_sizes_text(const Export& source, const Interface& interface) {
  Names tests;
  for (int index = 0; index < static_cast<int>(source.pipeline.inputs.size()); ++index) {
    const spec::Input& input = source.pipeline.inputs[index];
    const std::string name = interface.input_name(index);
    for (const int element : input.fixed_elements)
      tests.push_back(fmt::format("{}[{}] == {}", name, element, double_text(input.numbers[element])));
    if (input.is_given_each_call() && !input.argument)
      tests.push_back(fmt::format("{}.size() == cv::Size({}, {})", name, source.first_frames[index].cols,
                                  source.first_frames[index].rows));
  }
  return join(tests, " && ");
}

std::string choice_text(const Export& source, const Interface& interface) {
  std::string lines = "    size_t program = 0;\n";
  for (size_t i = 1; i < source.variants.size(); ++i) {
    Names rois;
    for (const int input : source.variants[i].form.rois)
      rois.push_back("is_roi(" + interface.input_name(input) + ")");
    lines += fmt::format(
        "    if ({}) program = {};\n",
        rois.empty() ? "!(" + has_own_sizes_text(source, interface) + ")" : join(rois, " || "), i);
  }
  return lines;
}

std::string list_text_of(const translate::CaseGraph& graph, int value) {
  return fmt::format("lists_[{}].{}", value, list_member(graph.graph.values[value].shape.holds));
}

/// An operand or a result of a call, as OpenCV takes it. `place` is in the executor's Operands.
std::string held_text(const translate::CaseGraph& graph, int value, const std::string& place, bool on_mat) {
  const ops::Holds holds = graph.graph.values[value].shape.holds;
  if (is_list(holds)) return list_text_of(graph, value);
  if (is_on_host(holds)) return "(*" + place + ".numbers)";
  return place + (on_mat ? ".host_image" : ".image");
}

std::string call_text(const Export& source, const Interface& interface, size_t index, bool on_mat) {
  const translate::CaseGraph& graph = *source.variants[0].graph;
  const translate::CaseGraph::Stage& wiring = graph.stages[index];
  const compiler::Call& call = graph.graph.calls[index];
  const auto place_of = [&](int buffer) {
    return static_cast<size_t>(std::find(wiring.reads.begin(), wiring.reads.end(), buffer) -
                               wiring.reads.begin());
  };
  CallNames names;
  names.read = [&](int buffer, bool stays_on_host) {
    if (stays_on_host && wiring.constants.count(buffer) != 0) return interface.given(buffer);
    const size_t place = place_of(buffer);
    if (place == wiring.reads.size()) return std::string(on_mat ? "cv::Mat()" : "cv::UMat()");
    return held_text(graph, call.inputs[place].view.value, fmt::format("operands.reads[{}]", place), on_mat);
  };
  names.holds = [&](int buffer) { return source.pipeline.buffers[buffer].holds; };
  names.is_one_number = [&](int buffer) {
    return graph.is_one_number[call.inputs[place_of(buffer)].view.value];
  };
  for (size_t i = 0; i < call.results.size(); ++i)
    names.results.push_back(
        held_text(graph, call.results[i].view.value, fmt::format("operands.results[{}]", i), on_mat));
  names.kept = fmt::format("objects_[{}]", source.pipeline.owner_of_object(index));
  const Names lines = call_lines(spec::stage_at_any_size(source.pipeline, index), names);
  return fmt::format("      case {}: {{  // {}.\n        {}\n        break;\n      }}\n", index,
                     comment(call.name), join(lines, "\n        "));
}

}  // namespace

std::string frame_text(const Export& source, const Interface& interface) {
  const spec::Case& pipeline = source.pipeline;
  const translate::CaseGraph& graph = *source.variants[0].graph;
  std::string lines = choice_text(source, interface) + "    Frame frame(*session_, program, staged);\n";
  std::string contents;
  for (int index = 0; index < static_cast<int>(pipeline.inputs.size()); ++index) {
    const spec::Input& input = pipeline.inputs[index];
    const char* const kind = input.argument == spec::ArgumentType::kMatrix ? "matrix" : "numbers";
    if (input.is_given_each_call()) {
      lines += fmt::format("    frame.{}({}, {});\n", input.argument ? kind : "image", index,
                           interface.input_name(index));
    } else {
      contents += fmt::format("      frame.content({}, {});\n", index, interface.content(index));
    }
  }
  lines += "    if (frame.begin(sides)) objects_.clear();\n";
  if (!contents.empty()) lines += "    if (frame.needs_contents()) {\n" + contents + "    }\n";
  for (const auto& [output, input] : graph.earlier_outputs)
    lines += fmt::format("    frame.earlier_output({}, {});\n", input,
                         interface.output_name(pipeline.outputs[output]));
  std::string deliveries;
  for (size_t i = 0; i < pipeline.outputs.size(); ++i) {
    const std::string name = interface.output_name(pipeline.outputs[i]);
    const ops::Holds holds = pipeline.buffers[pipeline.outputs[i]].holds;
    if (is_list(holds)) {
      deliveries += fmt::format("    {} = {};\n", name, list_text_of(graph, graph.graph.outputs[i].value));
    } else if (is_on_host(holds)) {
      deliveries += fmt::format("    {}.set(frame.output_numbers({}));\n", name, i);
    } else {
      lines += fmt::format("    frame.output({}, {});\n", i, name);
      deliveries += fmt::format("    frame.deliver({}, {});\n", i, name);
    }
  }
  return lines +
         "    frame.run([&](int stage, Operands& operands) { call_opencv(stage, operands, sides); });\n" +
         deliveries + "    frame.end();\n";
}

std::string submit_text(const Export& source, const Interface& interface) {
  const spec::Case& pipeline = source.pipeline;
  const translate::CaseGraph& graph = *source.variants[0].graph;
  std::string lines;
  Names arguments;
  Names variables;
  const auto hold = [&](const std::string& name, const std::string& how) {
    variables.push_back(name);
    lines += fmt::format("    const auto {}_held = held->{};\n", name, how);
    arguments.push_back(name + "_held");
  };
  for (int index = 0; index < static_cast<int>(pipeline.inputs.size()); ++index) {
    const spec::Input& input = pipeline.inputs[index];
    const std::string name = interface.parameter_name(index);
    if (interface.origins[index] != Origin::kArgument) continue;
    if (!input.argument) hold(name, fmt::format("input({}, {})", index, name));
    if (input.argument == spec::ArgumentType::kMatrix) hold(name, "matrix(" + name + ")");
    if (input.argument && input.argument != spec::ArgumentType::kMatrix) arguments.push_back(name);
  }
  for (size_t i = 0; i < pipeline.outputs.size(); ++i) {
    const int buffer = pipeline.outputs[i];
    const std::string name = interface.output_name(buffer);
    const compiler::Shape shape = graph.graph.outputs[i].shape_in(graph.graph.values);
    if (is_on_host(shape.holds)) {
      arguments.push_back(is_list(shape.holds) ? "std::ref(" + name + ")" : name);
      continue;
    }
    // An output whose shape is known gets its pixels at once, so that the job does not need the caller's own
    // Mat.
    if (!pipeline.sizing && !shape.is_open() && graph.earlier_outputs.count(static_cast<int>(i)) == 0) {
      const cv::Size size = shape.size.typical();
      const std::string create = fmt::format("    create_if_free({}, cv::Size({}, {}), {});\n", name,
                                             size.width, size.height, type_text(shape.type));
      const std::string as_stack = interface.blob_text(source, buffer);
      lines += as_stack.empty() ? create : "    {\n  " + as_stack + "  " + create + "    }\n";
    }
    hold(name, "output(" + name + ")");
  }
  return "    stream_.get().settle({" + join(variables, ", ") + "});\n" + lines +
         "    const auto run = std::bind(&Pipeline::run_frame, this, std::placeholders::_1, " +
         join(arguments, ", ") + ");\n";
}

std::string cuda_arrays_text(const Export& source, const Interface& interface) {
  const spec::Case& pipeline = source.pipeline;
  std::string lines = "    CudaArrays arrays;\n";
  Names arguments = {"staged"};
  for (int index = 0; index < static_cast<int>(pipeline.inputs.size()); ++index) {
    const std::string name = interface.parameter_name(index);
    if (interface.origins[index] == Origin::kArgument)
      arguments.push_back(pipeline.inputs[index].argument ? name : "arrays.input(" + name + ")");
  }
  for (const int buffer : pipeline.outputs) {
    const std::string name = interface.output_name(buffer);
    lines += interface.blob_text(source, buffer);
    arguments.push_back(is_on_host(pipeline.buffers[buffer].holds) ? name : "arrays.output(" + name + ")");
  }
  return lines + "    run_on_own_arrays(" + join(arguments, ", ") + ");\n    arrays.deliver();\n";
}

std::string calls_text(const Export& source, const Interface& interface) {
  std::map<int, bool> on_mat;  // By stage.
  for (const Variant& variant : source.variants) {
    for (const runtime::Call& call : variant.compiled.program.calls) on_mat[call.index] = call.on_host;
  }
  std::string cases;
  for (const auto& [stage, is_on_mat] : on_mat) cases += call_text(source, interface, stage, is_on_mat);
  return cases;
}

std::string programs_text(const Export& source) {
  std::string text = fmt::format("  std::vector<SavedProgram> saved({});\n", source.variants.size());
  for (size_t i = 0; i < source.variants.size(); ++i) {
    const Variant& variant = source.variants[i];
    const runtime::SavedProgram saved = runtime::save(variant.compiled.program);
    text += fmt::format("  // For {}{}.\n", variant.form.any_size ? "any size" : "the sizes above",
                        variant.form.rois.empty() ? "" : ", with ROIs");
    for (size_t launch = 0; launch < variant.compiled.launches.size(); ++launch) {
      const std::string& summary = variant.compiled.launches[launch].summary;
      text += "  //   " + variant.compiled.program.launches[launch].name +
              (summary.empty() ? "" : ", in " + summary) + ".\n";
    }
    for (const std::string& kernel : saved.sources)
      text += fmt::format("  saved[{}].sources.push_back({});\n", i,
                          string_text(kernel, source.is_cuda() ? "cuda" : "opencl"));
    text += fmt::format("  saved[{}].text = {};\n", i, string_text(saved.text, "program"));
  }
  return text + "  return saved;\n";
}

}  // namespace tapibench::exporter
