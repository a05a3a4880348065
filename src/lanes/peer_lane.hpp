#pragma once

#include "tapibench/lanes/make.hpp"
#include "tapibench/lanes/peer.hpp"
#include "tapibench/lanes/registry.hpp"

namespace tapibench::lanes {

/// Loads its plug-in, and throws as `require_peer` does.
std::unique_ptr<peer::Library> open_peer(const Kind& kind);
std::unique_ptr<InspectableLane> make_peer_lane(const Kind& kind, const spec::Case& pipeline,
                                                const Source& source, const Compilation& compilation);

}  // namespace tapibench::lanes
