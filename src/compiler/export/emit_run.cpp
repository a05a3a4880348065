#include <fmt/format.h>

#include <set>

#include "compiler/export/cpp_text.hpp"
#include "compiler/export/header_parts.hpp"

namespace tapibench::compiler {

namespace {

class RunWriter {
 public:
  RunWriter(const Export& source, const Interface& interface)
      : case_(source.pipeline), program_(source.program), interface_(interface) {
    for (const Group& group : program_.groups) {
      for (const Step& step : group.steps) note_slots(step);
    }
    for (const auto& [before, after] : program_.states) made_each_frame_.erase(after);
  }

  RunText write() {
    std::string setup;
    std::string frame;
    for (const Group& group : program_.groups) {
      const bool once = case_.stages[group.last].once;
      (once ? setup : frame) += group_text(group, once ? "      " : "    ");
    }
    RunText text;
    text.call = "    Images::Call call(images_);\n" + arguments_in();
    if (!setup.empty()) text.call += "    if (!is_set_up_) {\n" + setup + "      is_set_up_ = true;\n    }\n";
    text.call += frame + arguments_out();
    for (const auto& [before, after] : program_.states)
      text.call += fmt::format("    images_.swap({}, {});\n", before, after);
    text.first_call = allocation();
    text.data = data();
    return text;
  }

 private:
  void note_slots(const Step& step) {
    const bool timed = !case_.stages[step.stage].once;
    if (step.kernel && timed)
      made_each_frame_.insert(step.kernel->slots.begin() + step.kernel->reads, step.kernel->slots.end());
    if (!step.call) return;
    for (const auto& read : step.call->reads) seen_by_calls_.insert(read.second.slot);
    for (const Binding& result : step.call->results) {
      seen_by_calls_.insert(result.slot);
      if (timed) made_each_frame_.insert(result.slot);
    }
  }

  std::string value(const Binding& binding) const {
    if (binding.slot < 0) return "cv::UMat()";
    const cv::Rect part = binding.part;
    const ops::Holds holds = program_.slots[binding.slot].holds;
    if (is_list(holds)) return fmt::format("lists_[{}].{}", binding.slot, list_member(holds));
    if (is_on_host(holds)) {
      const std::string all = fmt::format("numbers_[{}]", binding.slot);
      return part.empty() ? all : fmt::format("part_of({}, {}, {})", all, part.x, part.width);
    }
    return fmt::format("images_[{}]", binding.slot) +
           (part.empty()
                ? ""
                : fmt::format("(cv::Rect({}, {}, {}, {}))", part.x, part.y, part.width, part.height));
  }

  std::string arguments_in() {
    std::string lines;
    const auto whole = [&](int slot) { return seen_by_calls_.count(slot) != 0 ? "true" : "false"; };
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
      const int slot = program_.inputs[input];
      if (interface_.origins[input] != Origin::kArgument) continue;
      const std::string name = interface_.input_name(input);
      lines += program_.slots[slot].is_on_host()
                   ? fmt::format("    {} = {};\n", value({slot}), name)
                   : fmt::format("    call.input({}, {}, {});\n", slot, name, whole(slot));
    }
    for (const auto& [output, slot] : program_.earlier_outputs) {
      lines += fmt::format("    call.earlier_output({}, {}, {});\n", slot,
                           interface_.output_name(case_.outputs[output]), whole(slot));
    }
    for (size_t i = 0; i < case_.outputs.size(); ++i) {
      const Binding& output = program_.outputs[i];
      if (output.slot < 0 || program_.slots[output.slot].is_on_host() ||
          program_.slots[output.slot].layout.cols == 0 || !output.part.empty())
        continue;
      if (made_each_frame_.erase(output.slot) != 0)
        lines += fmt::format("    call.output({}, {}, {});\n", output.slot,
                             interface_.output_name(case_.outputs[i]), whole(output.slot));
    }
    return lines;
  }

  std::string arguments_out() const {
    std::string lines;
    for (size_t i = 0; i < case_.outputs.size(); ++i) {
      const std::string name = interface_.output_name(case_.outputs[i]);
      lines += case_.buffers[case_.outputs[i]].holds == spec::Buffer::Holds::kScalars
                   ? fmt::format("    {}.set({});\n", name, value(program_.outputs[i]))
               : is_list(case_.buffers[case_.outputs[i]].holds)
                   ? fmt::format("    {} = {};\n", name, value(program_.outputs[i]))
                   : fmt::format("    call.deliver({}, {});\n", value(program_.outputs[i]), name);
    }
    return lines;
  }

  std::string group_text(const Group& group, const std::string& indent) {
    Names stages;
    for (int stage = group.first; stage <= group.last; ++stage)
      stages.push_back(comment(case_.stages[stage].name));
    std::string lines = group.steps.empty() ? "" : indent + "// " + join(stages, ", ") + ".\n";
    for (const Step& step : group.steps) {
      for (const std::string& line : step.kernel   ? launch(*step.kernel)
                                     : step.totals ? totals(*step.totals)
                                                   : call(step))
        lines += indent + line + "\n";
    }
    return lines;
  }

  Names launch(const Kernel& kernel) {
    Names images;
    for (const int slot : kernel.slots) images.push_back("&" + value({slot}));
    kernels_.push_back(&kernel);
    return {fmt::format("kernels_[{}].run({{{}}});", kernels_.size() - 1, join(images, ", "))};
  }

  Names totals(const Totals& planned) const {
    const Names kinds = {"kSum", "kMean", "kDeviation", "kExtremes"};
    const runtime::Formula& formula = planned.formula;
    return {fmt::format("{} = finish_reduction(images_.read_partials({}), {{Formula::{}, {}, {}, {}, {}}});",
                        value({planned.numbers}), planned.partials, kinds[formula.kind], formula.channels,
                        formula.digits, formula.floats, formula.count)};
  }

  Names call(const Step& step) const {
    const UMatCall& planned = *step.call;
    Names lines;
    for (const auto& [slot, kept] : planned.keeps)
      lines.push_back(kept >= 0 ? fmt::format("{}.copyTo({});", value({kept}), value({slot}))
                                : fmt::format("if (!{0}.empty()) {0}.setTo(0);", value({slot})));
    CallNames names{[&](int buffer, bool stays_on_host) {
                      if (stays_on_host && planned.constants.count(buffer) != 0)
                        return interface_.given(buffer);
                      return value(planned.reads.count(buffer) != 0 ? planned.reads.at(buffer) : Binding{});
                    },
                    [&](int buffer) { return program_.slots[planned.reads.at(buffer).slot].one_number; },
                    {},
                    fmt::format("objects_[{}]", step.stage)};
    for (const Binding& result : planned.results) {
      names.results.push_back(result.part.empty() ? value(result) : fmt::format("view{}", result.slot));
      if (!result.part.empty())
        lines.push_back(fmt::format("cv::UMat {} = {};", names.results.back(), value(result)));
    }
    for (const std::string& line : call_lines(case_, case_.stages[step.stage], names)) lines.push_back(line);
    return lines;
  }

  std::string allocation() {
    std::string lines = fmt::format("    images_.allocate_all({}, {}, {{\n",
                                    program_.largest_argument_bytes(), program_.largest_partials_bytes());
    std::string contents;
    for (size_t i = 0; i < program_.slots.size(); ++i) {
      const Slot& slot = program_.slots[i];
      const runtime::Layout layout = slot.is_on_host() ? runtime::Layout{} : slot.layout;
      lines += fmt::format("        {{{}, {}, {}, {}}},  // {}: {}.\n", layout.cols, layout.rows,
                           type_text(layout.type), layout.padded, i, comment(slot.name));
      const std::string into = ".copyTo(" + value({static_cast<int>(i)}) + ");\n";
      if (!slot.table.empty()) {
        contents += fmt::format("    table({})", tables_.size()) + into;
        tables_.push_back(slot.table);
      }
      if (slot.perspective) {
        contents += fmt::format("    perspective_map({{table({}), {}}}, {}, {})", tables_.size(),
                                slot.perspective->fractions, layout.cols, layout.rows) +
                    into;
        tables_.push_back(cv::Mat(slot.perspective->to_source));
      }
    }
    for (int input = 0; input < static_cast<int>(case_.inputs.size()); ++input) {
      if (interface_.origins[input] != Origin::kArgument)
        contents +=
            fmt::format("    {}.copyTo({});\n", interface_.given(input), value({program_.inputs[input]}));
    }
    return lines + "    });\n" + contents +
           fmt::format("    numbers_.resize({0});\n    lists_.resize({0});\n    kernels_ = make_kernels();\n",
                       program_.slots.size());
  }

  std::string data() const {
    std::string text = "inline std::vector<Kernel> make_kernels() {\n  std::vector<Kernel> kernels;\n";
    std::map<std::string, size_t> sources;
    for (const Kernel* kernel : kernels_) {
      const auto [source, is_new] = sources.emplace(kernel->source, sources.size());
      if (!kernel->summary.empty()) text += "  // In " + kernel->summary + ".\n";
      if (is_new)
        text +=
            fmt::format("  const std::string source{} = {};\n", source->second, string_text(kernel->source));
      text += fmt::format("  kernels.emplace_back(\"{}\", source{}, {}, {}, {}, {:#x}U);\n", kernel->name,
                          source->second, kernel->groups, kernel->group_size, kernel->reads, kernel->placed);
    }
    text += "  return kernels;\n}\n\ninline cv::Mat table(int index) {\n  switch (index) {\n";
    for (size_t i = 0; i < tables_.size(); ++i)
      text += fmt::format("    case {}: return {};\n", i, matrix_text(tables_[i]));
    return text + "    default: return cv::Mat();\n  }\n}\n";
  }

  const spec::Case& case_;
  const Program& program_;
  const Interface& interface_;
  std::set<int> seen_by_calls_;
  std::set<int> made_each_frame_;  ///< The slots that a caller's output can stand for.
  std::vector<const Kernel*> kernels_;
  std::vector<cv::Mat> tables_;
};

}  // namespace

RunText run_text(const Export& source, const Interface& interface) {
  return RunWriter(source, interface).write();
}

}  // namespace tapibench::compiler
