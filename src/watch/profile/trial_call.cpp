#include "watch/profile/trial_call.hpp"

#include "watch/log/naming.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

using spec::Node;

/// Adds an input of a value's shape, and gives its name. A kernel or a mask is all ones.
Node add_input(Node& inputs, const Value& image, bool is_operand) {
  const std::string name = "image" + std::to_string(inputs.items.size());
  Node& input = inputs.set(name, Node::map());
  input.set(is_operand ? "generate" : "fill", is_operand ? Node::of("noise") : Node::of(1));
  if (is_operand) input.set("seed", Node::of(static_cast<double>(inputs.items.size())));
  input.set("size", size_node({image.cols, image.rows}));
  input.set("type", Node::of(ops::type_name(image.type)));
  return Node::of(name);
}

}  // namespace

std::optional<Node> trial_of_call(const Site& site, const std::vector<Value>& arguments) {
  const ops::Op* const op = op_of(site.wrapped);
  if (op == nullptr) return std::nullopt;
  const ops::Function& first = op->functions.front();
  for (const ops::Function::Argument& setting : first.arguments) {
    if (first.role == ops::Function::Role::kFactory && !contains(site.parameters, setting.name))
      return std::nullopt;
  }
  Node inputs = Node::map();
  Node stage = stage_of(op->name);
  Node operands = Node::list();
  for (const Value& value : arguments) {
    if (value.is_after != 0 || value.argument >= site.parameters.size()) continue;
    const std::string& name = site.parameters[value.argument];
    const int param = op->find(name);
    if (param >= 0 && value.has_pixels()) {
      stage.set(name, add_input(inputs, value, false));
    } else if (param >= 0) {
      try {
        if (const auto literal = literal_param(*op, op->params[param], value)) stage.set(name, *literal);
      } catch (const Inexpressible&) {
        return std::nullopt;
      }
    } else if (value.has_pixels() && (contains(op->operands, name) || !contains(op->results, name))) {
      operands.items.push_back(add_input(inputs, value, true));
    } else if (op->takes_scalars && contains(op->operands, name)) {
      operands.items.push_back(literal_scalar(value.numbers));
    }
  }
  stage.set("in", operands);
  Node pipeline = Node::map();
  pipeline.set("inputs", inputs);
  pipeline.set("stages", Node::list()).items.push_back(stage);
  return pipeline;
}

}  // namespace tapibench::watch
