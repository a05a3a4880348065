#include "core/base/plain.hpp"

#include "core/base/text.hpp"

namespace tapibench {

std::string plain_text(const Plain& value) {
  if (const auto* raw = std::get_if<RawJson>(&value)) return raw->text;
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : number_text(std::get<double>(value));
}

std::string case_id(const std::string& name, const std::map<std::string, Plain>& params) {
  Names parts;
  for (const auto& [key, value] : params) parts.push_back(key + "=" + plain_text(value));
  return parts.empty() ? name : name + "[" + join(parts, ",") + "]";
}

}  // namespace tapibench
