#pragma once

#include <yaml-cpp/eventhandler.h>

#include <string>

namespace tapibench::spec {

/// If `text` is JSON, tells `handler` its values and their places, as YAML's parser would, and returns true.
/// That parser refuses some JSON, such as the pairs of escapes that Python writes for an emoji.
bool read_json(const std::string& text, YAML::EventHandler& handler);
/// Why `text` is no JSON, with the line and column.
std::string json_error(const std::string& text);

}  // namespace tapibench::spec
