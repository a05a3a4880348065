#pragma once

#include <map>
#include <string>
#include <variant>

namespace tapibench {

/// A JSON value that is carried without being taken apart.
struct RawJson {
  std::string text = "null";

  bool operator==(const RawJson& other) const { return text == other.text; }
  bool operator!=(const RawJson& other) const { return text != other.text; }
  bool operator<(const RawJson& other) const { return text < other.text; }
};

/// A number or a text, which keeps its kind in JSON; or, in a finding's evidence, a list.
using Plain = std::variant<double, std::string, RawJson>;

std::string plain_text(const Plain& value);
/// name[key=value,...]
std::string case_id(const std::string& name, const std::map<std::string, Plain>& params);

}  // namespace tapibench
