// Builds Nodes from yaml-cpp's events. Its own tree accepts duplicate keys and alias cycles, and ignores
// merges.

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "pipeline/spec/json_events.hpp"
#include "pipeline/spec/limits.hpp"
#include "pipeline/spec/node.hpp"
#include "pipeline/spec/source_text.hpp"

namespace tapibench::spec {
namespace {

bool has_open_bracket(const Node& node) {
  return node.is_scalar() && !node.is_text &&
         std::count(node.text.begin(), node.text.end(), '(') >
             std::count(node.text.begin(), node.text.end(), ')');
}

/// Inside {} or [], YAML cuts `Size(7, 7)` at the comma. Puts the pieces together again.
void rejoin_calls(Node& node) {
  constexpr size_t kLongestCall = 200;
  Node joined = node;
  joined.items.clear();
  joined.keys.clear();
  for (size_t i = 0; i < node.items.size(); ++i) {
    const Node& piece = node.is_map() ? node.keys[i] : node.items[i];
    const bool loose = piece.is_scalar() && (node.is_list() || node.items[i].is_null());
    if (i > 0 && loose && joined.items.back().text.size() < kLongestCall &&
        has_open_bracket(joined.items.back())) {
      joined.items.back().text += ", " + piece.text;
      continue;
    }
    joined.items.push_back(std::move(node.items[i]));
    if (node.is_map()) joined.keys.push_back(std::move(node.keys[i]));
  }
  node = std::move(joined);
}

void check_keys(const Node& map) {
  std::map<std::string, int> lines;
  for (size_t i = 0; i < map.keys.size(); ++i) {
    const Node& key = map.keys[i];
    if (!key.is_scalar()) key.fail("a key must be a name");
    if (i > 0 && map.items[i].is_null() && parse_number(key.text) && map.items[i - 1].is_scalar()) {
      const std::string& whole = map.items[i - 1].text;
      map.items[i - 1].fail(fmt::format(
          "'{0},{1}' has a decimal comma or lacks brackets; write {0}.{1} or [{0}, {1}]", whole, key.text));
    }
    if (map.items[i].is_null() && key.text.find(':') != std::string::npos) {
      key.fail(fmt::format("'{}' needs a space after its colon", key.text));
    }
    const auto [first, is_new] = lines.emplace(lower(key.text), key.line);
    const auto is_operation = [](const Node& value) {
      return lower(value.text).find("morph_") != std::string::npos;
    };
    if (!is_new && same_name(key.text, "op") &&
        (same_name(map.find("op")->text, "morphologyEx") || is_operation(map.items[i]) ||
         is_operation(*map.find("op"))))
      key.fail("`op` names the function; morphologyEx's own `op` argument is written `operation`");
    if (!is_new) key.fail(fmt::format("duplicate key '{}'; it is also on line {}", key.text, first->second));
  }
}

void apply_merge_key(Node& map) {
  const Node* merged = map.find("<<");
  if (merged == nullptr) return;
  const std::vector<Node> sources = merged->each();
  map.erase("<<");
  std::map<std::string, bool> present;
  for (const Node& key : map.keys) present[lower(key.text)] = true;
  for (const Node& source : sources) {
    if (!source.is_map()) source.fail("the merge key << takes a map, or a list of maps");
    for (size_t i = 0; i < source.keys.size(); ++i) {
      if (std::exchange(present[lower(source.keys[i].text)], true)) continue;
      map.keys.push_back(source.keys[i]);
      map.items.push_back(source.items[i]);
    }
  }
}

class Builder : public YAML::EventHandler {
 public:
  explicit Builder(const std::string& source) : source_(std::make_shared<const std::string>(source)) {
    root_.source = source_;
  }
  Node take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // Text that yaml-cpp cannot place makes it start empty documents for ever.
    if (mark.pos == document_start_) at(mark, Node::Type::kNull).fail("unexpected text here");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(at(mark, Node::Type::kNull), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = at(mark, Node::Type::kScalar);
    node.text = value;
    node.is_text = tag == "!";
    add(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Node place = at(mark, Node::Type::kNull);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) place.fail("an alias cycle: this alias is inside the value that it names");
    charge(found->second, open_.size(), place);
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Type::kList), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Type::kMap), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  Node at(const YAML::Mark& mark, Node::Type type) {
    Node node;
    node.type = type;
    node.source = source_;
    node.line = mark.line + 1;
    node.column = mark.column + 1;
    charge(node, open_.size(), node);
    return node;
  }

  /// Counts a node or a copy of it against the limits.
  void charge(const Node& node, size_t depth, const Node& place) {
    if (depth > limits::kNesting)
      place.fail(fmt::format("nested deeper than the limit of {}", limits::kNesting));
    bytes_ += node.text.size();
    if (++values_ > limits::kValues || bytes_ > limits::kExpandedBytes) {
      place.fail(fmt::format("with its aliases expanded, the file is over the limit of {} values or {} bytes",
                             limits::kValues, limits::kExpandedBytes));
    }
    for (const Node& key : node.keys) charge(key, depth + 1, place);
    for (const Node& item : node.items) charge(item, depth + 1, place);
  }

  void open(Node node, YAML::anchor_t anchor) {
    if (open_.empty()) require_first_document(node);
    open_.emplace_back(std::move(node), anchor);
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (node.keys.size() > node.items.size()) node.keys.back().fail("this key has no value");
    if (std::any_of(node.items.begin(), node.items.end(), has_open_bracket)) rejoin_calls(node);
    check_keys(node);
    apply_merge_key(node);
    add(std::move(node), anchor);
  }

  void require_first_document(const Node& node) const {
    if (!root_.is_null()) node.fail("a second YAML document, or stray text; a file holds one pipeline");
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, 0, node);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.is_null()) return;
      require_first_document(node);
      root_ = std::move(node);
      return;
    }
    Node& parent = open_.back().first;
    const bool is_key = parent.is_map() && parent.keys.size() == parent.items.size();
    if (is_key) node.is_text = true;
    if (!is_key && parent.is_map() && node.is_null()) {  // yaml-cpp places a missing value at the next token.
      node.line = parent.keys.back().line;
      node.column = parent.keys.back().column;
    }
    (is_key ? parent.keys : parent.items).push_back(std::move(node));
  }

  std::shared_ptr<const std::string> source_;
  std::vector<std::pair<Node, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  Node root_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  int document_start_ = -1;
};

std::string plain_words(const std::string& message) {
  if (message == YAML::ErrorMsg::END_OF_MAP_FLOW) return "a { is not closed, or a comma is missing inside it";
  if (message == YAML::ErrorMsg::END_OF_SEQ_FLOW) return "a [ is not closed, or a comma is missing inside it";
  if (message == YAML::ErrorMsg::FLOW_END) return "this bracket does not match the one that is open";
  if (message == YAML::ErrorMsg::END_OF_MAP || message == YAML::ErrorMsg::END_OF_SEQ) {
    return "this does not line up with the lines above; check its indentation and commas";
  }
  if (message == YAML::ErrorMsg::MAP_VALUE)
    return "a colon is out of place; check the indentation, or quote the text";
  return "not valid YAML: " + message;
}

}  // namespace

Node parse_yaml(const std::string& bytes, const std::string& source) {
  const std::string text = decode_source(bytes, source);
  Builder builder(source);
  if (read_json(text, builder)) return builder.take();
  const std::optional<Location> long_quote = inspect_source(text, source);
  std::istringstream stream(text);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (long_quote && long_quote->line <= error.mark.line + 1) {
      throw InputError(*long_quote, "this quote is not closed on its line");
    }
    // Only JSON has such an escape, so the fault is whatever kept the text from being JSON.
    if (error.msg.rfind(YAML::ErrorMsg::INVALID_UNICODE, 0) == 0 && trim(text).rfind('{', 0) == 0)
      throw InputError(source + ": not valid JSON: " + json_error(text));
    const auto at = static_cast<size_t>(std::max(error.mark.pos, 1));
    const bool braced_parameter = at < text.size() && text.compare(at - 1, 2, "${") == 0;
    throw InputError(
        {source, error.mark.line + 1, error.mark.column + 1},
        braced_parameter ? "inside {} or [], a value with ${...} needs quotes" : plain_words(error.msg));
  }
  return builder.take();
}

}  // namespace tapibench::spec
