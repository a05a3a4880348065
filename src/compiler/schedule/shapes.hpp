#pragma once

// The shapes that a kernel may have, and what the model expects of each.

#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler {

/// Unrolled blocks with tiles in local memory, or strips of vectors.
enum class Family { kTiles, kStrips };
inline Family family_for(const Machine& machine) {
  return machine.suits_tiles() ? Family::kTiles : Family::kStrips;
}

/// Fits wherever anything does.
const TileConfig& plainest_config();
/// Those of a family that are worth a try on a device. No block has over `most_pixels`.
std::vector<TileConfig> sensible_configs(const Machine& machine, Family family, int most_pixels);
/// A few of them, which show well enough where to cut.
std::vector<TileConfig> typical_configs(const Machine& machine, Family family, int most_pixels);
/// All that the device can run.
std::vector<TileConfig> possible_configs(const Machine& machine, Family family);

struct PricedConfig {
  double cost = 0;  ///< In microseconds.
  TileConfig config;
};
struct Ranking {
  std::vector<PricedConfig> configs;  ///< Those that fit the device and differ, the most promising first.
  bool is_too_long = false;           ///< The funcs could be one kernel, but no shape fits.
};
/// Of the funcs from `first` to `last` as one kernel.
Ranking rank(const Lowered& lowered, const Machine& machine, int first, int last,
             const std::vector<TileConfig>& configs);

}  // namespace tapibench::compiler
