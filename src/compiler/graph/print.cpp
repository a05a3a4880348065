#include <fmt/format.h>

#include "compiler/graph/expr_text.hpp"
#include "compiler/graph/ir.hpp"

namespace tapibench::compiler {

namespace {

std::string read_text(const Node& node, const Names& operands) {
  const Read& read = node.as<Read>();
  const std::string place =
      fmt::format("f{}({}, {})[{}]", read.func, operands[kX], operands[kY], read.channel);
  if (node.code == Opcode::kRead) return place;
  const std::map<Opcode, const char*> words = {
      {Opcode::kAdd, "sum"}, {Opcode::kMin, "least"}, {Opcode::kMax, "most"}};
  return fmt::format("{} of {} from {} {} by {}", words.at(read.combine), read.count, place,
                     read.axis == kX ? "across" : "down", read.stride);
}

std::string leaf_text(const Ir& ir, const Node& node, const Names& operands) {
  if (node.code == Opcode::kVariable) return node.as<Variable>().id == kX ? "x" : "y";
  if (node.code == Opcode::kNumber)
    return fmt::format("f{}.{}", ir.func_of_source[node.as<Number>().source], node.as<Number>().element);
  if (node.code == Opcode::kFold)
    return fmt::format("border{}({}, {})", node.as<Fold>().border, operands[0], operands[1]);
  return read_text(node, operands);
}

std::string func_text(const Ir& ir, int id) {
  const Names kinds = {"given",     "table",   "shared",    "pixels",  "sums", "least",
                       "histogram", "library", "read back", "numbers", "call"};
  const Func& func = ir[id];
  ExprText text(
      {}, [&](const Expr& value, const Names& operands) { return leaf_text(ir, value.node(), operands); });
  std::vector<Expr> roots = func.pixel;
  roots.insert(roots.end(), {func.size.width, func.size.height});
  std::string definitions;
  int count = 0;
  for (const Expr& value : values_to_name(roots, [](const Expr& one) { return one.has(Opcode::kNumber); })) {
    const std::string name = fmt::format("v{}", count++);
    definitions += fmt::format("  {} = {}\n", name, text(value));
    text.name(value, name);
  }
  std::string lines =
      fmt::format("f{} {}: {} {}{}{} {}", id, printable(func.name), kinds[static_cast<size_t>(func.kind)],
                  text(func.size.width), func.size.is_constant() ? "x" : " by ", text(func.size.height),
                  ops::type_name(func.type));
  for (size_t i = 0; !func.is_generated() && i < func.inputs.size(); ++i)
    lines += fmt::format("{} f{}", i == 0 ? " of" : ",", func.inputs[i]);
  lines += "\n" + definitions;
  for (size_t c = 0; c < func.pixel.size(); ++c)
    lines += fmt::format("  [{}] = {}\n", c, text(func.pixel[c]));
  return lines;
}

}  // namespace

std::string print(const Ir& ir) {
  std::string text;
  for (int id = 0; id < ir.size(); ++id) text += func_text(ir, id);
  return text;
}

}  // namespace tapibench::compiler
