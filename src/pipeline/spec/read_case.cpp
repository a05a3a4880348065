#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {
namespace {

const Node& require_part(const Node& root, const char* key, Node::Type type, size_t most,
                         const char* example) {
  const Node* node = root.find(key);
  if (node == nullptr) root.fail(fmt::format("the pipeline needs `{}`, such as {}", key, example));
  if (node->type != type || node->items.empty()) Field(*node, key).mismatch(std::string("like ") + example);
  if (node->items.size() > most)
    node->fail(fmt::format("{} {} are over the limit of {}", node->items.size(), key, most));
  return *node;
}

/// Each stage's `name`, or else its op's: blur, then blur_2.
Names stage_names(const Node& stages) {
  Names names(stages.items.size());
  std::set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    const Node* node = stages.items[i].find("name");
    if (node == nullptr) continue;
    names[i] = Field(*node, "a stage's name").name();
    if (!taken.insert(lower(names[i])).second)
      node->fail("there is already a stage named '" + names[i] + "'");
  }
  std::map<std::string, int> uses;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& op = read_op(stages.items[i]).name;
    while (names[i].empty()) {
      const std::string name = ++uses[op] == 1 ? op : fmt::format("{}_{}", op, uses[op]);
      if (taken.insert(lower(name)).second) names[i] = name;
    }
  }
  return names;
}

void read_outputs(const Node& root, const Scope& scope, Case& pipeline) {
  if (const Node* outputs = root.find("outputs")) {
    for (const Node& item : outputs->each()) {
      const int buffer = scope.require(Field(item, "outputs"));
      if (scope[buffer].is_argument) item.fail("outputs: '" + item.text + "' is an argument");
      if (std::count(pipeline.outputs.begin(), pipeline.outputs.end(), buffer) == 0)
        pipeline.outputs.push_back(buffer);
    }
  } else {
    pipeline.outputs = unread_buffers(pipeline, scope);
  }
  Names names;
  for (const int buffer : pipeline.outputs) names.push_back(scope[buffer].name);
  pipeline.resolved.set("outputs", Node::of(names));
}

}  // namespace

Case read_case(const Node& root, const std::string& default_name, const std::string& folder, bool any_size) {
  Case pipeline;
  Node& resolved = pipeline.resolved = Node::map();
  const Node* name = root.find("name");
  pipeline.name = name != nullptr ? Field(*name, "name").name() : default_name;
  resolved.set("name", Node::of(pipeline.name));
  if (const Node* description = root.find("description"); description != nullptr && !description->is_null()) {
    if (!description->is_scalar()) Field(*description, "description").mismatch("text");
    resolved.set("description", Node::of(trim(description->text)));
  }
  Placement placement;
  placement.read(root, resolved);
  if (const Node* pool = root.find("buffer_pool")) {
    pipeline.buffer_pool_bytes = Field(*pool, "buffer_pool").bytes();
    resolved.set("buffer_pool", Node::of(static_cast<double>(*pipeline.buffer_pool_bytes)));
  }

  Scope scope(pipeline, placement.usage, folder);
  const Node& inputs =
      require_part(root, "inputs", Node::Type::kMap, limits::kInputs, "{frame: {file: photo.png}}");
  resolved.set("inputs", Node::map());
  for (size_t i = 0; i < inputs.items.size(); ++i) {
    Node input = read_input(inputs.keys[i], inputs.items[i], placement, scope, pipeline);
    resolved.items.back().set(pipeline.inputs.back().name, std::move(input));
  }
  if (root.find("arguments") != nullptr) {
    const Node& arguments = require_part(root, "arguments", Node::Type::kMap, limits::kArguments,
                                         "{low: {type: int, values: [40, 55]}}");
    resolved.set("arguments", Node::map());
    for (size_t i = 0; i < arguments.items.size(); ++i) {
      Node argument = read_argument(arguments.keys[i], arguments.items[i], scope, pipeline);
      resolved.items.back().set(pipeline.inputs.back().name, std::move(argument));
    }
  }
  const Node& stages =
      require_part(root, "stages", Node::Type::kList, limits::kStages, "[{op: blur, ksize: 3x3}]");
  const Names names = stage_names(stages);
  resolved.set("stages", Node::list());
  for (size_t i = 0; i < names.size(); ++i) {
    resolved.items.back().items.push_back(read_stage(stages.items[i], names[i], scope, pipeline));
  }
  read_outputs(root, scope, pipeline);
  check_arguments(pipeline, any_size);
  trace_dataflow(pipeline);
  return pipeline;
}

}  // namespace tapibench::spec
