#include <fmt/format.h>

#include <set>

#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"

namespace tapibench::exporter {

namespace {

class ReferenceWriter {
 public:
  ReferenceWriter(const Export& source, const Interface& interface)
      : case_(source.pipeline),
        interface_(interface),
        may_be_rois_(translate::inputs_that_may_be_rois(case_)) {
    for (size_t i = 0; i < case_.first_timed_stage(); ++i) {
      for (const int buffer : case_.stages[i].results) set_up_.insert({buffer, case_.buffers[buffer].root});
    }
    for (const auto& earlier : source.variants[0].graph->earlier_outputs)
      kept_by_mask_.insert(case_.outputs[earlier.first]);
    for (const spec::Buffer& buffer : case_.buffers) {
      if (buffer.is_argument) one_number_[buffer.root] = buffer.writer->one_number;
    }
  }

  std::string write() {
    std::string setup;
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
      if (lasts(input)) setup += fmt::format("      kept_images_[{}] = {};\n", input, first_content(input));
    }
    setup += calls(0, case_.first_timed_stage(), "      ");
    const std::string frame = calls(case_.first_timed_stage(), case_.stages.size(), "    ");
    return fmt::format(
        "    if (reference_sides_.empty() || reference_sides_[0] != sides) {{\n"
        "      reference_sides_.clear();\n      reference_objects_.clear();\n      kept_images_.assign({0}, "
        "cv::Mat());\n"
        "      kept_numbers_.resize({0});\n      kept_lists_.resize({0});\n{1}    }}\n{2}"
        "    reference_sides_.assign(1, sides);\n",
        case_.buffers.size(), setup, with_states_guarded(frame));
  }

 private:
  /// OpenCV may refuse a number after an earlier stage has changed a state.
  std::string with_states_guarded(const std::string& frame) const {
    Names states;
    for (size_t input = 0; input < case_.inputs.size(); ++input) {
      if (case_.inputs[input].state) states.push_back(fmt::format("&kept_images_[{}]", input));
    }
    if (states.empty()) return frame;
    return "    StateGuard guard({" + join(states, ", ") + "});\n" + frame + "    guard.dismiss();\n";
  }

  ops::Holds holds(int buffer) const { return case_.buffers[buffer].holds; }
  bool holds_numbers(int buffer) const { return holds(buffer) == ops::Holds::kScalars; }
  bool is_argument(int buffer) const {
    return case_.buffers[buffer].input >= 0 && interface_.origins[buffer] == Origin::kArgument;
  }
  bool lasts(int buffer) const {
    return set_up_.count(buffer) != 0 || (case_.buffers[buffer].input >= 0 && !is_argument(buffer));
  }
  std::string name(int buffer) const {
    return interface_.names[buffer] + (holds_numbers(buffer)    ? "_numbers"
                                       : is_list(holds(buffer)) ? "_list"
                                                                : "_mat");
  }

  /// A copy, which stages may overwrite.
  std::string first_content(int input) const {
    if (holds_numbers(input)) return interface_.input_name(input);
    if (!is_argument(input)) return interface_.content(input) + ".clone()";
    return (may_be_rois_.count(input) != 0 ? "copy_with_parent(" : "copy_of(") +
           interface_.input_name(input) + ")";
  }

  std::string declaration(int buffer, bool timed) const {
    const std::string type = is_on_host(holds(buffer)) ? vector_type(holds(buffer)) : "cv::Mat";
    const std::string kept =
        is_list(holds(buffer))
            ? fmt::format("kept_lists_[{}].{}", buffer, list_member(holds(buffer)))
            : fmt::format("kept_{}_[{}]", holds_numbers(buffer) ? "numbers" : "images", buffer);
    if (kept_by_mask_.count(buffer) != 0)
      return fmt::format("cv::Mat {0} = {1}.needed() ? copy_of({1}) : cv::Mat()", name(buffer),
                         interface_.output_name(buffer));
    if (!lasts(buffer))
      return type + " " + name(buffer) + (is_argument(buffer) ? " = " + first_content(buffer) : "");
    if (!timed || !case_.buffers[buffer].overwritten) return type + "& " + name(buffer) + " = " + kept;
    return type + " " + name(buffer) + " = " + kept + (is_on_host(holds(buffer)) ? "" : ".clone()");
  }

  std::string calls(size_t from, size_t to, const std::string& indent) {
    const bool timed = to == case_.stages.size();
    std::set<int> used;
    std::string lines;
    const auto use = [&](int buffer, bool /*stays_on_host*/ = false) {
      return name(*used.insert(buffer).first);
    };
    for (size_t i = from; i < to; ++i) {
      const spec::Stage stage = spec::stage_at_any_size(case_, i).on_mat();
      if (stage.is_unchecked()) {
        lines += indent + "lacks_reference(\"" + identifier(stage.name) + "\");\n";
        continue;
      }
      CallNames names{use,
                      [&](int buffer) { return holds(buffer); },
                      [&](int buffer) { return one_number_[buffer]; },
                      {},
                      fmt::format("reference_objects_[{}]", case_.owner_of_object(i))};
      for (const int buffer : stage.results) names.results.push_back(use(buffer));
      for (const std::string& line : call_lines(stage, names)) lines += indent + line + "\n";
      for (const int buffer : stage.results) one_number_[buffer] = stage.op->one_number;
    }
    for (const int buffer : timed ? case_.outputs : std::vector<int>{}) {
      const std::string output = interface_.output_name(buffer);
      lines +=
          indent + (holds_numbers(buffer) ? fmt::format("{}.set({});\n", output, use(buffer))
                    : is_list(holds(buffer))
                        ? fmt::format("{} = {};\n", output, use(buffer))
                        : fmt::format("if ({0}.needed()) copy_to_caller({1}, {0});\n", output, use(buffer)));
    }
    std::string declarations;
    for (const int buffer : used) declarations += indent + declaration(buffer, timed) + ";\n";
    return declarations + lines;
  }

  const spec::Case& case_;
  const Interface& interface_;
  const std::set<int> may_be_rois_;
  std::set<int> set_up_;
  std::set<int> kept_by_mask_;  ///< The outputs that start from the caller's own pixels.
  std::map<int, bool> one_number_;
};

std::string gpu_mat_refusals(const spec::Case& pipeline, const Interface& interface) {
  std::string lines;
  const auto refuse = [&](const std::string& name) {
    lines += "    refuse_gpu_mat(" + name + ", \"reference\");\n";
  };
  for (int input = 0; input < static_cast<int>(pipeline.inputs.size()); ++input) {
    const bool is_image = !pipeline.inputs[input].argument;
    if (is_image && interface.origins[input] == Origin::kArgument) refuse(interface.input_name(input));
  }
  for (const int buffer : pipeline.outputs) {
    if (!is_on_host(pipeline.buffers[buffer].holds)) refuse(interface.output_name(buffer));
  }
  return lines;
}

}  // namespace

std::string reference_text(const Export& source, const Interface& interface) {
  return (source.is_cuda() ? gpu_mat_refusals(source.pipeline, interface) : "") +
         ReferenceWriter(source, interface).write();
}

}  // namespace tapibench::exporter
