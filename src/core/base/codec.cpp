#include "core/base/codec.hpp"

#include <algorithm>

namespace tapibench::codec {
namespace {

void append(const Json& json, size_t indent, std::string& out) {
  const auto plain = [](const Json& item) { return item.is_primitive(); };
  if (plain(json) || json.empty() || (json.is_array() && std::all_of(json.begin(), json.end(), plain))) {
    out += compact(json);
    return;
  }
  out += json.is_array() ? "[" : "{";
  for (auto at = json.begin(); at != json.end(); ++at) {
    out.append(at == json.begin() ? "\n" : ",\n").append(indent + 1, ' ');
    if (json.is_object()) out += compact(at.key()) + ": ";
    append(*at, indent + 1, out);
  }
  out.append("\n").append(indent, ' ').append(json.is_array() ? "]" : "}");
}

}  // namespace

std::string pretty(const Json& json) {
  std::string out;
  append(json, 0, out);
  return out + "\n";
}

}  // namespace tapibench::codec
