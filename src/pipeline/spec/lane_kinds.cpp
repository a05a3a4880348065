#include "pipeline/spec/lane_kinds.hpp"

#include <algorithm>

#include "core/base/files.hpp"

namespace tapibench::lanes {

namespace {

Kind peer_kind(const std::string& name, const std::string& title, const char* needs = "") {
  Kind kind{name, title, Kind::Engine::kPeer};
  kind.compared_with = {kUMat};
  kind.needs = needs;
  return kind;
}

const std::vector<Kind>& kinds() {
  static const std::vector<Kind> all = [] {
    Kind mat{kMat, "Mat", Kind::Engine::kOpenCv};
    mat.on_device = false;
    Kind umat{kUMat, "UMat", Kind::Engine::kOpenCv};
    Kind native{kNative, "native", Kind::Engine::kCompiler};
    native.pinned = native.shows_floor = true;
    native.compared_with = {umat.name};
    Kind fused{kFused, "fused", Kind::Engine::kCompiler};
    fused.merges_stages = true;
    fused.compared_with = {umat.name, native.name};
    fused.checked_with = native.name;
    native.rivals_peers = fused.rivals_peers = true;
    Kind npp = peer_kind("npp", "NPP",
                         "NVIDIA's NPP, which comes with the CUDA toolkit and as conda-forge's libnpp-dev");
    Kind arrayfire = peer_kind(
        "arrayfire", "ArrayFire",
        "ArrayFire's OpenCL library, libafopencl, which is built from github.com/arrayfire/arrayfire");
    npp.pinned = arrayfire.pinned = true;
    umat.needs_opencl = arrayfire.needs_opencl = true;
    return std::vector{mat, umat, native, fused, npp, arrayfire};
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

const Names& installed_names() {
  static const Names all = [] {
    Names found = names();
    for (const std::string& file : companions()) {
      std::string name = stem_of(file);
      if (strip_prefix(name, stem_of(plugin_name(""))) && file == plugin_name(name) && !contains(found, name))
        found.push_back(name);
    }
    return found;
  }();
  return all;
}

Kind kind_of(const std::string& name) {
  const auto found =
      std::find_if(kinds().begin(), kinds().end(), [&](const Kind& kind) { return kind.name == name; });
  if (found != kinds().end()) return *found;
  return contains(installed_names(), name) ? peer_kind(name, name) : Kind{name, name};
}

std::string plugin_name(const std::string& lane) { return library_name("lane-" + lane); }

bool need_device(const Names& lanes) { return std::any_of(lanes.begin(), lanes.end(), on_device); }

std::string end_to_end_title(const std::string& name) {
  const Kind kind = kind_of(name);
  return kind.title + (kind.pinned ? " (pinned memory)" : "");
}

}  // namespace tapibench::lanes
