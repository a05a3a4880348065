#include "compiler/strips/strip_kernel.hpp"

#include "compiler/codegen/lane_types.hpp"
#include "compiler/strips/lane_reduction.hpp"
#include "compiler/strips/strip_values.hpp"

namespace tapibench::compiler::strips {

namespace {

/// How far above the image the range of `y` must reach. A warm-up that turns out longer is given up.
int most_warm_up_turns(const KernelContext& kernel) {
  int turns = 0;
  for (const int func : kernel.plan.scope.funcs) {
    int reach = 0;
    for (const Expr& value : kernel.lowered.facts[func].reads) {
      const Read& read = value.node().as<Read>();
      const std::optional<Linear> row = linear_form(value.operand(kY));
      const int window = read.axis == kY ? read.count * read.stride : 0;
      // A func's taps may lie on both sides of its row. One that scales its rows has a few taps.
      constexpr int kTapsOfScaledRows = 3;
      reach = std::max(reach, (row ? 2 * std::abs(row->offset) : kTapsOfScaledRows) + window);
    }
    turns += reach;
  }
  return kernel.plan.choice.config.slides ? turns : 0;
}

class StripWriter {
 public:
  StripWriter(KernelContext& kernel, int most_nodes)
      : kernel_(kernel),
        code_(kernel.code),
        config_(kernel.plan.choice.config),
        size_(kernel.domain_of(kernel.plan.choice.last)),
        vectors_(code_, config_.lanes),
        turn_(declare_turn()),
        values_(kernel, vectors_, turn_, most_nodes) {}

  TurnCode write() {
    bool must_wait = false;
    for (const int result : kernel_.plan.scope.results) {
      if (kernel_.ir[result].is_reduction())
        must_wait =
            reductions_.try_emplace(result, kernel_, vectors_, result).first->second.needs_barrier() ||
            must_wait;
    }
    if (must_wait) code_.body.emplace_back(Barrier{});

    const std::map<int, std::vector<Pixel>> blocks = compute_blocks();
    TurnCode turn{{}, config_.slides ? turn_.row : turn_.block, count_warm_up_turns(blocks)};
    const Expr is_warm = turn_.number >= turn.warm_up_turns;
    for (const auto& [func, block] : blocks) deliver(func, block, is_warm, turn.effects);
    const std::vector<Carried>& carried = values_.carried();
    for (auto one = carried.rbegin(); one != carried.rend(); ++one)
      turn.effects.emplace_back(Assign{one->variable, one->next});
    add_loops(turn);
    for (auto& entry : reductions_) entry.second.finish(code_.body);
    return turn;
  }

 private:
  Turn declare_turn() {
    // Each stays a variable even where it has one value, so that coordinates keep their form.
    const auto variable = [&](const char* name, double low, double high) {
      return code_.add_variable(name, {low, std::max(high, 1.0)});
    };
    const int above = most_warm_up_turns(kernel_);
    return {variable("block", 0, pieces(size_.width, config_.block_width).range().high - 1),
            variable("y", -above, size_.height.range().high - 1),
            variable("turn", 0, kernel_.plan.tile.height + above)};
  }

  /// By result: for each vector of the block, its channels.
  std::map<int, std::vector<Pixel>> compute_blocks() {
    std::map<int, std::vector<Pixel>> blocks;
    for (int start = 0; start < config_.block_width; start += config_.lanes) {
      const Place place = {VectorValue::run(turn_.block * config_.block_width + start, config_.lanes),
                           turn_.row};
      for (const int func : kernel_.plan.scope.results) {
        Pixel& pixel = blocks[func].emplace_back();
        for (size_t c = 0; c < kernel_.ir[func].pixel.size(); ++c)
          pixel.push_back(values_.at(func, static_cast<int>(c), place));
      }
    }
    return blocks;
  }

  /// How many turns pass before all that the results are made of has been carried to them.
  int count_warm_up_turns(const std::map<int, std::vector<Pixel>>& blocks) const {
    std::vector<Expr> roots;
    std::map<int, const Carried*> by_variable;
    for (const Carried& carried : values_.carried()) {
      roots.push_back(carried.next);
      by_variable[carried.variable.id()] = &carried;
    }
    if (roots.empty()) return 0;
    for (const auto& entry : blocks) {
      for (const Pixel& pixel : entry.second) roots.insert(roots.end(), pixel.begin(), pixel.end());
    }
    std::unordered_map<int, int> turns;  // By node.
    int most = 0;
    for (const Expr& value : nodes_under(roots)) {
      int own = 0;
      for (const int operand : value.node().in) own = std::max(own, turns[operand]);
      if (const auto found = by_variable.find(value.id()); found != by_variable.end()) {
        const Carried& carried = *found->second;
        own = carried.turns_to_fill > 0 ? carried.turns_to_fill : turns[carried.next.id()] + 1;
      }
      turns[value.id()] = own;
      most = std::max(most, own);
    }
    if (most > -turn_.row.range().low) throw TooLong{};
    return most;
  }

  void deliver(int id, const std::vector<Pixel>& block, const Expr& is_warm, std::vector<Effect>& effects) {
    const Func& func = kernel_.ir[id];
    const Expr x = turn_.block * config_.block_width;
    if (func.is_reduction()) return reductions_.at(id).gather(block, x, size_.width, is_warm, effects);
    for (int plane = 0; plane < func.planes; ++plane) {
      std::vector<Pixel> of_plane;
      for (const Pixel& pixel : block)
        of_plane.emplace_back(&pixel[plane * func.channels()],
                              &pixel[plane * func.channels()] + func.channels());
      ImageAccess(kernel_, vectors_)
          .store(id, x, turn_.row + size_.height * plane, of_plane, is_warm, effects);
    }
  }

  int packed_words_of(const Expr& variable) const {
    constexpr int kWordBytes = 4;
    const int lane_bytes = variable.lanes() > 1 ? bytes_of(type_of_lanes(variable)) : kWordBytes;
    return config_.has_one_item() || lane_bytes > 1 ? 0 : variable.lanes() / kWordBytes;
  }

  /// A sliding strip goes down one block's column at a time. Any other goes along the rows, as memory does.
  void add_loops(const TurnCode& turn) {
    const cv::Size tile = kernel_.plan.tile;
    const int tile_blocks = tile.width / config_.block_width;
    const Expr first_block = kernel_.tile_index[kX] * tile_blocks;
    const Expr top = kernel_.tile_index[kY] * tile.height;
    const Expr column = code_.add_variable("column", {0, 1.0 * tile_blocks});
    Loop across{column, min(pieces(size_.width, config_.block_width) - first_block, tile_blocks)};
    Loop down{turn_.number, min(size_.height - top, tile.height) + turn.warm_up_turns, false};
    add_let(across.body, turn_.block, first_block + column);
    add_let(down.body, turn_.row, top + turn_.number - turn.warm_up_turns);
    for (const Carried& carried : values_.carried())
      across.body.emplace_back(
          Let{carried.variable, constant_like(carried.variable, 0), true, packed_words_of(carried.variable)});
    Loop& outer = config_.slides ? across : down;
    Loop& inner = config_.slides ? down : across;
    inner.body.emplace_back(Straight{turn.effects});
    outer.body.emplace_back(std::move(inner));
    code_.body.emplace_back(std::move(outer));
  }

  KernelContext& kernel_;
  KernelCode& code_;
  const TileConfig config_;
  const Extent size_;
  Vectors vectors_;
  const Turn turn_;
  StripValues values_;
  std::map<int, LaneReduction> reductions_;  ///< By func.
};

}  // namespace

std::optional<TurnCode> write_strips(KernelContext& kernel, int most_nodes) {
  try {
    return StripWriter(kernel, most_nodes).write();
  } catch (const TooLong&) {
    return std::nullopt;
  }
}

}  // namespace tapibench::compiler::strips
