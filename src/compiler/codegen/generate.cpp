// A plan's phases as statements.
#include <fmt/format.h>

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/reduction.hpp"
#include "compiler/codegen/render.hpp"
#include "compiler/codegen/unroll.hpp"
#include "compiler/strips/strip_kernel.hpp"

namespace tapibench::compiler {

namespace {

/// From the ops' names, which are ours. The prefix keeps it apart from OpenCL's own functions.
std::string kernel_name(const Ir& ir, const KernelChoice& choice) {
  constexpr size_t kMostOps = 3;
  Names ops = {"tb"};
  for (int place = ir[choice.first].call; place <= ir[choice.last].call; ++place) {
    if (ops.size() > kMostOps) ops.pop_back();
    ops.push_back(ir.call_at(place).op->name);
  }
  return join(ops, "_");
}

/// No more work-items than have blocks, down to one warp.
int group_size_of(const KernelPlan& plan) {
  constexpr int kFewestItems = 32;
  if (plan.choice.config.has_strips()) return plan.choice.config.group_size;
  int most_blocks = 1;
  for (const Phase& phase : plan.phases) most_blocks = std::max(most_blocks, phase.blocks.area());
  int size = plan.choice.config.group_size;
  while (size > kFewestItems && size / 2 >= most_blocks) size /= 2;
  return size;
}

std::string summary_of(const KernelPlan& plan) {
  Names blocks;
  for (const Phase& phase : plan.phases)
    blocks.push_back(fmt::format("{}x{}", phase.block.width, phase.block.height));
  return fmt::format(
      "tiles of {}x{} for {} work-items, in blocks of {}{}", plan.tile.width, plan.tile.height,
      group_size_of(plan), join(blocks, " then "),
      plan.local_bytes > 0 ? fmt::format(", with {} bytes of local memory", plan.local_bytes) : "");
}

std::string summary_of_strips(const KernelPlan& plan, const strips::TurnCode& turn) {
  const TileConfig& config = plan.choice.config;
  const int64_t blocks = (plan.size.typical().width + config.block_width - 1) / config.block_width;
  const int64_t rows = plan.size.typical().height + int64_t{turn.warm_up_turns} * plan.typical_tiles.height;
  return fmt::format("strips of {}x{} for {}, {} in {} turns of {} pixels, as vectors of {}", plan.tile.width,
                     plan.tile.height, counted(config.group_size, "work-item"),
                     config.slides ? "sliding down" : "along the rows", blocks * rows, config.block_width,
                     config.lanes);
}

class KernelWriter {
 public:
  explicit KernelWriter(KernelContext& kernel) : kernel_(kernel), plan_(kernel.plan), code_(kernel.code) {}

  void write() {
    bool must_wait = false;
    for (const int result : plan_.scope.results) {
      if (!kernel_.ir[result].is_reduction()) continue;
      const Reduction& added =
          reductions_.try_emplace(result, kernel_, result, group_size_of(plan_)).first->second;
      must_wait = must_wait || added.needs_barrier();
    }
    if (must_wait) code_.body.emplace_back(Barrier{});
    for (const Phase& phase : plan_.phases) {
      add_blocks(phase);
      if (phase.func != Phase::kResults) code_.body.emplace_back(Barrier{});
      if (phase.filled) fill_border(phase);
    }
    for (auto& entry : reductions_) entry.second.finish();
  }

 private:
  /// Declares where a block lies along one axis, given which of the phase's it is. `touches_image` gains the
  /// test of whether it has any of the func's pixels. The variable `in_image` is for use only where that
  /// holds.
  BlockAxis place_block(const Phase& phase, int axis, const Expr& index, Statements& outer, Statements& inner,
                        Expr& touches_image) {
    const auto along = [&](cv::Size size) { return axis == kX ? size.width : size.height; };
    const Expr size =
        kernel_.domain_of(phase.func == Phase::kResults ? plan_.choice.last : phase.func).along(axis);
    BlockAxis block;
    block.side = along(phase.block);
    block.origin = along(phase.origin);
    block.in_tile = code_.add_variable(axis == kX ? "column" : "row", {0, along(phase.blocks) - 1.0});
    add_let(outer, block.in_tile, index);
    const Expr position = kernel_.tile_index[axis] * (kernel_.tile_side(axis) / block.side) + block.in_tile;
    const int first = std::max(0, floor_divide(-block.origin, block.side));
    const Expr last = (size - 1 - block.origin) >> std::ilogb(block.side);
    touches_image = touches_image & (position >= first) & (position <= last);
    const double highest = std::min(last.range().high, position.range().high);
    block.in_image = code_.add_variable(axis == kX ? "block_x" : "block_y",
                                        {1.0 * first, std::max<double>(first, highest)});
    add_let(inner, block.in_image, position);
    block.corner = block.in_image * block.side + block.origin;
    return block;
  }

  void add_blocks(const Phase& phase) {
    const bool is_tile = phase.func != Phase::kResults;
    Loop loop{code_.add_variable("block", {0, 1.0 * phase.blocks.area()}), phase.blocks.area()};
    loop.comment =
        fmt::format("Blocks of {}x{}, to {}.", phase.block.width, phase.block.height,
                    is_tile ? code_.memories[kernel_.tile_memory(phase.func)].name : "the results");
    If inside{truth(true)};
    const BlockAxes axes = {
        place_block(phase, kX, loop.variable % phase.blocks.width, loop.body, inside.body, inside.condition),
        place_block(phase, kY, loop.variable / phase.blocks.width, loop.body, inside.body, inside.condition)};
    const auto is_in_results = [&](int pixel) {
      const Extent size = kernel_.domain_of(plan_.choice.last);
      return (axes[kX].corner + pixel % phase.block.width < size.width) &
             (axes[kY].corner + pixel / phase.block.width < size.height);
    };
    Straight straight;
    for (const auto& [func, block] :
         unroll(kernel_, phase, axes, is_tile ? std::vector{phase.func} : plan_.scope.results)) {
      if (reductions_.count(func) != 0) {
        reductions_.at(func).gather(block, is_in_results, straight.effects);
      } else {
        BlockMemory(kernel_, phase, axes).store(func, block, straight.effects);
      }
    }
    inside.body.emplace_back(std::move(straight));
    if (inside.condition.is(1)) {
      loop.body.insert(loop.body.end(), inside.body.begin(), inside.body.end());
    } else {
      loop.body.emplace_back(std::move(inside));
    }
    code_.body.emplace_back(std::move(loop));
  }

  /// Copies the pixels that a border mirrors to the tile's columns outside the image. A work-item takes one
  /// of those in one row.
  void fill_border(const Phase& phase) {
    const AxisUse& border = *phase.filled;
    const Func& func = kernel_.ir[phase.func];
    const Expr size = kernel_.imported(border.size);
    const int margin = border.before + border.after;
    const Expr left = kernel_.tile_index[kX] * plan_.tile.width + phase.origin.x;
    const Expr is_at_side = (left < 0) | (left + phase.columns() > size);
    Loop loop{code_.add_variable("cell", {0, 1.0 * margin * phase.rows()}),
              select(is_at_side, margin * phase.rows(), 0)};
    const Expr step = loop.variable % margin - border.before;
    const Expr column =
        code_.add_variable("outside", {-1.0 * border.before, size.range().high + border.after});
    const Expr to = code_.add_variable("to", Range::all(Type::kInt));
    const Expr from = code_.add_variable("from", Range::all(Type::kInt));
    add_let(loop.body, column, select(step < 0, step, size + step));
    add_let(loop.body, to, column - left);
    add_let(loop.body, from, fold(column, size, border.border, border.overshoot()) - left);

    const int memory = kernel_.tile_memory(phase.func);
    const Element element = element_of_type(func.type);
    const Expr row_start = loop.variable / margin * phase.pitch(func);
    Straight copy;
    for (int c = 0; c < func.channels(); ++c) {
      const auto address = [&](const Expr& x) {
        return row_start + x * func.pixel_bytes() + c * bytes_of(element);
      };
      copy.effects.emplace_back(
          Store{memory, address(to), element, {code_.load(memory, address(from), element)}});
    }
    loop.body.emplace_back(If{inside(to, phase.columns()) & inside(from, phase.columns()), {copy}});
    code_.body.insert(code_.body.end(), {loop, Barrier{}});
  }

  KernelContext& kernel_;
  const KernelPlan& plan_;
  KernelCode& code_;
  std::map<int, Reduction> reductions_;  ///< By func.
};

}  // namespace

Kernel generate_kernel(const Lowered& lowered, const KernelPlan& plan) {
  KernelContext context(lowered, plan);
  std::optional<strips::TurnCode> turn;
  if (plan.choice.config.has_strips()) {
    turn = strips::write_strips(context);
  } else {
    KernelWriter(context).write();
  }
  KernelCode code = context.code;
  code.name = kernel_name(lowered.ir, plan.choice);
  if (!turn) narrow_loads(code);
  code.has_fma = lowered.options.traits.has_fma;
  code.is_for_one_item = group_size_of(plan) == 1;
  if (code.is_for_one_item) remove_synchronisation(code);
  hoist_uniform_values(code);
  name_values(code);
  verify(code);

  Kernel kernel{code.name, render(code, lowered.options.traits.is_cuda ? cuda_dialect() : opencl_dialect())};
  for (const Memory& memory : code.memories) {
    if (memory.space == Memory::Space::kGlobal)
      kernel.images.push_back({memory.func, memory.is_written, !memory.place.empty()});
  }
  kernel.numbers = code.parameters;
  kernel.groups = Copier(*code.pool)(context.tiles.area());
  kernel.group_size = group_size_of(plan);
  const std::vector<Expr> nodes =
      nodes_under(expressions_of(code.body), [](const Expr& one) { return one.is_uniform(); });
  kernel.needs_doubles =
      std::any_of(nodes.begin(), nodes.end(), [](const Expr& one) { return one.type() == Type::kDouble; });
  kernel.summary = turn ? summary_of_strips(plan, *turn) : summary_of(plan);
  kernel.code = std::move(code);
  return kernel;
}

}  // namespace tapibench::compiler
