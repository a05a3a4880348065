#include <fmt/format.h>

#include "compiler/graph/expr_text.hpp"
#include "compiler/graph/ir.hpp"

namespace tapibench::compiler {

namespace {

std::string read_text(const Expr& value, const Names& operands) {
  const Node& node = value.node();
  if (node.code == Opcode::kVariable) return node.with[0] == kX ? "x" : "y";
  if (node.code == Opcode::kFold)
    return fmt::format("border{}({}, {})", node.with[0], operands[0], node.with[1]);
  const std::string place =
      fmt::format("f{}({}, {})[{}]", node.with[0], operands[kX], operands[kY], node.with[1]);
  if (node.code == Opcode::kRead) return place;
  const auto code = static_cast<Opcode>(node.with[2]);
  return fmt::format("{} of {} from {} by ({}, {})",
                     code == Opcode::kAdd   ? "sum"
                     : code == Opcode::kMin ? "least"
                                            : "most",
                     node.with[3], place, node.with[4], node.with[5]);
}

}  // namespace

std::string print(const Ir& ir) {
  const Names kinds = {"given", "pixels", "sums", "least", "histogram", "library", "totals", "call"};
  std::string text;
  for (int id = 0; id < ir.size(); ++id) {
    const Func& func = ir[id];
    text +=
        fmt::format("f{} {}: {} {}x{} {}", id, printable(func.name), kinds[static_cast<size_t>(func.kind)],
                    func.size.width, func.size.height, ops::type_name(func.type));
    for (size_t i = 0; !func.is_generated() && i < func.inputs.size(); ++i)
      text += fmt::format("{} f{}", i == 0 ? " of" : ",", func.inputs[i]);
    text += "\n";
    if (!func.is_generated()) continue;
    const ExprText spelled(*func.graph, func.pixel, read_text, "  ");
    text += spelled.definitions();
    for (size_t c = 0; c < func.pixel.size(); ++c)
      text += fmt::format("  [{}] = {}\n", c, spelled(func.pixel[c]));
  }
  return text;
}

}  // namespace tapibench::compiler
