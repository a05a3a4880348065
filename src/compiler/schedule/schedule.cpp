#include <algorithm>
#include <cmath>
#include <random>

#include "compiler/schedule/lowered.hpp"

namespace tapibench::compiler {

// Chooses kernels without a device, from a rough model of one.

namespace {

constexpr size_t kMostFuncsInKernel = 40;

/// A CPU device vectorises across work-items, and compiles long blocks slowly.
int block_limit(const Machine& machine, int most_pixels) {
  return std::min(most_pixels, machine.is_cpu ? 8 : kLargestBlock);
}

std::vector<Style> all_styles(const Machine& machine, int most_pixels) {
  std::vector<Style> styles;
  for (const int group : {64, 128, 256}) {
    if (group > machine.group_size && group > 64) break;
    for (int pixels = 1; pixels <= block_limit(machine, most_pixels); pixels *= 2) {
      for (const int tile_width : {32, 64, 128, 256, 512}) {
        for (const int width : {1, 4, 16}) {
          if (tile_width > group * pixels || (width > 4 && pixels <= 4) || (width > 1 && pixels == 1) ||
              (width == 1 && pixels > 8))
            continue;
          for (const double recompute : {1.6, 2.6, 1e9})
            styles.push_back({group, tile_width, pixels, std::min(width, pixels), recompute});
        }
      }
    }
  }
  return styles;
}

/// Styles that differ may come to the same kernel.
std::vector<int> signature(const KernelPlan& plan) {
  std::vector<int> numbers = {plan.choice.style.group_size, plan.tile.width, plan.tile.height};
  for (const Phase& phase : plan.phases)
    numbers.insert(numbers.end(), {phase.func, phase.block.width, phase.block.height});
  return numbers;
}

std::vector<std::pair<double, Style>> rank(const Lowered& lowered, const Machine& machine, int first,
                                           int last, const std::vector<Style>& styles) {
  std::map<std::vector<int>, std::pair<double, Style>> distinct;
  for (const Style& style : styles) {
    KernelPlan plan;
    const Obstacle obstacle = lowered.plan({first, last, style}, machine.local_bytes, plan);
    if (obstacle == Obstacle::kSizes || obstacle == Obstacle::kArguments) break;
    if (obstacle == Obstacle::kNone)
      distinct.emplace(signature(plan), std::pair(estimate(plan, machine), style));
  }
  std::vector<std::pair<double, Style>> ranked;
  for (const auto& entry : distinct) ranked.push_back(entry.second);
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  return ranked;
}

}  // namespace

double estimate(const KernelPlan& plan, const Machine& machine) {
  constexpr int kWarp = 32;
  constexpr double kCyclesPerMicrosecond = 1500;
  constexpr double kCyclesToMemory = 700;
  constexpr double kCyclesToStartGroup = 0.75;  // One dispatcher serves all the units.
  const double launch = machine.is_cpu ? 20 : 4;
  const double lanes = machine.compute_units * (machine.is_cpu ? 3 : 140);
  const int group = plan.choice.style.group_size;
  double work = 0;
  double path = 0;  // The cycles of one work-item.
  double length = 0;
  for (const Phase& phase : plan.phases) {
    work += std::ceil(1.0 * phase.blocks.area() / kWarp) * kWarp * phase.operations;
    path += std::ceil(1.0 * phase.blocks.area() / group) * (2.5 * phase.operations + kCyclesToMemory);
    length += phase.operations;
  }
  // Groups take turns on a unit, as far as their local memory and their registers do not fit side by side.
  const double side_by_side = std::clamp(4.0 * machine.local_bytes / std::max(plan.local_bytes, 1), 1.0,
                                         (length > 1000 ? 512.0 : 1536.0) / group);
  const double busiest = std::ceil(1.0 * plan.tiles.area() / machine.compute_units);
  // A narrow tile's rows are short, and use only parts of the lines that they touch.
  const double narrowness = 1.0 / std::min(plan.tile.width, plan.size.width);
  const double computing = work * busiest * machine.compute_units / lanes * (1 + 4 * narrowness);
  const double waiting = machine.is_cpu ? 0 : path * std::ceil(busiest / side_by_side);
  const double moving =
      plan.memory_bytes * (1 + 32 * narrowness) / (machine.compute_units * (machine.is_cpu ? 4 : 20));
  return launch + (std::sqrt(computing * computing + waiting * waiting + moving * moving) + length +
                   kCyclesToStartGroup * plan.tiles.area() + 2.0 * plan.partial_results) /
                      kCyclesPerMicrosecond;
}

std::vector<std::pair<double, Style>> rank_styles(const Lowered& lowered, const Machine& machine, int first,
                                                  int last, int most_pixels) {
  return rank(lowered, machine, first, last, all_styles(machine, most_pixels));
}

SegmentCost modelled_cost(const Lowered& lowered, const Machine& machine, int most_pixels) {
  // A few styles show well enough where to cut.
  const int group = machine.group_size >= 256 ? 256 : 64;
  const int pixels = block_limit(machine, most_pixels);
  const auto style = [&](int items, int tile_width, int wanted, double recompute) {
    return Style{items, tile_width, std::min(wanted, pixels), std::min({wanted, pixels, 16}), recompute};
  };
  const std::vector<Style> styles = {style(group, 128, 32, 2.6), style(group, 512, 32, 1.6),
                                     style(group, 64, 8, 1.6), style(64, 32, 4, 2.6), style(64, 32, 1, 1e9)};
  using Known = std::map<std::pair<int, int>, std::optional<std::pair<double, Style>>>;
  return [&lowered, machine, styles, known = std::make_shared<Known>()](int first, int last) {
    const auto [place, is_new] = known->try_emplace({first, last});
    const auto ranked =
        is_new ? rank(lowered, machine, first, last, styles) : std::vector<std::pair<double, Style>>{};
    if (!ranked.empty()) place->second = ranked.front();
    return place->second;
  };
}

std::vector<KernelChoice> cheapest_cuts(const Lowered& lowered, const SegmentCost& cost) {
  const std::vector<int>& funcs = lowered.generated;
  std::vector<double> best(funcs.size() + 1, HUGE_VAL);
  std::vector<std::pair<size_t, Style>> ways(funcs.size() + 1);
  best[0] = 0;
  for (size_t end = 1; end <= funcs.size(); ++end) {
    for (size_t start = end; start-- > 0 && end - start <= kMostFuncsInKernel;) {
      const auto own = std::isfinite(best[start]) ? cost(funcs[start], funcs[end - 1]) : std::nullopt;
      if (own && best[start] + own->first < best[end]) {
        best[end] = best[start] + own->first;
        ways[end] = {start, own->second};
      }
      if (lowered.facts[funcs[start]].starts_kernel) break;
    }
  }
  std::vector<KernelChoice> kernels;
  for (size_t end = std::isfinite(best.back()) ? funcs.size() : 0; end > 0; end = ways[end].first)
    kernels.insert(kernels.begin(), {funcs[ways[end].first], funcs[end - 1], ways[end].second});
  return kernels;
}

Schedule Compiler::default_schedule(const Machine& machine, int most_pixels) const {
  Schedule schedule{"safe", cheapest_cuts(*lowered_, modelled_cost(*lowered_, machine, most_pixels)),
                    lowered_->calls};
  for (KernelChoice& kernel : schedule.kernels) {
    const auto ranked = rank_styles(*lowered_, machine, kernel.first, kernel.last, most_pixels);
    if (!ranked.empty()) kernel.style = ranked.front().second;
  }
  return schedule;
}

bool Compiler::accepts(const Schedule& schedule, const Machine& machine) const {
  const std::vector<Style> styles = all_styles(Machine{1, 256}, kLargestBlock);
  const std::vector<KernelChoice> fitting =
      cheapest_cuts(*lowered_, [&](int first, int last) -> std::optional<std::pair<double, Style>> {
        for (const KernelChoice& kernel : schedule.kernels) {
          KernelPlan plan;
          if (kernel.first == first && kernel.last == last &&
              std::count(styles.begin(), styles.end(), kernel.style) > 0 &&
              lowered_->plan(kernel, machine.local_bytes, plan) == Obstacle::kNone)
            return std::pair(1.0, kernel.style);
        }
        return std::nullopt;
      });
  const auto same = [](const KernelChoice& a, const KernelChoice& b) {
    return a.first == b.first && a.last == b.last;
  };
  return schedule.calls == lowered_->calls && !fitting.empty() &&
         std::equal(fitting.begin(), fitting.end(), schedule.kernels.begin(), schedule.kernels.end(), same);
}

Schedule Compiler::random_schedule(const Machine& machine, unsigned seed) const {
  constexpr int kTries = 6;
  std::mt19937 random(seed);
  Machine roomy = machine;
  roomy.is_cpu = false;
  const std::vector<Style> styles = all_styles(roomy, kLargestBlock);
  const auto any_style = [&](int first, int last) -> std::optional<std::pair<double, Style>> {
    KernelPlan plan;
    for (int i = 0; i <= kTries; ++i) {
      const Style& style = i < kTries ? styles[random() % styles.size()] : styles[2];
      if (lowered_->plan({first, last, style}, machine.local_bytes, plan) == Obstacle::kNone)
        return std::pair(std::pow(1 + random() % 16, 1.5) + (last - first), style);
    }
    return std::nullopt;
  };
  return {"random", cheapest_cuts(*lowered_, any_style), lowered_->calls};
}

}  // namespace tapibench::compiler
