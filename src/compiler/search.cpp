#include <algorithm>
#include <cmath>

#include "lowered.hpp"

namespace tapibench::compiler {

// Kernels are timed one by one, so a schedule that is tried holds a candidate for each of its kernels at
// once, and the best of all that were seen can be put together.

namespace {

using Span = std::pair<int, int>;

/// In how many of its choices one style differs from another, and by how much.
double distance(const Style& a, const Style& b) {
  const auto steps = [](double x, double y) { return std::min(std::abs(std::log2(x / y)), 2.0); };
  return steps(a.group_size, b.group_size) + steps(a.tile_width, b.tile_width) +
         steps(a.block_pixels, b.block_pixels) + steps(a.block_width, b.block_width) / 2 +
         (a.most_recompute != b.most_recompute ? 1 : 0);
}

class Search {
 public:
  Search(const Lowered& lowered, const Machine& machine, const Compiler::Bench& bench)
      : lowered_(lowered), machine_(machine), bench_(bench) {}

  std::vector<KernelChoice> run(const std::vector<KernelChoice>& start) {
    constexpr int kMostTries = 24;
    std::vector<std::vector<KernelChoice>> queue = other_cuts(start);
    queue.insert(queue.begin(), start);
    for (size_t i = 0; i < queue.size() && (i == 0 || bench_.has_time()); i += bench_.batch)
      time({queue.begin() + i, queue.begin() + std::min(queue.size(), i + bench_.batch)});
    for (size_t tries = 0; tries < kMostTries && !best().empty() && bench_.has_time();
         tries += queue.size()) {
      queue.clear();
      while (queue.size() < bench_.batch) {
        std::vector<KernelChoice> next = best();
        if (std::count_if(next.begin(), next.end(), [&](KernelChoice& kernel) { return vary(kernel); }) == 0)
          break;
        queue.push_back(next);
      }
      if (queue.empty()) break;
      time(queue);
    }
    return best().empty() ? start : best();
  }

 private:
  struct Candidates {
    std::vector<std::pair<double, Style>> untried;  ///< With the model's cost.
    std::optional<std::pair<double, Style>> fastest;
  };

  Candidates& candidates(Span span) {
    const auto [place, is_new] = spans_.try_emplace(span);
    if (is_new)
      place->second.untried = rank_styles(lowered_, machine_, span.first, span.second, kLargestBlock);
    return place->second;
  }

  /// What the model picks if launches cost more or less than it thinks, and each stage on its own.
  std::vector<std::vector<KernelChoice>> other_cuts(const std::vector<KernelChoice>& start) {
    const SegmentCost model = modelled_cost(lowered_, machine_, kLargestBlock);
    const auto spans_of = [](const std::vector<KernelChoice>& kernels) {
      std::vector<Span> spans;
      for (const KernelChoice& kernel : kernels) spans.emplace_back(kernel.first, kernel.last);
      return spans;
    };
    std::vector<std::vector<Span>> seen = {spans_of(start)};
    std::vector<std::vector<KernelChoice>> found;
    const auto add = [&](const SegmentCost& cost) {
      std::vector<KernelChoice> kernels = cheapest_cuts(lowered_, cost);
      if (kernels.empty() || std::count(seen.begin(), seen.end(), spans_of(kernels)) > 0) return;
      seen.push_back(spans_of(kernels));
      for (KernelChoice& kernel : kernels) {
        const auto& ranked = candidates({kernel.first, kernel.last}).untried;
        if (!ranked.empty()) kernel.style = ranked.front().second;
      }
      found.push_back(kernels);
    };
    add([&](int first, int last) {
      return lowered_.ir[first].stage == lowered_.ir[last].stage ? model(first, last) : std::nullopt;
    });
    for (const double power : {0.8, 1.2, 0.5, 1.5, 0.1}) {
      add([&](int first, int last) {
        auto cost = model(first, last);
        if (cost) cost->first = std::pow(cost->first, power);
        return cost;
      });
    }
    return found;
  }

  /// Moves to the untried style that is most promising by the model, and nearest to the fastest so far.
  bool vary(KernelChoice& kernel) {
    constexpr double kCostOfStep = 0.06;
    Candidates& own = candidates({kernel.first, kernel.last});
    const auto score = [&](const std::pair<double, Style>& one) {
      return std::log(one.first) + kCostOfStep * distance(one.second, kernel.style);
    };
    const auto next = std::min_element(own.untried.begin(), own.untried.end(),
                                       [&](const auto& a, const auto& b) { return score(a) < score(b); });
    if (next == own.untried.end()) return false;
    kernel.style = next->second;
    own.untried.erase(next);
    return true;
  }

  void time(const std::vector<std::vector<KernelChoice>>& tries) {
    std::vector<Schedule> schedules;
    for (const auto& kernels : tries) schedules.push_back({"searched", kernels, lowered_.calls});
    const Compiler::Timings timings = bench_.time(schedules);
    for (size_t i = 0; i < tries.size(); ++i) {
      for (size_t k = 0; k < tries[i].size(); ++k) {
        const KernelChoice& kernel = tries[i][k];
        Candidates& own = candidates({kernel.first, kernel.last});
        const auto is_it = [&](const auto& one) { return one.second == kernel.style; };
        own.untried.erase(std::remove_if(own.untried.begin(), own.untried.end(), is_it), own.untried.end());
        if (timings[i] && (!own.fastest || (*timings[i])[k] < own.fastest->first))
          own.fastest = {(*timings[i])[k], kernel.style};
      }
    }
  }

  std::vector<KernelChoice> best() const {
    return cheapest_cuts(lowered_, [&](int first, int last) {
      const auto found = spans_.find({first, last});
      return found == spans_.end() ? std::nullopt : found->second.fastest;
    });
  }

  const Lowered& lowered_;
  const Machine& machine_;
  const Compiler::Bench& bench_;
  std::map<Span, Candidates> spans_;
};

}  // namespace

Schedule Compiler::search(const Machine& machine, const Bench& bench) const {
  return {"searched", Search(*lowered_, machine, bench).run(default_schedule(machine).kernels),
          lowered_->calls};
}

}  // namespace tapibench::compiler
