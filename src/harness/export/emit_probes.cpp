#include <fmt/format.h>

#include "harness/export/cpp_text.hpp"
#include "harness/export/header_parts.hpp"
#include "runtime/probe.hpp"

namespace tapibench::exporter {

namespace {

using compiler::Probe;

std::string pixels_text(size_t seed, const Probe::Operand& input) {
  if (!input.noise) return matrix_text(input.pixels);
  return fmt::format("noise({}, {}, {}, {}, {}, {})", input.pixels.rows, input.pixels.cols,
                     type_text(input.pixels.type()), seed, double_text(input.noise->first),
                     double_text(input.noise->second));
}

std::string probe_text(spec::Stage stage, const Probe& probe) {
  // A header has about this many of a result's elements. On noise, other arithmetic changes one in twenty or
  // more.
  constexpr int kSamples = 256;
  // Each operand that is an image stands as the buffer of its own number.
  CallNames names;
  names.read = [](int buffer, bool /*stays_on_host*/) { return fmt::format("image{}", buffer); };
  names.holds = [](int /*buffer*/) { return ops::Holds::kImage; };
  const std::string result = names.results.emplace_back("result");
  Names lines;
  for (size_t i = 0; i < probe.operands.size(); ++i) {
    const Probe::Operand& operand = probe.operands[i];
    stage.operands[i] = {operand.numbers, 0, operand.pixels.empty() ? -1 : static_cast<int>(i)};
    if (!operand.pixels.empty())
      lines.push_back(fmt::format("cv::Mat image{} = {};", i, pixels_text(i, operand)));
  }
  lines.push_back("cv::Mat result" +
                  (probe.earlier ? " = " + pixels_text(probe.operands.size(), *probe.earlier) : "") + ";");
  stage.values = probe.values;
  stage.results.resize(1);
  for (const std::string& line : call_lines(stage, names)) lines.push_back(line);

  const int elements = static_cast<int>(probe.result.total()) * probe.result.channels();
  const int sparsity = probe.is_whole ? 1 : std::max(elements / kSamples, 1);
  lines.push_back(fmt::format("require_fit(\"{}\", {}, {}, {}, {{\n      {}}});", identifier(stage.name),
                              result, sparsity, double_text(probe.allowed),
                              list_text(runtime::samples_of(probe.result, sparsity))));
  return "  {\n    " + join(lines, "\n    ") + "\n  }\n";
}

}  // namespace

std::string probes_text(const Export& source) {
  Names texts;
  for (const Variant& variant : source.variants) {
    for (size_t stage = 0; stage < source.pipeline.stages.size(); ++stage) {
      for (const Probe& probe : variant.compiled.calls[stage].probes)
        add_once(texts, probe_text(source.pipeline.stages[stage], probe));
    }
  }
  return join(texts, "");
}

}  // namespace tapibench::exporter
