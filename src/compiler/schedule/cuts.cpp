#include "compiler/schedule/cuts.hpp"

#include <random>

#include "compiler/compiler.hpp"
#include "compiler/schedule/cost_model.hpp"

namespace tapibench::compiler {

namespace {

constexpr size_t kMostFuncsInKernel = 40;
constexpr int kSmallestGroup = 64;
constexpr int kLargestGroup = 256;
// The values of most_recompute that are tried.
constexpr double kTilesEagerly = 1.6;
constexpr double kTilesSparingly = 2.6;
constexpr double kNeverTiles = 1e9;
/// Fits wherever anything does.
constexpr TileConfig kPlainestConfig{kSmallestGroup, 32, 1, 1, kNeverTiles};

/// A block is a column only while it is small, and over 4 wide only once it is larger than that.
bool is_sensible_block(int pixels, int width) {
  constexpr int kTallestColumn = 8;
  constexpr int kPixelsInWord = 4;
  if (width == 1) return pixels <= kTallestColumn;
  return pixels > (width > kPixelsInWord ? kPixelsInWord : 1);
}

std::vector<TileConfig> all_configs(int largest_group, int largest_block) {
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

/// Configs that differ may come to the same kernel.
std::vector<int> signature(const KernelPlan& plan) {
  std::vector<int> numbers = {plan.choice.config.group_size, plan.tile.width, plan.tile.height};
  for (const Phase& phase : plan.phases)
    numbers.insert(numbers.end(), {phase.func, phase.block.width, phase.block.height});
  return numbers;
}

std::vector<PricedConfig> rank(const Lowered& lowered, const Machine& machine, int first, int last,
                               const std::vector<TileConfig>& configs) {
  std::map<std::vector<int>, PricedConfig> distinct;
  for (const TileConfig& config : configs) {
    KernelPlan plan;
    const Obstacle obstacle = plan_kernel(lowered, {first, last, config}, machine.local_bytes, plan);
    if (obstacle == Obstacle::kSizes || obstacle == Obstacle::kArguments) break;
    if (obstacle == Obstacle::kNone)
      distinct.emplace(signature(plan), PricedConfig{cost::microseconds(lowered, plan, machine), config});
  }
  std::vector<PricedConfig> ranked;
  for (const auto& entry : distinct) ranked.push_back(entry.second);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.cost < b.cost; });
  return ranked;
}

bool fits(const Lowered& lowered, const KernelChoice& choice, const Machine& machine) {
  KernelPlan plan;
  return plan_kernel(lowered, choice, machine.local_bytes, plan) == Obstacle::kNone;
}

}  // namespace

std::vector<PricedConfig> rank_configs(const Lowered& lowered, const Machine& machine, int first, int last,
                                       int most_pixels) {
  return rank(lowered, machine, first, last,
              all_configs(machine.group_size, std::min(most_pixels, cost::largest_block(machine))));
}

SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, int most_pixels) {
  // A few shapes show well enough where to cut.
  const int group = machine.group_size >= kLargestGroup ? kLargestGroup : kSmallestGroup;
  const auto config = [&](int items, int tile_width, int wanted_pixels, double recompute) {
    const int pixels = std::min({wanted_pixels, most_pixels, cost::largest_block(machine)});
    return TileConfig{items, tile_width, pixels, std::min(pixels, runtime::kWidestBlock), recompute};
  };
  const std::vector<TileConfig> configs = {
      config(group, 128, 32, kTilesSparingly), config(group, 512, 32, kTilesEagerly),
      config(group, 64, 8, kTilesEagerly), config(kSmallestGroup, 32, 4, kTilesSparingly), kPlainestConfig};
  using Known = std::map<std::pair<int, int>, std::optional<PricedConfig>>;
  return [&lowered, machine, configs, known = std::make_shared<Known>()](int first, int last) {
    const auto [place, is_new] = known->try_emplace({first, last});
    const auto ranked = is_new ? rank(lowered, machine, first, last, configs) : std::vector<PricedConfig>{};
    if (!ranked.empty()) place->second = ranked.front();
    return place->second;
  };
}

std::vector<KernelChoice> cheapest_cuts(const Lowered& lowered, const SegmentCost& cost) {
  /// The cheapest way to compute the funcs before some place, by its last kernel.
  struct Way {
    double cost = HUGE_VAL;
    size_t start = 0;
    TileConfig config;
  };
  const std::vector<int>& funcs = lowered.generated;
  std::vector<Way> ways(funcs.size() + 1);
  ways[0].cost = 0;
  for (size_t end = 1; end <= funcs.size(); ++end) {
    for (size_t start = end; start-- > 0 && end - start <= kMostFuncsInKernel;) {
      const auto own = std::isfinite(ways[start].cost) ? cost(funcs[start], funcs[end - 1]) : std::nullopt;
      if (own && ways[start].cost + own->cost < ways[end].cost)
        ways[end] = {ways[start].cost + own->cost, start, own->config};
      if (lowered.facts[funcs[start]].starts_kernel) break;
    }
  }
  std::vector<KernelChoice> kernels;
  for (size_t end = std::isfinite(ways.back().cost) ? funcs.size() : 0; end > 0; end = ways[end].start)
    kernels.insert(kernels.begin(), {funcs[ways[end].start], funcs[end - 1], ways[end].config});
  return kernels;
}

Schedule Compiler::default_schedule(const Machine& machine, int most_pixels) const {
  std::vector<KernelChoice> kernels =
      cheapest_cuts(*lowered_, modelled_cost(*lowered_, machine, most_pixels));
  for (KernelChoice& kernel : kernels) {
    const auto ranked = rank_configs(*lowered_, machine, kernel.first, kernel.last, most_pixels);
    if (!ranked.empty()) kernel.config = ranked.front().config;
  }
  return schedule_of("safe", kernels);
}

bool Compiler::accepts(const Schedule& schedule, const Machine& machine) const {
  const std::vector<TileConfig> configs = all_configs(kLargestGroup, kLargestBlock);
  const SegmentCost if_scheduled = [&](int first, int last) -> std::optional<PricedConfig> {
    for (const KernelChoice& kernel : schedule.kernels) {
      if (kernel.first == first && kernel.last == last &&
          std::count(configs.begin(), configs.end(), kernel.config) > 0 && fits(*lowered_, kernel, machine))
        return PricedConfig{1, kernel.config};
    }
    return std::nullopt;
  };
  const std::vector<KernelChoice> fitting = cheapest_cuts(*lowered_, if_scheduled);
  const auto same = [](const KernelChoice& a, const KernelChoice& b) {
    return a.first == b.first && a.last == b.last;
  };
  return schedule.calls == lowered_->options.calls && schedule.doubles == lowered_->options.has_doubles &&
         !fitting.empty() &&
         std::equal(fitting.begin(), fitting.end(), schedule.kernels.begin(), schedule.kernels.end(), same);
}

Schedule Compiler::random_schedule(const Machine& machine, unsigned seed) const {
  constexpr int kTries = 6;
  std::mt19937 random(seed);
  const std::vector<TileConfig> configs = all_configs(machine.group_size, kLargestBlock);
  const SegmentCost at_random = [&](int first, int last) -> std::optional<PricedConfig> {
    for (int i = 0; i <= kTries; ++i) {
      const TileConfig& config = i < kTries ? configs[random() % configs.size()] : kPlainestConfig;
      // Costs this uneven give long kernels and short ones alike.
      if (fits(*lowered_, {first, last, config}, machine))
        return PricedConfig{std::pow(1 + random() % 16, 1.5) + (last - first), config};
    }
    return std::nullopt;
  };
  return schedule_of("random", cheapest_cuts(*lowered_, at_random));
}

}  // namespace tapibench::compiler
