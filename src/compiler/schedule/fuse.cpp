#include "compiler/schedule/fuse.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace tapibench::compiler {

// Decides, from a kernel's results back to its inputs, which funcs are computed where they are read, and
// which once for the work-group, in local memory.

namespace {

/// The pixels of a func that one block needs. Along each axis they are `copies` runs from `low` to `high`.
struct Demand {
  std::array<int, 2> low{};
  std::array<int, 2> high{};
  std::array<double, 2> copies{1, 1};
  double count = 0;        ///< At most the product of those.
  int path = 0;            ///< Demands share pixels only if they came the same way. 0 is by shifts alone.
  bool scattered = false;  ///< Its columns are computed one by one, so that no wide load serves them.

  double run(int axis) const { return high[axis] - low[axis] + 1.0; }
  double area() const { return run(kX) * copies[kX] * run(kY) * copies[kY]; }
};
using Demands = std::vector<Demand>;

double total(const Demands& demands) {
  return std::accumulate(demands.begin(), demands.end(), 0.0,
                         [](double sum, const Demand& one) { return sum + one.count; });
}

void add_demand(Demands& demands, const Demand& more) {
  const auto same =
      std::find_if(demands.begin(), demands.end(), [&](const Demand& one) { return one.path == more.path; });
  if (same == demands.end()) return demands.push_back(more);
  for (const int axis : {kX, kY}) {
    same->low[axis] = std::min(same->low[axis], more.low[axis]);
    same->high[axis] = std::max(same->high[axis], more.high[axis]);
  }
  same->count = std::min(same->area(), same->count + more.count);
}

Demand through(Demand demand, const Use& use, int reader, cv::Size block) {
  const auto branch = [&](int step) {
    demand.path = static_cast<int>((demand.path * 8191U + static_cast<unsigned>(step)) | 1U << 30);
  };
  bool taps_counted = false;
  for (const int axis : {kX, kY}) {
    const AxisUse& along = use.axes[axis];
    if (along.form == AxisUse::Form::kLinear &&
        along.folds_in_registers(axis == kX ? block.width : block.height)) {
      const int ends[] = {demand.low[axis] * along.scale, demand.high[axis] * along.scale};
      demand.low[axis] = std::min(ends[0], ends[1]) + along.low;
      demand.high[axis] = std::max(ends[0], ends[1]) + along.high;
      if (along.scale != 1) branch(along.scale * 2 + axis);
      continue;
    }
    const bool spreads = along.form == AxisUse::Form::kOther && !std::exchange(taps_counted, true);
    const bool fixed =
        along.form == AxisUse::Form::kConstant && use.axes[1 - axis].form != AxisUse::Form::kOther;
    demand.copies[axis] =
        fixed ? use.taps : demand.copies[axis] * demand.run(axis) * (spreads ? use.taps : 1);
    demand.low[axis] = demand.high[axis] = 0;
    demand.scattered = demand.scattered || (axis == kX && !fixed);
    branch(reader * 2 + axis);
  }
  demand.count = std::min(demand.area(), demand.count * use.taps);
  return demand;
}

int round_up(int value, int step) { return (value + step - 1) / step * step; }
int power_of_two_from(int value) {
  int power = 1;
  while (power < value) power *= 2;
  return power;
}

/// How far beyond a tile a func is needed: from `before` past its first pixel to `after` past its last.
struct Reach {
  bool needed = false;
  bool known = true;  ///< It is read by shifts alone.
  std::array<int, 2> before{};
  std::array<int, 2> after{};
};

class Planner {
 public:
  Planner(const Ir& ir, const std::vector<FuncFacts>& facts, const std::vector<runtime::Layout>& layouts,
          KernelPlan& plan)
      : ir_(ir),
        facts_(facts),
        layouts_(layouts),
        plan_(plan),
        first_(plan.choice.first),
        last_(plan.choice.last),
        style_(plan.choice.style) {}

  Obstacle run(int local_bytes) {
    constexpr size_t kMostImages = 16;
    constexpr size_t kMostPhases = 8;
    constexpr double kMostOperations = 9000;
    if (!find_results()) return Obstacle::kSizes;
    if (plan_.results.size() + inputs_.size() > kMostImages && first_ != last_) return Obstacle::kArguments;
    shape_tile();
    find_reaches();
    open_phase(-1);
    for (int func = last_; func >= first_; --func) {
      if (is_ours(func)) place(func);
      if (loops_.size() > kMostPhases) return Obstacle::kLength;
    }
    double operations = 0;
    for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
      for (const auto& [input, demands] : loop->demands)
        loop->phase.operations += load_cost(input, demands, loop->phase.block, !is_ours(input));
      plan_.phases.push_back(loop->phase);
      operations += loop->phase.operations;
    }
    count_memory();
    if (plan_.local_bytes > local_bytes) return Obstacle::kLocalMemory;
    const bool smallest = first_ == last_ && style_.block_pixels == 1;
    return operations > kMostOperations && !smallest ? Obstacle::kLength : Obstacle::kNone;
  }

 private:
  struct Loop {
    Phase phase;
    std::map<int, Demands> demands;  ///< Of the funcs that it has yet to compute, or that it loads.
  };

  bool is_ours(int func) const { return func >= first_ && facts_[func].live && ir_[func].is_generated(); }

  bool find_results() {
    for (int func = first_; func <= last_; ++func) {
      if (!is_ours(func)) continue;
      if (facts_[func].kept || facts_[func].last_reader > last_) plan_.results.push_back(func);
      double& below = below_[func] =
          facts_[func].operations +
          3.0 * static_cast<double>(facts_[func].windows[kX].size() + facts_[func].windows[kY].size());
      for (const int input : ir_[func].inputs)
        is_ours(input) ? void(below += below_[input]) : void(inputs_.insert(input));
    }
    plan_.size = ir_[last_].size;
    return std::all_of(plan_.results.begin(), plan_.results.end(),
                       [&](int func) { return ir_[func].size == plan_.size; });
  }

  void shape_tile() {
    const int area = style_.group_size * style_.block_pixels;
    plan_.tile.width = std::min({style_.tile_width, area, std::max(16, power_of_two_from(plan_.size.width))});
    plan_.tile.height = std::min(area / plan_.tile.width, power_of_two_from(plan_.size.height));
    plan_.tiles = {round_up(plan_.size.width, plan_.tile.width) / plan_.tile.width,
                   round_up(plan_.size.height, plan_.tile.height) / plan_.tile.height};
  }

  void extend(Reach& reach, const Reach& reader, const Use& use) const {
    reach.known = reach.known && reader.known;
    for (const int axis : {kX, kY}) {
      const AxisUse& along = use.axes[axis];
      reach.known = reach.known && along.form == AxisUse::Form::kLinear && along.scale == 1 &&
                    along.border != cv::BORDER_WRAP;
      int before = reader.before[axis] + along.low;
      int after = reader.after[axis] + along.high;
      // The first and the last tile must also hold the pixels that the border mirrors.
      const int mirrors = along.border == cv::BORDER_REPLICATE ? 0 : 1;
      const int tile = axis == kX ? plan_.tile.width : plan_.tile.height;
      const int last_tile = ((axis == kX ? plan_.tiles.width : plan_.tiles.height) - 1) * tile;
      const int end = along.origin + along.size - 1;
      if (along.after > 0)
        before = std::min(before, std::max(along.origin, end - mirrors * along.after) - last_tile);
      if (along.before > 0)
        after = std::max(after, std::min(end, along.origin + mirrors * along.before) - (tile - 1));
      reach.before[axis] = reach.needed ? std::min(reach.before[axis], before) : before;
      reach.after[axis] = reach.needed ? std::max(reach.after[axis], after) : after;
    }
    reach.needed = true;
  }

  void find_reaches() {
    for (const int result : plan_.results) reaches_[result].needed = true;
    for (int func = last_; func >= first_; --func) {
      if (!is_ours(func)) continue;
      for (const Use& use : facts_[func].uses) {
        if (!is_ours(use.func)) continue;
        extend(reaches_[use.func], reaches_[func], use);
        if (use.axes[kX].folds()) folds_[use.func].push_back(use.axes[kX]);
      }
    }
  }

  /// A wide block spreads a warp's accesses over more lines of the cache.
  double access_cost(int func, cv::Size block) const {
    const int stride = block.width * ir_[func].pixel_bytes();
    const int chunk =
        std::max<int>(std::gcd(stride, layouts_[func].alignment()), CV_ELEM_SIZE1(ir_[func].type));
    return ir_[func].pixel_bytes() * (1 + stride / 4.0) / chunk;
  }

  double load_cost(int func, const Demands& demands, cv::Size block, bool is_global) const {
    constexpr double kScatteredLoad = 4;
    const bool filled = !is_global && filling(func);
    double cost = 0;
    for (const Demand& demand : demands) {
      const double unpacking = ir_[func].channels() * (CV_ELEM_SIZE1(ir_[func].type) < 4 ? 1 : 0);
      const double wide = is_global ? access_cost(func, block) / 2 : ir_[func].pixel_bytes() / 4.0;
      cost += demand.count *
              (demand.scattered && !filled ? kScatteredLoad + ir_[func].channels() : unpacking + wide);
    }
    return cost;
  }

  /// Filling a tile's margin pays where the border is too deep to mirror cheaply in registers.
  std::optional<AxisUse> filling(int func) const {
    constexpr int kDeepestInRegisters = 4;
    const auto found = folds_.find(func);
    if (found == folds_.end()) return std::nullopt;
    AxisUse all = found->second.front();
    for (const AxisUse& one : found->second) {
      if (one.border != all.border || one.origin != 0 || one.size != ir_[func].size.width)
        return std::nullopt;
      all.before = std::max(all.before, one.before);
      all.after = std::max(all.after, one.after);
    }
    return all.overshoot() > kDeepestInRegisters ? std::optional(all) : std::nullopt;
  }

  /// Computes `func` within a loop, which then needs what it reads.
  void inline_into(Loop& loop, int func) const {
    const Demands demands = std::move(loop.demands.at(func));
    loop.demands.erase(func);
    for (const Demand& demand : demands) {
      double each = facts_[func].operations;
      for (const int axis : {kX, kY}) {
        for (const int length : facts_[func].windows[axis])
          each += std::min(length - 1.0, 2 + (length - 1) / demand.run(axis));
      }
      // Of a constant border, only the select is for each pixel.
      if (ir_[func].is_border) each = each > 0 ? ir_[func].channels() : 0;
      loop.phase.operations += each * demand.count;
      for (const Use& use : facts_[func].uses)
        add_demand(loop.demands[use.func], through(demand, use, func, loop.phase.block));
    }
  }

  bool wants_tile(int func, const Demands& demands, cv::Size block) const {
    if (!reaches_.at(func).known || ir_[func].is_reduction()) return false;
    const bool repeats = total(demands) > style_.most_recompute * block.area();
    if (!ir_[func].is_border)
      return repeats ||
             std::any_of(demands.begin(), demands.end(), [](const Demand& one) { return one.scattered; });
    // A border is better made from a tile of what it extends, if this kernel computes that.
    const std::vector<Use>& uses = facts_[func].uses;
    return repeats && !uses.empty() && !is_ours(uses[0].func) &&
           !uses[0].axes[kX].folds_in_registers(block.width);
  }

  Loop start_loop(int func, cv::Size block) const {
    constexpr double kOverhead = 24;
    Loop loop{{func, block}};
    loop.phase.blocks = {plan_.tile.width / block.width, plan_.tile.height / block.height};
    loop.phase.operations = kOverhead + 2 * block.height;
    const Demand whole{{0, 0}, {block.width - 1, block.height - 1}, {1, 1}, 1.0 * block.area()};
    for (const int result : func < 0 ? plan_.results : std::vector<int>{func}) {
      loop.demands[result] = {whole};
      const double store = func >= 0 || ir_[result].is_reduction() ? ir_[result].pixel_bytes() / 4.0
                                                                   : 2 * access_cost(result, block);
      loop.phase.operations += block.area() * (static_cast<double>(ir_[result].pixel.size()) + store);
    }
    if (func < 0) return loop;
    const Reach& reach = reaches_.at(func);
    loop.phase.origin = {reach.before[kX] & ~3, reach.before[kY]};
    const cv::Size needed =
        plan_.tile + cv::Size(reach.after[kX], reach.after[kY]) - cv::Size(loop.phase.origin);
    loop.phase.blocks = {round_up(needed.width, block.width) / block.width,
                         round_up(needed.height, block.height) / block.height};
    loop.phase.filled = filling(func);
    inline_into(loop, func);
    return loop;
  }

  /// What a tile would cost with this shape of block, if no other loop shared its work.
  double try_block(int func, cv::Size block) const {
    constexpr double kMargins = 1.3;
    constexpr double kThroughLocalMemory = 4;
    constexpr int kWarp = 32;
    Loop loop = start_loop(func, block);
    double others = 0;
    while (!loop.demands.empty()) {
      const auto& [next, demands] = *loop.demands.rbegin();
      if (is_ours(next) && !wants_tile(next, demands, block)) {
        inline_into(loop, next);
        continue;
      }
      loop.phase.operations += load_cost(next, demands, block, !is_ours(next));
      if (is_ours(next)) others += (below_.at(next) + kThroughLocalMemory) * kMargins * plan_.tile.area();
      loop.demands.erase(std::prev(loop.demands.end()));
    }
    // Work-items that have no block leave the device less to hide its latencies behind.
    const int busy = round_up(loop.phase.blocks.area(), kWarp);
    return loop.phase.operations * (3.0 * busy + round_up(busy, style_.group_size)) / 4 + others;
  }

  /// Rows that start at any byte are stored element by element, and neighbouring work-items must then store
  /// neighbouring elements. So such a result is computed into a tile, and copied out of it one pixel wide.
  bool is_copied_out(int func) const {
    return style_.block_width > 1 && !ir_[func].is_reduction() && layouts_[func].alignment() < 4 &&
           std::count(plan_.results.begin(), plan_.results.end(), func) > 0 && reaches_.at(func).known;
  }

  void open_phase(int func) {
    constexpr int kTallestCopy = 16;
    if (func < 0 && std::any_of(plan_.results.begin(), plan_.results.end(),
                                [&](int result) { return is_copied_out(result); }))
      return loops_.push_back(
          start_loop(func, {1, std::min({kTallestCopy, style_.block_pixels, plan_.tile.height})}));
    cv::Size best(1, 1);
    double least = HUGE_VAL;
    const int widest = std::min(style_.block_width, plan_.tile.width);
    for (int width = widest; width >= std::min(widest, 4); width /= 2) {
      const int tallest = std::clamp(style_.block_pixels / width, 1, plan_.tile.height);
      for (int height = std::max(1, tallest / 4); height <= tallest; height *= 2) {
        const double cost = try_block(func, {width, height});
        if (cost < least) best = {width, height};
        least = std::min(least, cost);
      }
    }
    loops_.push_back(start_loop(func, best));
  }

  void place(int func) {
    constexpr double kWorthSharing = 8;
    int readers = 0;
    bool tiled = is_copied_out(func);
    for (const Loop& loop : loops_) {
      if (loop.demands.count(func) == 0) continue;
      ++readers;
      tiled = tiled || wants_tile(func, loop.demands.at(func), loop.phase.block);
    }
    if (tiled ||
        (readers > 1 && reaches_[func].known && !ir_[func].is_border && below_[func] >= kWorthSharing))
      return open_phase(func);
    for (Loop& loop : loops_) {
      if (loop.demands.count(func) != 0) inline_into(loop, func);
    }
  }

  void count_memory() {
    constexpr int kSectorBytes = 32;
    for (const Phase& phase : plan_.phases) {
      if (phase.func >= 0)
        plan_.local_bytes +=
            static_cast<int>(std::min(1e8, 1.0 * phase.pitch(ir_[phase.func]) * phase.rows()));
    }
    const auto bytes = [&](int func) { return 1.0 * ir_[func].size.area() * ir_[func].pixel_bytes(); };
    for (const int input : inputs_) plan_.memory_bytes += bytes(input);
    for (const int result : plan_.results) {
      const Func& func = ir_[result];
      // Where neighbouring blocks lie further apart than a sector of the cache, each store fills half of one.
      const bool halves = plan_.phases.back().block.width * func.pixel_bytes() > kSectorBytes;
      if (!func.is_reduction()) plan_.memory_bytes += bytes(result) * (halves ? 2 : 1);
      const int words = func.kind == Func::Kind::kHistogram ? (func.bins <= kMostLocalBins ? func.bins : 0)
                        : func.depth() == CV_32F            ? style_.group_size
                                                            : static_cast<int>(func.pixel.size());
      if (func.is_reduction())
        plan_.partial_results += static_cast<int>(
            std::min(1e8, 1.0 * plan_.tiles.area() * static_cast<double>(func.pixel.size())));
      if (func.is_reduction()) plan_.local_bytes += round_up(4 * words, 16);
    }
  }

  const Ir& ir_;
  const std::vector<FuncFacts>& facts_;
  const std::vector<runtime::Layout>& layouts_;
  KernelPlan& plan_;
  int first_;
  int last_;
  Style style_;
  std::set<int> inputs_;
  std::map<int, double> below_;  ///< A func's operations, with those of all that it reads in this kernel.
  std::map<int, Reach> reaches_;
  std::map<int, std::vector<AxisUse>> folds_;  ///< The borders that are put beside a func.
  std::vector<Loop> loops_;                    ///< The last phase first.
};

}  // namespace

const Phase* KernelPlan::phase_of(int func) const {
  const auto found =
      std::find_if(phases.begin(), phases.end(), [&](const Phase& phase) { return phase.func == func; });
  return found == phases.end() ? nullptr : &*found;
}

Obstacle Fuser::plan(const KernelChoice& choice, int local_bytes, KernelPlan& into) const {
  into = {choice};
  return Planner(ir_, facts_, layouts_, into).run(local_bytes);
}

}  // namespace tapibench::compiler
