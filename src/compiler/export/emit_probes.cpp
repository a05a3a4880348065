#include <fmt/format.h>

#include "compiler/export/cpp_text.hpp"
#include "compiler/export/header_parts.hpp"
#include "runtime/probe.hpp"

namespace tapibench::compiler {

namespace {

std::string pixels_text(int buffer, const Probe::Input& input) {
  if (!input.noise) return matrix_text(input.pixels);
  return fmt::format("noise({}, {}, {}, {}, {}, {})", input.pixels.rows, input.pixels.cols,
                     type_text(input.pixels.type()), buffer, double_text(input.noise->first),
                     double_text(input.noise->second));
}

std::string probe_text(const spec::Case& pipeline, spec::Stage stage, const Probe& probe) {
  // A header has about this many of a result's elements. On noise, other arithmetic changes one in twenty or
  // more.
  constexpr int kSamples = 256;
  const auto name = [](int buffer, bool /*stays_on_host*/ = false) { return fmt::format("image{}", buffer); };
  Names lines;
  for (const auto& [buffer, input] : probe.inputs)
    lines.push_back(fmt::format("cv::Mat {} = {};", name(buffer), pixels_text(buffer, input)));
  const std::string result = probe.updates ? name(stage.results[0]) : "result";
  if (!probe.updates) lines.emplace_back("cv::Mat result;");
  stage.values = probe.values;
  stage.results.resize(1);
  for (const std::string& line : call_lines(pipeline, stage, {name, {}, {result}})) lines.push_back(line);

  const int elements = static_cast<int>(probe.result.total()) * probe.result.channels();
  const int sparsity = probe.is_whole ? 1 : std::max(elements / kSamples, 1);
  lines.push_back(fmt::format("require_fit(\"{}\", {}, {}, {}, {{\n      {}}});", identifier(stage.name),
                              result, sparsity, double_text(probe.allowed),
                              list_text(runtime::samples_of(probe.result, sparsity))));
  return "  {\n    " + join(lines, "\n    ") + "\n  }\n";
}

}  // namespace

std::string probes_text(const Export& source) {
  std::string text;
  for (size_t stage = 0; stage < source.program.stages.size(); ++stage) {
    for (const Probe& probe : source.program.stages[stage].probes)
      text += probe_text(source.pipeline, source.pipeline.stages[stage], probe);
  }
  return text;
}

}  // namespace tapibench::compiler
