#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace tapibench::spec {

/// A YAML value that remembers where it was written.
struct Node {
  enum class Type { kNull, kScalar, kList, kMap };

  Type type = Type::kNull;
  std::string text;         ///< Of a scalar.
  bool is_text = false;     ///< A scalar that is written as a string even if it looks like a number.
  std::vector<Node> items;  ///< A list's items, or a map's values.
  std::vector<Node> keys;   ///< A map's keys.
  std::shared_ptr<const std::string> source;  ///< A file's name, or the option that gave the value.
  int line = 0;
  int column = 0;

  static Node of(std::string_view string);
  static Node of(double number);
  static Node boolean(bool value);
  static Node of(const std::vector<double>& numbers);
  static Node of(const Names& strings);
  static Node list();
  static Node map();

  bool is_null() const { return type == Type::kNull; }
  bool is_scalar() const { return type == Type::kScalar; }
  bool is_list() const { return type == Type::kList; }
  bool is_map() const { return type == Type::kMap; }

  /// A map's value for `key`, in any letter case, or null.
  const Node* find(std::string_view key) const;
  Node* find(std::string_view key);
  /// Adds to a map, or replaces the key's value.
  Node& set(std::string_view key, Node value);
  void erase(std::string_view key);
  /// A list's items, or else this node alone: most keys take one thing or several.
  std::vector<Node> each() const;

  Location where() const { return {source ? *source : "", line, column}; }
  [[noreturn]] void fail(const std::string& message) const { throw InputError(where(), message); }
};

/// Reads YAML or JSON, in UTF-8 or UTF-16, with aliases and merge keys applied. Throws InputError.
Node parse_yaml(const std::string& bytes, const std::string& source);

/// `text` as a pipeline must write it, for no part of it to be taken as a parameter.
std::string escape_dollars(const std::string& text);

std::string to_json(const Node& node);
/// On one line, as in `{op: blur, ksize: 3x3}`.
std::string to_flow_yaml(const Node& node);
/// Laid out as people write pipelines: a line for each input and stage.
std::string to_yaml(const Node& pipeline);

}  // namespace tapibench::spec
