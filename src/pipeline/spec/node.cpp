#include "pipeline/spec/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

namespace tapibench::spec {
namespace {

Node make(Node::Type type, std::string text = {}) {
  Node node;
  node.type = type;
  node.text = std::move(text);
  return node;
}

std::string quoted(const std::string& text) {
  std::string out = "\"";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
    }
  }
  return out + "\"";
}

bool needs_quotes(const std::string& text) {
  const auto ordinary = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_./$+-| ").find(c) != std::string::npos;
  };
  return text.empty() || trim(text) != text || text == "-" || text.front() == '|' ||
         text.rfind("- ", 0) == 0 || same_name(text, "null") ||
         !std::all_of(text.begin(), text.end(), ordinary);
}

std::string flow(const Node& node, bool json) {
  if (node.is_null()) return "null";
  if (node.is_scalar())
    return (json ? node.is_text : needs_quotes(node.text)) ? quoted(node.text) : node.text;
  Names parts;
  for (size_t i = 0; i < node.items.size(); ++i) {
    parts.push_back((node.is_map() ? flow(node.keys[i], json) + ": " : "") + flow(node.items[i], json));
  }
  return node.is_map() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

}  // namespace

Node Node::of(std::string_view string) {
  Node node = make(Type::kScalar, std::string(string));
  node.is_text = true;
  return node;
}

Node Node::of(double number) {
  // JSON has no such numbers, so they are strings there.
  if (!std::isfinite(number)) return of(std::isnan(number) ? ".nan" : number > 0 ? ".inf" : "-.inf");
  return make(Type::kScalar, number_text(number));
}
Node Node::boolean(bool value) { return make(Type::kScalar, value ? "true" : "false"); }
Node Node::list() { return make(Type::kList); }
Node Node::map() { return make(Type::kMap); }

Node Node::of(const std::vector<double>& numbers) {
  Node node = list();
  for (const double number : numbers) node.items.push_back(of(number));
  return node;
}

Node Node::of(const Names& strings) {
  Node node = list();
  for (const std::string& string : strings) node.items.push_back(of(string));
  return node;
}

const Node* Node::find(std::string_view key) const {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (same_name(keys[i].text, key)) return &items[i];
  }
  return nullptr;
}

Node* Node::find(std::string_view key) { return const_cast<Node*>(std::as_const(*this).find(key)); }

Node& Node::set(std::string_view key, Node value) {
  if (Node* old = find(key)) return *old = std::move(value);
  keys.push_back(of(key));
  return items.emplace_back(std::move(value));
}

void Node::erase(std::string_view key) {
  if (const Node* found = find(key)) {
    const auto index = found - items.data();
    keys.erase(keys.begin() + index);
    items.erase(items.begin() + index);
  }
}

std::vector<Node> Node::each() const { return is_list() ? items : std::vector<Node>{*this}; }

std::string to_json(const Node& node) { return flow(node, true); }
std::string to_flow_yaml(const Node& node) { return flow(node, false); }

std::string to_yaml(const Node& pipeline) {
  std::string out;
  for (size_t i = 0; i < pipeline.keys.size(); ++i) {
    const Node& value = pipeline.items[i];
    out += to_flow_yaml(pipeline.keys[i]) + ":";
    if (value.items.empty() || !value.items.front().is_map()) {
      out += " " + to_flow_yaml(value) + "\n";
      continue;
    }
    out += "\n";
    for (size_t j = 0; j < value.items.size(); ++j) {
      out += "  " + (value.is_map() ? to_flow_yaml(value.keys[j]) + ": " : "- ") +
             to_flow_yaml(value.items[j]) + "\n";
    }
  }
  return out;
}

}  // namespace tapibench::spec
