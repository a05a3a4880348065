#include <fmt/format.h>
#include <opencv2/core/cvdef.h>

#include <algorithm>
#include <array>

#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/parts.hpp"
#include "pipeline/spec/places.hpp"

namespace tapibench::spec {

// An argument is an input with a frame for each of its values: a row of numbers, or a matrix of doubles.

namespace {

/// By ArgumentType: the kind of parameter whose spellings its values have.
constexpr std::array kKindsOfArguments = {ops::Kind::kInt,   ops::Kind::kReal, ops::Kind::kScalar,
                                          ops::Kind::kPoint, ops::Kind::kRect, ops::Kind::kTransform};

/// Stands as the writer of an argument's buffer, and so names its numbers as a stage's op does.
const ops::Op& giver_of(ArgumentType type) {
  const auto giver = [](Names fields, bool one_number) {
    ops::Op op("argument", "");
    op.fields = std::move(fields);
    op.one_number = one_number;
    return op;
  };
  static const std::array givers = {giver({}, true),
                                    giver({}, true),
                                    giver({}, false),
                                    giver({"x", "y"}, false),
                                    giver({"x", "y", "width", "height"}, false),
                                    giver({}, false)};
  return givers.at(static_cast<size_t>(type));
}

}  // namespace

const Names& argument_type_names() {
  static const Names names = {"int", "real", "scalar", "point", "rect", "matrix"};
  return names;
}

Node read_argument(const Node& key, const Node& node, Scope& scope, Case& pipeline) {
  Input input;
  input.name = Field(key, "an argument's name").name();
  if (looks_numeric(key)) key.fail("an argument's name cannot be a number");
  if (scope.find(input.name) >= 0) key.fail("there is already an input or an argument named " + input.name);
  const std::string label = "argument " + input.name;
  Field(node, label).require_map({"type", "values", "places"});
  const Node* const type_node = node.find("type");
  const Node* const values = node.find("values");
  if (type_node == nullptr || values == nullptr)
    node.fail(label + ": needs a type and values, such as {type: int, values: [40, 55]}");
  const size_t type = Field(*type_node, label + ": type").choice(argument_type_names());
  const Field samples(*values, label + ": values");
  if (!values->is_list() || values->items.empty() || values->items.size() > limits::kFrames)
    samples.mismatch(fmt::format("a list of 1 to {} values", limits::kFrames));

  const ops::Param param(input.name, kKindsOfArguments.at(type));
  std::optional<PlaceScale> scale;
  if (const Node* const places = node.find("places")) {
    const Field field(*places, label + ": places");
    if (!param.is_in_pixels) field.fail("scales only a point or a rect");
    scale.emplace(field);
  }

  Node spelled = Node::list();
  for (const Node& sample : values->items) {
    ops::Value value = read_param(param, samples.with(sample), scope, spelled.items.emplace_back());
    if (value.buffer >= 0 || !value.formulas.empty()) samples.with(sample).mismatch("numbers");
    if (scale) {
      as_formulas(value.numbers, [&](auto& numbers) { scale->scale(param.kind, numbers); });
      spelled.items.back() = Node::of(value.numbers);
    }
    const int rows = std::max(value.rows, 1);
    const int cols = static_cast<int>(value.numbers.size()) / rows;
    if (!input.numbers.empty() && (rows != input.height || cols != input.width))
      samples.with(sample).mismatch(
          fmt::format("{} of {} each, as the first is", counted(input.height, "row"), input.width));
    input.height = rows;
    input.width = cols;
    input.numbers.insert(input.numbers.end(), value.numbers.begin(), value.numbers.end());
  }
  input.where = key.where();
  input.source = Input::Source::kValues;
  input.format = {CV_64FC1};
  input.frames = static_cast<int>(values->items.size());
  input.argument = static_cast<ArgumentType>(type);

  const bool is_matrix = input.argument == ArgumentType::kMatrix;
  Buffer& buffer = scope[scope.add(input.name, is_matrix ? Buffer::Holds::kImage : Buffer::Holds::kScalars)];
  buffer.input = static_cast<int>(pipeline.inputs.size());
  buffer.writer = &giver_of(*input.argument);
  buffer.is_argument = true;
  pipeline.inputs.push_back(std::move(input));
  Node resolved = Node::map();
  resolved.set("type", Node::of(argument_type_names()[type]));
  resolved.set("values", spelled);
  return resolved;
}

}  // namespace tapibench::spec
