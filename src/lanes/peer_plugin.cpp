#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

#include "peer_lane.hpp"
#include "tapibench/base/files.hpp"

namespace tapibench::lanes {
namespace {

auto* entry_of(const Kind& kind) {
  const auto refuse = [&](const std::string& cause, const char* remedy) {
    return std::runtime_error(
        kind.needs.empty() ? cause : fmt::format("{}. It needs {}; {}", cause, kind.needs, remedy));
  };
  const std::string path = find_companion(plugin_name(kind.name));
  if (path.empty())
    throw refuse("its plug-in was not built", "then build tapibench again, as docs/peers.md says");
  void* const plugin = ::dlopen(path.c_str(), RTLD_NOW);
  if (plugin == nullptr)
    throw refuse(fmt::format("its plug-in cannot be loaded ({})", ::dlerror()),
                 "if that is installed, put its folder in LD_LIBRARY_PATH");
  void* const entry = ::dlsym(plugin, "tapibench_open_peer_1");
  if (entry == nullptr) throw std::runtime_error(path + " was not built with this release's peer.hpp");
  return reinterpret_cast<decltype(&tapibench_open_peer_1)>(entry);
}

}  // namespace

std::unique_ptr<peer::Library> open_peer(const Kind& kind) {
  std::unique_ptr<peer::Library> library;
  entry_of(kind)(library);
  return library;
}

void require_peer(const std::string& name, bool on_device) {
  on_device ? void(open_peer(kind_of(name))) : void(entry_of(kind_of(name)));
}

}  // namespace tapibench::lanes
