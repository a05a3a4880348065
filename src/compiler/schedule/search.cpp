#include <algorithm>
#include <cmath>

#include "compiler/compiler.hpp"
#include "compiler/schedule/cuts.hpp"
#include "core/stats/stats.hpp"

namespace tapibench::compiler {

// Kernels are timed one by one, so a schedule that is tried holds a candidate for each of its kernels at
// once, and the best of all that were seen can be put together.

namespace {

using Span = std::pair<int, int>;
using Kernels = std::vector<KernelChoice>;

std::vector<Span> spans_of(const Kernels& kernels) {
  std::vector<Span> spans;
  for (const KernelChoice& kernel : kernels) spans.emplace_back(kernel.first, kernel.last);
  return spans;
}

/// In how many of its choices one shape differs from another, and by how much.
double distance(const TileConfig& a, const TileConfig& b) {
  constexpr double kToOtherFamily = 4;
  const auto steps = [](double x, double y) { return std::min(std::abs(std::log2(x / y)), 2.0); };
  if (a.has_strips() != b.has_strips()) return kToOtherFamily;
  if (a.has_strips())
    return steps(a.tile_width, b.tile_width) + steps(a.block_width, b.block_width) + steps(a.rows, b.rows) +
           (a.slides != b.slides ? 1 : 0);
  return steps(a.group_size, b.group_size) + steps(a.tile_width, b.tile_width) +
         steps(a.block_pixels, b.block_pixels) + steps(a.block_width, b.block_width) / 2 +
         (a.most_recompute != b.most_recompute ? 1 : 0);
}

class Search {
 public:
  Search(const Lowered& lowered, const Machine& machine, const Compiler::Bench& bench)
      : lowered_(lowered), machine_(machine), bench_(bench) {}

  Kernels run(const Kernels& start) {
    constexpr int kMostTries = 48;
    std::vector<Kernels> cuts = other_cuts(start);
    cuts.insert(cuts.begin(), start);
    for (size_t i = 0; i < cuts.size() && (i == 0 || bench_.has_time()); i += bench_.batch)
      time({cuts.begin() + i, cuts.begin() + std::min(cuts.size(), i + bench_.batch)});
    for (size_t tries = 0; tries < kMostTries && !best().empty() && bench_.has_time();) {
      const std::vector<Kernels> leaders = contenders(cuts);
      std::vector<Kernels> queue;
      for (const size_t end = tries + bench_.batch; tries < end; ++tries) {
        Kernels next = leaders[tries % leaders.size()];
        if (std::count_if(next.begin(), next.end(), [&](KernelChoice& kernel) { return vary(kernel); }) > 0)
          queue.push_back(next);
      }
      if (!queue.empty()) time(queue);
    }
    return best().empty() ? start : play_off(finalists(cuts));
  }

 private:
  struct Timed {
    TileConfig config;
    std::vector<double> times;
  };
  struct Candidates {
    /// For each family that has been tried for these funcs, with the model's cost. One family's costs say
    /// nothing of the other's.
    std::map<Family, std::vector<PricedConfig>> untried;
    std::vector<Timed> timed;

    /// The fastest first.
    std::vector<PricedConfig> ranking() const {
      std::vector<PricedConfig> ranked;
      for (const Timed& one : timed) ranked.push_back({stats::median(one.times), one.config});
      std::stable_sort(ranked.begin(), ranked.end(),
                       [](const auto& a, const auto& b) { return a.cost < b.cost; });
      return ranked;
    }
    std::optional<PricedConfig> fastest() const {
      return timed.empty() ? std::nullopt : std::optional(ranking().front());
    }
    void add_time(const TileConfig& config, double time) {
      const auto found =
          std::find_if(timed.begin(), timed.end(), [&](const Timed& one) { return one.config == config; });
      Timed& own = found == timed.end() ? timed.emplace_back(Timed{config, {}}) : *found;
      own.times.push_back(time);
    }
  };

  static Family family_of(const TileConfig& config) {
    return config.has_strips() ? Family::kStrips : Family::kTiles;
  }

  std::vector<PricedConfig>& untried(const KernelChoice& kernel) {
    const Family family = family_of(kernel.config);
    const auto [place, is_new] = spans_[{kernel.first, kernel.last}].untried.try_emplace(family);
    if (is_new)
      place->second = rank(lowered_, machine_, kernel.first, kernel.last,
                           sensible_configs(machine_, family, kLargestBlock))
                          .configs;
    return place->second;
  }

  /// Each call on its own, the other family's kernels, and what the model picks if launches cost more or less
  /// than it thinks.
  std::vector<Kernels> other_cuts(const Kernels& start) {
    const Family own = family_for(machine_);
    const SegmentCost model = modelled_cost(lowered_, machine_, own, kLargestBlock);
    std::vector<std::vector<Span>> seen = {spans_of(start)};
    std::vector<Kernels> found;
    const auto with_best_shapes = [&](Kernels kernels) {
      for (KernelChoice& kernel : kernels) {
        if (!untried(kernel).empty()) kernel.config = untried(kernel).front().config;
      }
      return kernels;
    };
    const auto add = [&](const SegmentCost& cost) {
      const Kernels kernels = cheapest_cuts(lowered_, cost);
      if (kernels.empty() || std::count(seen.begin(), seen.end(), spans_of(kernels)) > 0) return;
      seen.push_back(spans_of(kernels));
      found.push_back(with_best_shapes(kernels));
    };
    add([&](int first, int last) {
      return lowered_.ir[first].call == lowered_.ir[last].call ? model(first, last) : std::nullopt;
    });
    // On a CPU, tiles are slower by far, and take long to build.
    if (!machine_.is_cpu && !machine_.is_cuda) {
      const Family other = own == Family::kTiles ? Family::kStrips : Family::kTiles;
      found.push_back(
          with_best_shapes(cheapest_cuts(lowered_, modelled_cost(lowered_, machine_, other, kLargestBlock))));
    }
    for (const double power : {0.8, 1.2, 0.5, 1.5, 0.1}) {
      add([&](int first, int last) {
        auto cost = model(first, last);
        if (cost) cost->cost = std::pow(cost->cost, power);
        return cost;
      });
    }
    return found;
  }

  /// Gives each kernel its fastest shape so far, and returns their time. It is infinite if one has never run.
  double take_fastest(Kernels& kernels) {
    double total = 0;
    for (KernelChoice& kernel : kernels) {
      const auto fastest = spans_[{kernel.first, kernel.last}].fastest();
      if (!fastest) return HUGE_VAL;
      total += fastest->cost;
      kernel.config = fastest->config;
    }
    return total;
  }

  /// The best schedule, and the next of `cuts` if better shapes could still put that ahead.
  std::vector<Kernels> contenders(std::vector<Kernels> cuts) {
    constexpr double kGainOfShapes = 1.15;
    std::vector<Kernels> leaders = {best()};
    double limit = kGainOfShapes * take_fastest(leaders[0]);
    for (Kernels& kernels : cuts) {
      const double total = take_fastest(kernels);
      if (total >= limit || spans_of(kernels) == spans_of(leaders[0])) continue;
      limit = total;
      leaders = {leaders[0], kernels};
    }
    return leaders;
  }

  /// Three kinds of schedule: the contenders; the best one with each kernel's second or third fastest shape;
  /// and the model's own choice, which is the first of `cuts`.
  std::vector<Kernels> finalists(const std::vector<Kernels>& cuts) {
    constexpr size_t kShapesOfKernel = 3;
    std::vector<Kernels> found = contenders(cuts);
    const auto add = [&](const Kernels& kernels) {
      const auto is_same = [&](const Kernels& other) {
        return spans_of(other) == spans_of(kernels) &&
               std::equal(other.begin(), other.end(), kernels.begin(),
                          [](const auto& a, const auto& b) { return a.config == b.config; });
      };
      if (std::none_of(found.begin(), found.end(), is_same)) found.push_back(kernels);
    };
    for (size_t place = 1; place < kShapesOfKernel; ++place) {
      Kernels kernels = found.front();
      for (KernelChoice& kernel : kernels) {
        const std::vector<PricedConfig> ranked = spans_[{kernel.first, kernel.last}].ranking();
        kernel.config = ranked[std::min(place, ranked.size() - 1)].config;
      }
      add(kernels);
    }
    add(cuts.front());
    return found;
  }

  /// The fastest of many single timings is often just the luckiest. So the finalists are timed anew, by
  /// turns, and only those times count. The result may have kernels of several finalists.
  Kernels play_off(const std::vector<Kernels>& finalists) {
    constexpr int kTurns = 3;
    if (finalists.size() == 1) return finalists.front();
    for (auto& [span, candidates] : spans_) candidates.timed.clear();
    for (int turn = 0; turn < kTurns; ++turn) time(finalists);
    return best().empty() ? finalists.front() : best();
  }

  /// Moves to the untried shape that is most promising by the model, and nearest to the fastest so far.
  bool vary(KernelChoice& kernel) {
    constexpr double kCostOfStep = 0.06;
    std::vector<PricedConfig>& left = untried(kernel);
    const auto score = [&](const PricedConfig& one) {
      return std::log(one.cost) + kCostOfStep * distance(one.config, kernel.config);
    };
    const auto next = std::min_element(left.begin(), left.end(),
                                       [&](const auto& a, const auto& b) { return score(a) < score(b); });
    if (next == left.end()) return false;
    kernel.config = next->config;
    left.erase(next);
    return true;
  }

  void time(const std::vector<Kernels>& tries) {
    std::vector<Schedule> schedules;
    for (const auto& kernels : tries)
      schedules.push_back({"searched", kernels, lowered_.options.calls, lowered_.options.has_doubles,
                           lowered_.options.traits});
    const Compiler::Timings timings = bench_.time(schedules);
    for (size_t i = 0; i < tries.size(); ++i) {
      for (size_t k = 0; k < tries[i].size(); ++k) {
        const KernelChoice& kernel = tries[i][k];
        Candidates& own = spans_[{kernel.first, kernel.last}];
        std::vector<PricedConfig>& left = untried(kernel);
        const auto is_it = [&](const auto& one) { return one.config == kernel.config; };
        left.erase(std::remove_if(left.begin(), left.end(), is_it), left.end());
        if (timings[i]) own.add_time(kernel.config, (*timings[i])[k]);
      }
    }
  }

  Kernels best() const {
    return cheapest_cuts(lowered_, [&](int first, int last) {
      const auto found = spans_.find({first, last});
      return found == spans_.end() ? std::nullopt : found->second.fastest();
    });
  }

  const Lowered& lowered_;
  const Machine& machine_;
  const Compiler::Bench& bench_;
  std::map<Span, Candidates> spans_;
};

}  // namespace

Schedule Compiler::search(const Machine& machine, const Bench& bench) const {
  return schedule_of("searched", Search(*lowered_, machine, bench).run(default_schedule(machine).kernels));
}

}  // namespace tapibench::compiler
