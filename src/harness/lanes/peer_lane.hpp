#pragma once

#include "harness/lanes/make.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "tapibench/lanes/peer.hpp"

namespace tapibench::lanes {

/// Loads its plug-in, and throws as `require_peer` does.
std::unique_ptr<peer::Library> open_peer(const Kind& kind);
std::unique_ptr<InspectableLane> make_peer_lane(const Kind& kind, const spec::Case& pipeline,
                                                const Source& source, const Compilation& compilation);

}  // namespace tapibench::lanes
