// Decides, from a kernel's results back to its inputs, which funcs are computed where they are read, and
// which once for the work-group, in local memory.
#include "compiler/schedule/cost_model.hpp"
#include "compiler/schedule/legality.hpp"

namespace tapibench::compiler {

namespace {

int power_of_two_from(double value) {
  int power = 1;
  while (power < value && power < runtime::kLargestSide) power *= 2;
  return power;
}

/// A tile is no larger than the image needs.
void shape_tile(KernelPlan& plan) {
  const TileConfig& config = plan.choice.config;
  const int area = config.group_size * config.block_pixels;
  const int widest = std::max(runtime::kWidestBlock, power_of_two_from(plan.size.width.range().high));
  plan.tile.width = std::min({config.tile_width, area, widest});
  plan.tile.height = std::min(area / plan.tile.width, power_of_two_from(plan.size.height.range().high));
}

/// The most pixels that one work-group may add up.
double largest_area(const Lowered& lowered, const KernelPlan& plan) {
  // The largest tile of unrolled blocks. The rules in lower/reductions.cpp keep its sums within 32 bits.
  constexpr double kAreaThatRulesAllowFor = 1 << 15;
  constexpr double kMostFloatsInOneSum = 256;
  const TileConfig& config = plan.choice.config;
  double area = INT_MAX;
  for (const int result : plan.scope.results) {
    if (lowered.ir[result].kind != Func::Kind::kSums) continue;
    for (const Expr& term : lowered.ir[result].pixel) {
      const double largest = std::max({term.range().high, -term.range().low, 1.0});
      area = std::min(area, term.is_float() ? kMostFloatsInOneSum * config.lanes * config.group_size
                                            : std::max(kAreaThatRulesAllowFor, INT_MAX / largest));
    }
  }
  return area;
}

/// The image is cut into tiles of about one size.
void shape_tile_of_strips(const Lowered& lowered, KernelPlan& plan) {
  const TileConfig& config = plan.choice.config;
  const auto evenly = [](const Expr& side, int most, int step) {
    if (!side.is_constant()) return most;
    const auto length = static_cast<int>(side.constant());
    const int count = round_up(length, most) / most;
    return round_up(round_up(length, count) / count, step);
  };
  const int narrowest = config.block_width * config.group_size;
  cv::Size tile(config.tile_width, config.rows);
  const double most_pixels = largest_area(lowered, plan);
  while (tile.area() > most_pixels) {
    const bool narrows = tile.width > narrowest && (config.slides || tile.height == 1);
    (narrows ? tile.width : tile.height) /= 2;
  }
  plan.tile = {evenly(plan.size.width, tile.width, narrowest), evenly(plan.size.height, tile.height, 1)};
}

class Planner {
 public:
  Planner(const Lowered& lowered, KernelPlan& plan)
      : lowered_(lowered),
        ir_(lowered.ir),
        plan_(plan),
        scope_(plan.scope),
        config_(plan.choice.config),
        halos_(find_halos(lowered, plan)) {
    for (const int func : scope_.funcs) {
      double operations = cost::of_pixel(lowered, func);
      for (const int input : ir_[func].inputs)
        operations += scope_.computes(input) ? with_inputs_.at(input) : 0;
      with_inputs_[func] = operations;
    }
  }

  /// Gives the plan its phases. Returns false if they would be too many.
  bool run() {
    open_phase(Phase::kResults);
    for (auto func = scope_.funcs.rbegin(); func != scope_.funcs.rend(); ++func) {
      place(*func);
      if (open_.size() > kMostPhases) return false;
    }
    for (auto open = open_.rbegin(); open != open_.rend(); ++open) {
      for (const auto& [input, demands] : open->demands)
        open->phase.operations += load_cost(input, demands, open->phase.block);
      plan_.phases.push_back(open->phase);
    }
    return true;
  }

 private:
  struct OpenPhase {
    Phase phase;
    std::map<int, Demands> demands;  ///< Of the funcs that it has yet to compute, or that it loads.
  };

  /// The border that a func's tile would hold.
  std::optional<AxisUse> filling(int func) const {
    const std::optional<AxisUse> border = halos_.at(func).common_border(ir_[func]);
    return border && cost::pays_to_fill(*border) ? border : std::nullopt;
  }

  double load_cost(int func, const Demands& demands, cv::Size block) const {
    cost::Source source = cost::Source::kImage;
    if (scope_.computes(func)) source = filling(func) ? cost::Source::kTileWithBorder : cost::Source::kTile;
    return cost::of_loads(lowered_, func, demands, block, source);
  }

  /// Computes `func` within a phase, which then needs what it reads.
  void inline_into(OpenPhase& open, int func) const {
    const Demands demands = std::move(open.demands.at(func));
    open.demands.erase(func);
    for (const Demand& demand : demands) {
      open.phase.operations += cost::of_pixel(lowered_, func, demand) * demand.count;
      for (const Use& use : lowered_.facts[func].uses)
        open.demands[use.func].add(demand.through(use, func, open.phase.block));
    }
  }

  bool wants_tile(int func, const Demands& demands, cv::Size block) const {
    if (!halos_.at(func).is_bounded || ir_[func].is_reduction() || ir_[func].planes > 1) return false;
    const bool repeats = demands.count() > config_.most_recompute * block.area();
    if (!ir_[func].is_border) return repeats || demands.is_scattered();
    // A border is better made from a tile of what it extends, if this kernel computes that.
    const std::vector<Use>& uses = lowered_.facts[func].uses;
    if (!repeats || uses.empty()) return false;
    const AxisUse& across = uses[0].axes[kX];
    return across.form == AxisUse::Form::kOther ||
           (!scope_.computes(uses[0].func) && !across.folds_in_registers(block.width));
  }

  OpenPhase start_phase(int func, cv::Size block) const {
    constexpr int kPixelsInWord = 4;
    const bool is_tile = func != Phase::kResults;
    const std::vector<int> stored = is_tile ? std::vector<int>{func} : scope_.results;
    OpenPhase open{{func, block}};
    open.phase.blocks = {plan_.tile.width / block.width, plan_.tile.height / block.height};
    open.phase.operations = cost::of_block(lowered_, stored, block, is_tile);
    for (const int one : stored) open.demands[one].add(Demand::of_block(block));
    if (!is_tile) return open;
    const Halo& halo = halos_.at(func);
    open.phase.origin = {halo.before[kX] & -kPixelsInWord,
                         halo.before[kY]};  // Rounded down, so loads stay aligned.
    const cv::Size needed =
        plan_.tile + cv::Size(halo.after[kX], halo.after[kY]) - cv::Size(open.phase.origin);
    open.phase.blocks = {round_up(needed.width, block.width) / block.width,
                         round_up(needed.height, block.height) / block.height};
    open.phase.filled = filling(func);
    inline_into(open, func);
    return open;
  }

  /// What a phase would cost with this shape of block, if no other shared its work.
  double try_block(int func, cv::Size block) const {
    OpenPhase open = start_phase(func, block);
    double other_tiles = 0;
    while (!open.demands.empty()) {
      const auto& [next, demands] = *open.demands.rbegin();
      if (scope_.computes(next) && !wants_tile(next, demands, block)) {
        inline_into(open, next);
        continue;
      }
      open.phase.operations += load_cost(next, demands, block);
      if (scope_.computes(next)) other_tiles += cost::of_unplanned_tile(with_inputs_.at(next), plan_.tile);
      open.demands.erase(std::prev(open.demands.end()));
    }
    return cost::of_phase(open.phase, config_.group_size) + other_tiles;
  }

  /// Rows that start at any byte are stored element by element, and neighbouring work-items must then store
  /// neighbouring elements. So such a result is computed into a tile, and copied out of it one pixel wide.
  bool is_copied_out(int func) const {
    const bool is_unaligned = lowered_.layouts[func].alignment < static_cast<int>(sizeof(int32_t));
    return config_.block_width > 1 && is_unaligned && scope_.gives(func) && halos_.at(func).is_bounded &&
           ir_[func].planes == 1;
  }

  cv::Size best_block(int func) const {
    constexpr int kTallestCopy = 16;
    constexpr int kNarrowestTried = 4;
    constexpr int kTallestOverLowestTried = 4;
    const auto copies_out = [&](int result) { return is_copied_out(result); };
    if (func == Phase::kResults && std::any_of(scope_.results.begin(), scope_.results.end(), copies_out))
      return {1, std::min({kTallestCopy, config_.block_pixels, plan_.tile.height})};
    cv::Size best(1, 1);
    double least = HUGE_VAL;
    const int widest = std::min(config_.block_width, plan_.tile.width);
    for (int width = widest; width >= std::min(widest, kNarrowestTried); width /= 2) {
      const int tallest = std::clamp(config_.block_pixels / width, 1, plan_.tile.height);
      for (int height = std::max(1, tallest / kTallestOverLowestTried); height <= tallest; height *= 2) {
        const double cost = try_block(func, {width, height});
        if (cost < least) best = {width, height};
        least = std::min(least, cost);
      }
    }
    return best;
  }

  void open_phase(int func) { open_.push_back(start_phase(func, best_block(func))); }

  void place(int func) {
    int readers = 0;
    bool is_tiled = is_copied_out(func);
    for (const OpenPhase& open : open_) {
      if (open.demands.count(func) == 0) continue;
      ++readers;
      is_tiled = is_tiled || wants_tile(func, open.demands.at(func), open.phase.block);
    }
    const bool is_shared = readers > 1 && halos_.at(func).is_bounded && !ir_[func].is_border &&
                           cost::pays_to_share(with_inputs_.at(func));
    if (is_tiled || is_shared) return open_phase(func);
    for (OpenPhase& open : open_) {
      if (open.demands.count(func) != 0) inline_into(open, func);
    }
  }

  const Lowered& lowered_;
  const Ir& ir_;
  KernelPlan& plan_;
  const KernelScope& scope_;
  const TileConfig config_;
  const std::map<int, Halo> halos_;
  std::map<int, double>
      with_inputs_;              ///< A func's operations, with those of all that it reads in this kernel.
  std::vector<OpenPhase> open_;  ///< The last phase first.
};

}  // namespace

const Phase* KernelPlan::phase_of(int func) const {
  const auto found =
      std::find_if(phases.begin(), phases.end(), [&](const Phase& phase) { return phase.func == func; });
  return found == phases.end() ? nullptr : &*found;
}

Obstacle plan_kernel(const Lowered& lowered, const KernelChoice& choice, int local_bytes, KernelPlan& plan) {
  plan = {choice, KernelScope(lowered, choice.first, choice.last), lowered.ir[choice.last].domain()};
  if (const Obstacle obstacle = obstacle_to_merging(lowered, plan.scope); obstacle != Obstacle::kNone)
    return obstacle;
  if (choice.config.has_strips()) {
    shape_tile_of_strips(lowered, plan);
  } else {
    shape_tile(plan);
  }
  const cv::Size size = plan.size.typical();
  plan.typical_tiles = {round_up(size.width, plan.tile.width) / plan.tile.width,
                        round_up(size.height, plan.tile.height) / plan.tile.height};
  if (!choice.config.has_strips() && !Planner(lowered, plan).run()) return Obstacle::kLength;
  plan.local_bytes = local_bytes_of(lowered, plan);
  return obstacle_to_running(plan, local_bytes);
}

}  // namespace tapibench::compiler
