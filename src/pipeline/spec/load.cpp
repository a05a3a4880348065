#include "pipeline/spec/load.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/overrides.hpp"
#include "pipeline/spec/params.hpp"
#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {
namespace {

void check_top(Node& root) {
  if (root.is_null()) root.fail("the file is empty; a pipeline needs `inputs` and `stages`");
  if (root.find("schema") != nullptr) root.fail("this is a result, not a pipeline");
  for (const Node& key : std::vector<Node>(root.keys)) {
    if (key.text.rfind("x-", 0) == 0 || key.text.rfind('.', 0) == 0)
      root.erase(key.text);  // Such keys only hold YAML anchors.
  }
  Field(root, "the pipeline")
      .require_map({"name", "description", "params", "sweep", "inputs", "arguments", "stages", "outputs",
                    "usage", "upload", "buffer_pool", "case"});
  for (const char* key : {"params", "sweep", "case"}) {
    const Node* map = root.find(key);
    if (map == nullptr || map->is_null()) continue;
    if (!map->is_map()) Field(*map, key).mismatch("a map of parameters");
    if (map->keys.size() > limits::kParams)
      map->fail(fmt::format("over the limit of {} parameters", limits::kParams));
    for (const Node& value : map->items) {
      if (value.is_null() || value.each().empty()) value.fail("this parameter has no value");
    }
  }
}

/// Gives a case its id. A resolved pipeline has no parameters left, so it keeps their values under `case`.
void identify(Case& pipeline, const Node& root, const std::map<std::string, Plain>& used) {
  pipeline.params = used;
  if (const Node* kept = root.find("case")) {
    for (size_t i = 0; i < kept->keys.size(); ++i)
      pipeline.params.emplace(kept->keys[i].text, plain_value(kept->items[i]));
  }
  pipeline.id = case_id(pipeline.name, pipeline.params);
  if (pipeline.params.empty()) return;
  Node& values = pipeline.resolved.set("case", Node::map());
  for (const auto& [key, value] : pipeline.params) {
    const auto* text = std::get_if<std::string>(&value);
    values.set(key, text != nullptr ? Node::of(escape_dollars(*text)) : Node::of(std::get<double>(value)));
  }
}

}  // namespace

Document parse_document(const std::string& bytes, const std::string& path) {
  Document document{path, parse_yaml(bytes, path)};
  check_top(document.root);
  return document;
}

std::vector<Document> load_documents(const Names& paths, const Overrides& overrides) {
  std::vector<Document> documents;
  for (const std::string& path : expand_folders(paths, {".yaml", ".yml", ".json"})) {
    documents.push_back(parse_document(read_file(path, limits::kFileBytes), path));
  }
  apply_overrides(documents, overrides);
  return documents;
}

std::vector<Case> expand(const Document& document, bool any_size) {
  const Node* found = document.root.find("sweep");
  const Node sweep = found != nullptr ? *found : Node::map();
  std::vector<std::vector<Node>> axes;
  size_t count = 1;
  for (const Node& axis : sweep.items) {
    axes.push_back(axis.each());
    count *= axes.back().size();
    if (count > limits::kCases)
      axis.fail(fmt::format("the sweep is over the limit of {} cases", limits::kCases));
  }

  std::vector<Case> cases;
  Node values = first_values(document.root);
  size_t expanded = 0;
  for (size_t index = 0; index < count; ++index) {
    size_t rest = index;
    for (size_t axis = axes.size(); axis-- > 0; rest /= axes[axis].size()) {
      values.set(sweep.keys[axis].text, axes[axis][rest % axes[axis].size()]);
    }
    Substitution substitution(values);
    const Node root = substitution.apply(document.root);
    expanded += substitution.size();
    if (expanded + substitution.size() * (count - index - 1) > limits::kValues) {
      document.root.fail(
          fmt::format("its {} cases together are over the limit of {} values", count, limits::kValues));
    }
    Case& pipeline =
        cases.emplace_back(read_case(root, stem_of(document.path), folder_of(document.path), any_size));
    if (any_size) pipeline.sizing = read_sizing(document.root, values, pipeline);
    pipeline.file = document.path;
    std::map<std::string, Plain> used = substitution.used();
    for (const std::string& name : substitution.derived()) {
      if (sweep.find(name) == nullptr) used.erase(name);
    }
    identify(pipeline, root, used);
  }
  return cases;
}

std::vector<Case> expand(const std::vector<Document>& documents, bool any_size) {
  std::vector<Case> cases;
  std::map<std::string, const Document*> sources;
  for (const Document& document : documents) {
    for (Case& pipeline : expand(document, any_size)) {
      const auto [first, is_new] = sources.emplace(pipeline.id, &document);
      if (!is_new && first->second == &document)
        document.root.fail("the sweep gives the case " + pipeline.id + " twice");
      if (!is_new) {
        document.root.fail(fmt::format("the case {} also comes from {}; give one of them another `name`",
                                       pipeline.id, first->second->path));
      }
      cases.push_back(std::move(pipeline));
    }
    if (cases.size() > limits::kCases)
      document.root.fail(fmt::format("over the limit of {} cases in a run", limits::kCases));
  }
  return cases;
}

Case parse_resolved(const std::string& json) {
  const Node no_params = Node::map();
  const Node root = Substitution(no_params).apply(parse_yaml(json, "the resolved spec"));
  Case pipeline = read_case(root, "pipeline", ".", true);
  identify(pipeline, root, {});
  return pipeline;
}

ops::Value parse_value(const ops::Param& param, const std::string& text) {
  if (text == "none") return {};
  Case empty;
  Node resolved;
  const Node node = parse_yaml(text, param.name);
  return read_param(param, Field(node, param.name), Scope(empty, Usage::kDefault, "."), resolved);
}

}  // namespace tapibench::spec
