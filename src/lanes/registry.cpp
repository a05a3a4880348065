#include "tapibench/lanes/registry.hpp"

#include <algorithm>

namespace tapibench::lanes {

namespace {

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all = [] {
    Kind mat{kMat, "Mat", Kind::Engine::kOpenCv};
    mat.on_device = false;
    const Kind umat{kUMat, "UMat", Kind::Engine::kOpenCv};
    Kind native{"native", "native", Kind::Engine::kCompiler};
    native.pinned = native.shows_floor = true;
    native.compared_with = {umat.name};
    Kind fused{kFused, "fused", Kind::Engine::kCompiler};
    fused.merges_stages = true;
    fused.compared_with = {umat.name, native.name};
    fused.checked_with = native.name;
    return std::vector{mat, umat, native, fused};
  }();
  return all;
}

}  // namespace

const Names& names() {
  static const Names all = [] {
    Names found;
    for (const Kind& kind : kinds()) found.push_back(kind.name);
    return found;
  }();
  return all;
}

Kind kind_of(const std::string& name) {
  const auto found =
      std::find_if(kinds().begin(), kinds().end(), [&](const Kind& kind) { return kind.name == name; });
  return found != kinds().end() ? *found : Kind{name, name};
}

bool need_device(const Names& lanes) { return std::any_of(lanes.begin(), lanes.end(), on_device); }

std::string end_to_end_title(const std::string& name) {
  const Kind kind = kind_of(name);
  return kind.title + (kind.pinned ? " (pinned memory)" : "");
}

}  // namespace tapibench::lanes
