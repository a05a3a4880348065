#include "compiler/schedule/shapes.hpp"

#include "compiler/schedule/cost_model.hpp"
#include "compiler/strips/strip_cost.hpp"

namespace tapibench::compiler {

namespace {

constexpr int kSmallestGroup = 64;
constexpr int kLargestGroup = 256;
// The values of most_recompute that are tried.
constexpr double kTilesEagerly = 1.6;
constexpr double kTilesSparingly = 2.6;
constexpr double kNeverTiles = 1e9;
constexpr int kWholeRow = 4096;  ///< Of nearly any frame.

/// A block is a column only while it is small, and over 4 wide only once it is larger than that.
bool is_sensible_block(int pixels, int width) {
  constexpr int kTallestColumn = 8;
  constexpr int kPixelsInWord = 4;
  if (width == 1) return pixels <= kTallestColumn;
  return pixels > (width > kPixelsInWord ? kPixelsInWord : 1);
}

std::vector<TileConfig> tile_configs(int largest_group, int largest_block) {
  std::vector<TileConfig> configs;
  for (int group = kSmallestGroup; group <= std::clamp(largest_group, kSmallestGroup, kLargestGroup);
       group *= 2) {
    for (int pixels = 1; pixels <= largest_block; pixels *= 2) {
      for (const int tile_width : {32, 64, 128, 256, 512}) {
        for (const int width : {1, 4, runtime::kWidestBlock}) {
          if (tile_width > group * pixels || !is_sensible_block(pixels, width)) continue;
          for (const double recompute : {kTilesEagerly, kTilesSparingly, kNeverTiles})
            configs.push_back({group, tile_width, pixels, std::min(width, pixels), recompute});
        }
      }
    }
  }
  return configs;
}

TileConfig strip_config(int group_size, int tile_width, int lanes, int vectors, int rows, bool slides) {
  return {group_size, tile_width, lanes * vectors, lanes * vectors, 0, lanes, rows, slides};
}

/// A CPU's core takes a whole tile in one work-item, in the widest vectors.
std::vector<TileConfig> strips_for_cores() {
  std::vector<TileConfig> configs;
  for (const int vectors : {1, 2, 4}) {
    for (const int rows : {4, 16})
      configs.push_back(strip_config(1, kWholeRow, kMostLanes, vectors, rows, false));
    for (const int tile_width : {256, 1024}) {
      for (const int rows : {16, 32, 64, 128, 256})
        configs.push_back(strip_config(1, tile_width, kMostLanes, vectors, rows, true));
    }
  }
  return configs;
}

/// A GPU's work-item takes one block of each row. Its loads are as wide as that, but it computes short
/// vectors, one after another, and so needs few registers.
std::vector<TileConfig> strips_for_items() {
  constexpr int kLanes = 4;
  std::vector<TileConfig> configs;
  for (const int width : {2, 4, 8, 16}) {
    const int lanes = std::min(width, kLanes);
    const auto add = [&](int rows, bool slides) {
      configs.push_back(
          strip_config(kSmallestGroup, kSmallestGroup * width, lanes, width / lanes, rows, slides));
    };
    for (const int rows : {1, 4, 16}) add(rows, false);
    for (const int rows : {8, 16, 32, 64, 128}) add(rows, true);
  }
  return configs;
}

/// Configs that differ may come to the same kernel.
std::vector<int> signature(const KernelPlan& plan) {
  const TileConfig& config = plan.choice.config;
  std::vector<int> numbers = {config.group_size, plan.tile.width, plan.tile.height};
  if (config.has_strips())
    numbers.insert(numbers.end(), {config.lanes, config.block_width, config.slides ? 1 : 0});
  for (const Phase& phase : plan.phases)
    numbers.insert(numbers.end(), {phase.func, phase.block.width, phase.block.height});
  return numbers;
}

/// Prices the strips of one run of funcs. Tiles of any shape have the same turn, so each is written once.
class StripPricer {
 public:
  StripPricer(const Lowered& lowered, const Machine& machine) : lowered_(lowered), machine_(machine) {}

  std::optional<double> operator()(const KernelPlan& plan) {
    const TileConfig& config = plan.choice.config;
    if (config.slides && !reads_other_rows(plan.scope)) return std::nullopt;
    const auto [place, is_new] =
        turns_.try_emplace({config.lanes, config.block_width, config.slides ? 1 : 0});
    if (is_new) place->second = strips::cost_of_turn(lowered_, plan, machine_);
    if (!place->second) return std::nullopt;
    return strips::microseconds(lowered_, plan, *place->second, machine_);
  }

 private:
  /// Sliding pays only if rows are used again, or if a gather's columns can be found once for all rows.
  bool reads_other_rows(const KernelScope& scope) const {
    for (const int func : scope.funcs) {
      for (const Use& use : lowered_.facts[func].uses) {
        if (use.axes[kY].high > use.axes[kY].low || use.axes[kX].form == AxisUse::Form::kOther) return true;
      }
    }
    return false;
  }

  const Lowered& lowered_;
  const Machine& machine_;
  std::map<std::array<int, 3>, std::optional<strips::TurnCost>> turns_;
};

}  // namespace

const TileConfig& plainest_config() {
  static constexpr TileConfig kPlainest{kSmallestGroup, 32, 1, 1, kNeverTiles};
  return kPlainest;
}

std::vector<TileConfig> sensible_configs(const Machine& machine, Family family, int most_pixels) {
  if (family == Family::kTiles)
    return tile_configs(machine.group_size, std::min(most_pixels, cost::largest_block(machine)));
  std::vector<TileConfig> configs =
      machine.is_cpu && most_pixels >= kMostLanes ? strips_for_cores() : strips_for_items();
  const auto is_too_large = [&](const TileConfig& config) { return config.block_pixels > most_pixels; };
  configs.erase(std::remove_if(configs.begin(), configs.end(), is_too_large), configs.end());
  return configs;
}

std::vector<TileConfig> typical_configs(const Machine& machine, Family family, int most_pixels) {
  if (family == Family::kStrips) {
    std::vector<TileConfig> configs = sensible_configs(machine, family, most_pixels);
    const auto is_of_middle_width = [&](const TileConfig& config) {
      return machine.is_cpu && config.block_width == 2 * kMostLanes;
    };
    configs.erase(std::remove_if(configs.begin(), configs.end(), is_of_middle_width), configs.end());
    return configs;
  }
  const int group = machine.group_size >= kLargestGroup ? kLargestGroup : kSmallestGroup;
  const auto config = [&](int items, int tile_width, int wanted_pixels, double recompute) {
    const int pixels = std::min({wanted_pixels, most_pixels, cost::largest_block(machine)});
    return TileConfig{items, tile_width, pixels, std::min(pixels, runtime::kWidestBlock), recompute};
  };
  return {config(group, 128, 32, kTilesSparingly), config(group, 512, 32, kTilesEagerly),
          config(group, 64, 8, kTilesEagerly), config(kSmallestGroup, 32, 4, kTilesSparingly),
          plainest_config()};
}

std::vector<TileConfig> possible_configs(const Machine& machine, Family family) {
  if (family == Family::kTiles) return tile_configs(machine.group_size, kLargestBlock);
  if (machine.is_cuda) return {};
  std::vector<TileConfig> configs = machine.is_cpu ? strips_for_cores() : std::vector<TileConfig>{};
  for (const TileConfig& config : strips_for_items()) configs.push_back(config);
  return configs;
}

Ranking rank(const Lowered& lowered, const Machine& machine, int first, int last,
             const std::vector<TileConfig>& configs) {
  std::map<std::vector<int>, PricedConfig> distinct;
  StripPricer price_strips(lowered, machine);
  for (const TileConfig& config : configs) {
    KernelPlan plan;
    const Obstacle obstacle = plan_kernel(lowered, {first, last, config}, machine.local_bytes, plan);
    if (obstacle == Obstacle::kSizes || obstacle == Obstacle::kArguments) return {};
    if (obstacle != Obstacle::kNone) continue;
    const std::optional<double> cost =
        config.has_strips() ? price_strips(plan) : cost::microseconds(lowered, plan, machine);
    if (cost) distinct.emplace(signature(plan), PricedConfig{*cost, config});
  }
  Ranking ranking;
  for (const auto& entry : distinct) ranking.configs.push_back(entry.second);
  std::stable_sort(ranking.configs.begin(), ranking.configs.end(),
                   [](const auto& a, const auto& b) { return a.cost < b.cost; });
  ranking.is_too_long = ranking.configs.empty();
  return ranking;
}

}  // namespace tapibench::compiler
