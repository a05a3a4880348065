#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/report/listings.hpp"
#include "compiler/infer.hpp"
#include "core/base/files.hpp"

namespace tapibench::report {
namespace {

std::string constants_text(const ops::Param& param) {
  constexpr size_t kMostListed = 20;
  const auto taken = [&](const std::vector<ops::EnumSet::Entry>& entries) {
    Names names;
    for (const auto& entry : entries) {
      if (param.takes == nullptr || param.takes(entry)) names.push_back(entry.name);
    }
    return names;
  };
  const Names choices = taken(param.names->choices);
  const Names flags = taken(param.names->flags);
  if (choices.size() > kMostListed) {
    const std::string& first = choices.front();
    return fmt::format("any of OpenCV's {} constants, such as {}", first.substr(0, first.find('_')), first);
  }
  return join(choices, ", ") + (flags.empty() ? "" : "; plus " + join(flags, ", "));
}

std::string value_text(const ops::Param& param) {
  using ops::Kind;
  if (param.kind == Kind::kEnum) return constants_text(param);
  const std::map<Kind, const char*> kinds = {{Kind::kInt, "integer"},
                                             {Kind::kReal, "number"},
                                             {Kind::kBool, "true or false"},
                                             {Kind::kSize, "size"},
                                             {Kind::kPoint, "[X, Y]"},
                                             {Kind::kRect, "[X, Y, W, H]"},
                                             {Kind::kPlace, "[X, Y], which may be fractions"},
                                             {Kind::kType, "type such as 8UC3"},
                                             {Kind::kCriteria, "{count, epsilon}"},
                                             {Kind::kText, "text"},
                                             {Kind::kFile, "path"},
                                             {Kind::kImage, "buffer"},
                                             {Kind::kKernelValues, "list of floats, or of {TYPE: number}"},
                                             {Kind::kScalar, "number, or one for each channel"},
                                             {Kind::kList, "list of numbers"},
                                             {Kind::kDepth, "depth such as 16S, or -1 for the input's"},
                                             {Kind::kElement, "buffer, rows of numbers, or {shape, ksize}"}};
  std::string text = kinds.count(param.kind) != 0 ? kinds.at(param.kind) : "buffer, or rows of numbers";
  if (param.parity != ops::Param::Parity::kAny) text += ", odd";
  if (std::isfinite(param.low)) text += ", from " + number_text(param.low);
  if (std::isfinite(param.high)) text += " to " + number_text(param.high);
  return text;
}

std::string tolerance_text(const ops::Op& op) {
  constexpr std::array kScales = {"the element", "the largest output", "the largest input or output",
                                  "the inputs' total magnitude"};
  const ops::Tolerance& tolerance = op.tolerance;
  Names parts;
  if (tolerance.steps > 0) parts.push_back(fmt::format("{} on integers", tolerance.steps));
  if (tolerance.relative > 0) {
    parts.push_back(
        fmt::format("{:g} of {}{}", tolerance.relative, kScales.at(static_cast<size_t>(tolerance.scale)),
                    tolerance.exact_on_integers ? " for float inputs, and none for integers" : ""));
  }
  if (tolerance.perimeter_share > 0)
    parts.push_back(fmt::format("as many flipped pixels as {:g} of the perimeter, up to half the edges",
                                tolerance.perimeter_share));
  if (tolerance.pixels > 0) parts.push_back(fmt::format("{:g} px", tolerance.pixels));
  if (tolerance.overlap > 0) parts.push_back(fmt::format("an overlap of {:g}", tolerance.overlap));
  if (op.yields_at(op.results.size() - 1) == ops::Yields::kAngles) parts.emplace_back("0.3 degrees");
  if (tolerance.share > 0) parts.push_back(fmt::format("{:g}% may differ by more", tolerance.share * 100));
  if (op.is_own_kernel) parts.emplace_back("that of same_as");
  if (parts.empty()) parts.emplace_back("none");
  if (op.yields == ops::Yields::kPoints || is_list(holds_of(op.yields)))
    parts.emplace_back(name_of(holds_of(op.yields)) + " may come in any order");
  if (op.yields == ops::Yields::kExtremes) parts.emplace_back("any place that holds the extreme will do");
  return join(parts, "; ");
}

}  // namespace

void add_op_list(Page& page) {
  Table table{{"<op", "<what it does"}, {}};
  std::string group;
  for (const ops::Op& op : ops::catalogue()) {
    if (!group.empty() && op.group != group) table.rows.emplace_back();
    group = op.group;
    table.rows.push_back({op.name, op.summary});
    if (!op.module.empty() && find_companion(library_name(op.module)).empty())
      table.rows.back()[1] = "Not built in: it needs " + ops::package_of(op.module) + ".";
  }
  page.table(table);
  Names missing;
  const Names& with_opencl = ops::functions_with_opencl();
  std::copy_if(with_opencl.begin(), with_opencl.end(), std::back_inserter(missing),
               [](const std::string& name) { return ops::find_op(name) == nullptr; });
  page.paragraph(
      fmt::format("These {} ops cover {} of the {} functions of core and imgproc that have an OpenCL path in "
                  "OpenCV 4.6{}.",
                  ops::catalogue().size(), with_opencl.size() - missing.size(), with_opencl.size(),
                  missing.empty() ? "" : ", all but " + join(missing, ", ")));
}

std::string op_index() {
  std::string index;
  std::string group;
  for (const ops::Op& op : ops::catalogue()) {
    index += op.group == group ? ", " : fmt::format("\n- **{}:** ", op.group);
    index += fmt::format("[{}](#{})", op.name, lower(join(split(op.name, ':'), "")));
    group = op.group;
  }
  return index + "\n";
}

void add_op(Page& page, const ops::Op& op) {
  constexpr size_t kLabelWidth = 9;
  page.heading(op.name);
  page.paragraph(op.summary);
  Names operands = op.operands;
  for (size_t i = op.required_operands; i < operands.size(); ++i) operands[i] += " (optional)";
  for (size_t i = 0; i < operands.size(); ++i) {
    Names kinds;
    for (const ops::Holds holds : op.kinds_at(i)) kinds.push_back(name_of(holds));
    if (is_list(op.kinds_at(i).back())) operands[i] += " (" + join(kinds, " or ") + ")";
  }
  if (!op.module.empty()) page.item("package", ops::package_of(op.module), kLabelWidth);
  if (!operands.empty())
    page.item("in", join(operands, ", ") + (op.takes_scalars ? "; a Scalar may stand for an operand" : ""),
              kLabelWidth);
  page.item("out", join(op.results, ", ") + (op.fields.empty() ? "" : ", which has " + join(op.fields, ", ")),
            kLabelWidth);
  if (compiler::has_rule(op.name))
    page.item("kernels", "generated, for the types and parameters that are covered", kLabelWidth);
  page.item("tolerance", tolerance_text(op), kLabelWidth);
  Table table{{"<parameter", "<default", "<value"}, {}};
  for (const ops::Param& param : op.params) {
    if (param.is_constant) continue;
    table.rows.push_back(
        {param.name, param.required() ? "required" : param.default_value, value_text(param)});
  }
  if (!table.rows.empty()) page.table(table);
}

}  // namespace tapibench::report
