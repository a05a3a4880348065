#include <fmt/format.h>

#include <stdexcept>

#include "core/base/files.hpp"
#include "core/os/library.hpp"
#include "core/os/platform.hpp"
#include "harness/lanes/peer_lane.hpp"

namespace tapibench::lanes {
namespace {

auto* entry_of(const Kind& kind) {
  const auto refuse = [&](const std::string& cause, const std::string& remedy) {
    return std::runtime_error(
        kind.needs.empty() ? cause : fmt::format("{}. It needs {}; {}", cause, kind.needs, remedy));
  };
  const std::string path = find_companion(plugin_name(kind.name));
  if (path.empty() && !os::platform().has_peer_lanes) throw std::runtime_error("it needs Linux");
  if (path.empty())
    throw refuse("its plug-in was not built", "then build tapibench again, as docs/peers.md says");
  decltype(&tapibench_open_peer_1) entry = nullptr;
  try {
    entry = os::Library(path).find<decltype(entry)>("tapibench_open_peer_1");
  } catch (const std::runtime_error& error) {
    throw refuse(fmt::format("its plug-in cannot be loaded ({})", error.what()),
                 fmt::format("if that is installed, put its folder in {}", os::platform().library_path));
  }
  if (entry == nullptr) throw std::runtime_error(path + " was not built with this release's peer.hpp");
  return entry;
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
