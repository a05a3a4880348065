#include "compiler/schedule/cuts.hpp"

#include <random>

#include "compiler/compiler.hpp"

namespace tapibench::compiler {

namespace {

constexpr size_t kMostFuncsInKernel = 40;

bool fits(const Lowered& lowered, const KernelChoice& choice, const Machine& machine) {
  return !rank(lowered, machine, choice.first, choice.last, {choice.config}).configs.empty();
}

/// Remembers the model's cost of each run of funcs.
class ModelledCost {
 public:
  ModelledCost(const Lowered& lowered, const Machine& machine, Family family, int most_pixels)
      : lowered_(lowered),
        machine_(machine),
        family_(family),
        configs_(typical_configs(machine, family, most_pixels)) {}

  std::optional<PricedConfig> of(int first, int last) {
    const auto [place, is_new] = known_.try_emplace({first, last});
    if (is_new)
      place->second = family_ == Family::kStrips ? of_strips(first, last) : best_of(first, last, configs_);
    return place->second;
  }

 private:
  std::optional<PricedConfig> best_of(int first, int last, const std::vector<TileConfig>& configs) const {
    const Ranking ranking = rank(lowered_, machine_, first, last, configs);
    return ranking.configs.empty() ? std::nullopt : std::optional(ranking.configs.front());
  }

  /// Pricing strips means writing them. So no run is priced that holds one which is too long, or which takes
  /// far longer than its funcs do apart.
  std::optional<PricedConfig> of_strips(int first, int last) {
    constexpr double kHopeless = 1.5;  // More funcs could save an image in memory, but hardly this much.
    const auto is_within = [&](const std::pair<int, int>& run) {
      return first <= run.first && run.second <= last;
    };
    if (std::any_of(hopeless_.begin(), hopeless_.end(), is_within)) return std::nullopt;
    const Ranking ranking = rank(lowered_, machine_, first, last, configs_);
    if (first == last)
      return ranking.configs.empty() ? best_of(first, last, {plainest_config()}) : ranking.configs.front();
    const std::optional<PricedConfig> best =
        ranking.configs.empty() ? std::nullopt : std::optional(ranking.configs.front());
    if (ranking.is_too_long || (best && best->cost > kHopeless * cheapest_in_two(first, last)))
      hopeless_.emplace_back(first, last);
    return best;
  }

  /// Of the runs that have been priced.
  double cheapest_in_two(int first, int last) const {
    double least = HUGE_VAL;
    for (auto before = known_.lower_bound({first, first}); before->first < std::pair(first, last); ++before) {
      const int next =
          *std::upper_bound(lowered_.generated.begin(), lowered_.generated.end(), before->first.second);
      const auto after = known_.find({next, last});
      if (before->second && after != known_.end() && after->second)
        least = std::min(least, before->second->cost + after->second->cost);
    }
    return least;
  }

  const Lowered& lowered_;
  const Machine machine_;
  const Family family_;
  const std::vector<TileConfig> configs_;
  std::map<std::pair<int, int>, std::optional<PricedConfig>> known_;
  std::vector<std::pair<int, int>> hopeless_;
};

}  // namespace

SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, Family family, int most_pixels) {
  return [model = std::make_shared<ModelledCost>(lowered, machine, family, most_pixels)](
             int first, int last) { return model->of(first, last); };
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
  const Family family = family_for(machine);
  std::vector<KernelChoice> kernels =
      cheapest_cuts(*lowered_, modelled_cost(*lowered_, machine, family, most_pixels));
  const std::vector<TileConfig> configs = sensible_configs(machine, family, most_pixels);
  for (KernelChoice& kernel : kernels) {
    const Ranking ranking = rank(*lowered_, machine, kernel.first, kernel.last, configs);
    if (!ranking.configs.empty()) kernel.config = ranking.configs.front().config;
  }
  return schedule_of("safe", kernels);
}

bool Compiler::accepts(const Schedule& schedule, const Machine& machine) const {
  const SegmentCost if_scheduled = [&](int first, int last) -> std::optional<PricedConfig> {
    for (const KernelChoice& kernel : schedule.kernels) {
      if (kernel.first != first || kernel.last != last) continue;
      const std::vector<TileConfig> configs =
          possible_configs(machine, kernel.config.has_strips() ? Family::kStrips : Family::kTiles);
      if (std::count(configs.begin(), configs.end(), kernel.config) > 0 && fits(*lowered_, kernel, machine))
        return PricedConfig{1, kernel.config};
    }
    return std::nullopt;
  };
  const std::vector<KernelChoice> fitting = cheapest_cuts(*lowered_, if_scheduled);
  const auto same = [](const KernelChoice& a, const KernelChoice& b) {
    return a.first == b.first && a.last == b.last;
  };
  return schedule.calls == lowered_->options.calls && schedule.doubles == lowered_->options.has_doubles &&
         schedule.traits == lowered_->options.traits && !fitting.empty() &&
         std::equal(fitting.begin(), fitting.end(), schedule.kernels.begin(), schedule.kernels.end(), same);
}

Schedule Compiler::random_schedule(const Machine& machine, unsigned seed) const {
  constexpr int kTries = 6;
  std::mt19937 random(seed);
  const std::array<std::vector<TileConfig>, 2> families = {possible_configs(machine, Family::kTiles),
                                                           possible_configs(machine, Family::kStrips)};
  const SegmentCost at_random = [&](int first, int last) -> std::optional<PricedConfig> {
    const std::vector<TileConfig>& configs = families[random() % (families[1].empty() ? 1 : 2)];
    for (int i = 0; i <= kTries; ++i) {
      const TileConfig& config = i < kTries ? configs[random() % configs.size()] : plainest_config();
      // Costs this uneven give long kernels and short ones alike.
      if (fits(*lowered_, {first, last, config}, machine))
        return PricedConfig{std::pow(1 + random() % 16, 1.5) + (last - first), config};
    }
    return std::nullopt;
  };
  return schedule_of("random", cheapest_cuts(*lowered_, at_random));
}

}  // namespace tapibench::compiler
