#pragma once

#include "pipeline/spec/load.hpp"

namespace tapibench {

/// The cases of a pipeline's text.
inline std::vector<spec::Case> parse_all(const std::string& text) {
  return spec::expand(spec::parse_document(text, "p.yaml"));
}

/// Whether a case's resolved spec resolves to itself, both as JSON and as YAML.
inline bool resolves_to_itself(const spec::Case& pipeline) {
  const std::string json = spec::to_json(pipeline.resolved);
  return spec::to_json(spec::parse_resolved(json).resolved) == json &&
         spec::to_json(parse_all(spec::to_yaml(pipeline.resolved)).at(0).resolved) == json;
}

}  // namespace tapibench
