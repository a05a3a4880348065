#pragma once

// Structs to and from JSON, from one list of fields each. This header is slow to compile: include it only
// from the source files that convert.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/plain.hpp"

#define TAPIBENCH_VISIT(member) visit(#member, self.member);
/// Lists the members of `Type` that JSON holds, under their own names. Use it in `Type`'s namespace.
#define TAPIBENCH_FIELDS(Type, ...)                                         \
  template <class Self, class Visit>                                        \
  void visit_fields(const Type*, Self& self, Visit visit) {                 \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TAPIBENCH_VISIT, __VA_ARGS__)) \
  }

namespace tapibench::codec {

using Json = nlohmann::ordered_json;

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

/// JSON that does not fit the struct. `path` leads to the value, as in ".cases[0].id".
struct Misfit {
  std::string path;
  std::string expected;
};

/// An enum `E` is written as its entry in `names_of(E{})`.
template <class T>
Json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<size_t>(value));
  } else if constexpr (std::is_same_v<T, RawJson>) {
    return Json::parse(value.text);
  } else if constexpr (std::is_same_v<T, Plain>) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* raw = std::get_if<RawJson>(&value)) return Json::parse(raw->text);
    const double number = std::get<double>(value);
    return std::abs(number) < 1e15 && number == std::floor(number) ? Json(static_cast<int64_t>(number))
                                                                   : Json(number);
  } else if constexpr (kIs<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIs<T, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (kIs<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else {
    Json object = Json::object();
    visit_fields(&value, value, [&](const char* key, const auto& field) { object[key] = encode(field); });
    return object;
  }
}

template <class T>
void decode(const Json& json, T& value);

template <class T>
void decode_child(const Json& json, T& value, const std::string& step) {
  try {
    decode(json, value);
  } catch (Misfit& misfit) {
    misfit.path.insert(0, step);
    throw;
  }
}

/// Unknown keys are ignored and absent ones keep their defaults, so that files of other releases open.
template <class T>
void decode(const Json& json, T& value) {
  const auto expect = [](bool holds, const char* what) {
    if (!holds) throw Misfit{"", what};
  };
  if constexpr (std::is_same_v<T, bool>) {
    expect(json.is_boolean(), "true or false");
    value = json.get<bool>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    expect(json.is_number(), "a number");
    if constexpr (std::is_integral_v<T>) {  // Other tools write 1 as 1.0.
      const auto number = json.get<double>();
      const double limit = std::ldexp(1.0, std::numeric_limits<T>::digits);
      expect(json.is_number_integer() || (number == std::floor(number) && number < limit &&
                                          number >= (std::is_signed_v<T> ? -limit : 0)),
             "a whole number");
    }
    value = json.get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(json.is_string(), "a string");
    value = json.get<std::string>();
  } else if constexpr (std::is_enum_v<T>) {
    const auto& names = names_of(value);
    const auto found = std::find(names.begin(), names.end(), json.is_string() ? json.get<std::string>() : "");
    expect(found != names.end(), "one of this release's names");
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, RawJson>) {
    value.text = json.dump();
  } else if constexpr (std::is_same_v<T, Plain>) {
    value = json.is_number()   ? Plain(json.get<double>())
            : json.is_string() ? Plain(json.get<std::string>())
                               : Plain(RawJson{json.dump()});
  } else if constexpr (kIs<T, std::optional>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace(typename T::value_type{}));
  } else if constexpr (kIs<T, std::vector>) {
    expect(json.is_array(), "a list");
    value.resize(json.size());
    for (size_t i = 0; i < value.size(); ++i) decode_child(json[i], value[i], "[" + std::to_string(i) + "]");
  } else if constexpr (kIs<T, std::map>) {
    expect(json.is_object(), "an object");
    for (auto at = json.begin(); at != json.end(); ++at) decode_child(*at, value[at.key()], "." + at.key());
  } else {
    expect(json.is_object(), "an object");
    visit_fields(&value, value, [&](const char* key, auto& field) {
      const auto found = json.find(key);
      if (found != json.end()) decode_child(*found, field, std::string(".") + key);
    });
  }
}

/// On one line. Bytes that are not UTF-8, as a driver's log may hold, are replaced.
inline std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Indented, with each list of plain values kept on one line, since most of a result is such lists.
std::string pretty(const Json& json);

}  // namespace tapibench::codec
