#include "harness/verify/rule_table.hpp"

#include <fmt/format.h>

#include "pipeline/spec/albums.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::verify {

namespace {

using spec::Node;

const Node& table() {
  static const std::map<std::string, const char*> files = {
#include "rule_table.inc"
  };
  static const Node root = spec::parse_yaml(files.at("rules.yaml"), "rules.yaml");
  return root;
}

Names texts_of(const Node* list) {
  Names texts;
  for (const Node& item : list != nullptr ? list->items : std::vector<Node>{}) texts.push_back(item.text);
  return texts;
}

bool is_held_to(const Node& row, const std::string& type, const std::string& album, const Setting& setting) {
  if (!spec::is_album_of_floats(album)) return true;
  const auto lists_it = [&](const char* key) { return contains(texts_of(row.find(key)), album); };
  return type.rfind("32F", 0) == 0 && !lists_it("arbitrary") &&
         !(setting.is_from_opencv_5 && lists_it("arbitrary_from_5")) &&
         !(!setting.has_fma && lists_it("arbitrary_without_fma"));
}

/// Adds one row to a pipeline, on one type and album.
class StageWriter {
 public:
  StageWriter(Node& root, const std::string& type, const std::string& album)
      : inputs_(*root.find("inputs")),
        stages_(root.find("stages")->items),
        name_(fmt::format("s{}", stages_.size())),
        type_(type),
        album_(album) {}

  /// Returns the stage's name.
  std::string add(Node stage) {
    stage.set("name", Node::of(name_));
    if (stage.find("in") == nullptr) stage.set("in", Node::of("a"));
    Node operands = Node::list();
    for (const Node& operand : stage.find("in")->each()) operands.items.push_back(as_input(operand));
    stage.set("in", operands);
    if (operands.items.empty()) stage.erase("in");
    for (const char* key : {"mask", "out"}) {
      if (const Node* const buffer = stage.find(key)) stage.set(key, as_input(*buffer));
    }
    stages_.push_back(std::move(stage));
    return name_;
  }

 private:
  Node generated(const char* generator, const std::string& type) const {
    Node input = Node::map();
    input.set("generate", Node::of(generator));
    input.set("size", *table().find("size"));
    input.set("type", Node::of(type));
    return input;
  }

  /// If it names an input, the pipeline gets that.
  Node as_input(const Node& operand) {
    if (!operand.is_scalar()) return operand;
    const auto declared = [&](const std::string& name, const Node& input) {
      inputs_.set(name, input);
      return Node::of(name);
    };
    const std::string& name = operand.text;
    if (const Node* const shared = table().find("inputs")->find(name)) return declared(name, *shared);
    if (name == "scratch") return declared(name + "_" + name_, generated("noise", type_));
    if (name == "total") {
      Node total = generated("noise", "32FC1");
      total.set("state", Node::boolean(true));
      return declared(name + "_" + name_, total);
    }
    if (name != "a" && name != "b") return operand;
    Node album = generated("album", type_);
    album.set("album", Node::of(album_));
    if (type_.rfind("32F", 0) == 0) album.set("range", Node::of(std::vector<double>{0, UINT8_MAX}));
    return declared(fmt::format("{}_{}_{}", name, type_, album_), album);
  }

  Node& inputs_;
  std::vector<Node>& stages_;
  const std::string name_;
  const std::string& type_;
  const std::string& album_;
};

RulePipeline& pipeline_with_room(Family& family, const std::string& name) {
  constexpr size_t kMostInputsOfStage = 6;
  if (!family.pipelines.empty() &&
      family.pipelines.back().root.find("inputs")->items.size() + kMostInputsOfStage <= spec::limits::kInputs)
    return family.pipelines.back();
  Node root = Node::map();
  root.set("name", Node::of(name));
  root.set("inputs", Node::map());
  root.set("stages", Node::list());
  return family.pipelines.emplace_back(RulePipeline{root, {}});
}

}  // namespace

Names family_names() {
  Names names;
  for (const Node& key : table().find("families")->keys) names.push_back(key.text);
  return names;
}

Family family_of(const std::string& name, const Setting& setting) {
  Family family;
  for (const Node& row : table().find("families")->find(name)->items) {
    for (const std::string& type : texts_of(row.find("types"))) {
      for (const std::string& album : spec::album_names()) {
        if (!is_held_to(row, type, album, setting)) continue;
        RulePipeline& pipeline = pipeline_with_room(family, name);
        pipeline.rule_of_stage[StageWriter(pipeline.root, type, album).add(*row.find("stage"))] =
            family.rules.size();
      }
      family.rules.push_back({name, spec::to_flow_yaml(*row.find("stage")), type});
    }
  }
  return family;
}

}  // namespace tapibench::verify
