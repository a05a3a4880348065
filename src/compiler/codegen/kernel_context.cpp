#include "compiler/codegen/kernel_context.hpp"

#include <fmt/format.h>

namespace tapibench::compiler {

KernelContext::KernelContext(const Lowered& its_lowered, const KernelPlan& its_plan)
    : lowered(its_lowered), ir(its_lowered.ir), plan(its_plan), import_(*code.pool, {}, true) {
  constexpr double kLargestGroup = 1024;
  const Extent size = domain_of(plan.choice.last);
  tiles = {pieces(size.width, plan.tile.width), pieces(size.height, plan.tile.height)};
  code.group = code.add_variable("group", {0, INT_MAX});
  code.item = code.add_variable("item", {0, kLargestGroup - 1});
  code.items = code.add_variable("items", {1, kLargestGroup});
  for (const int axis : {kX, kY})
    tile_index[axis] =
        code.add_variable(axis == kX ? "tile_x" : "tile_y", {0, tiles.along(axis).range().high - 1});
  add_let(code.body, tile_index[kX], code.group % tiles.width);
  add_let(code.body, tile_index[kY], code.group / tiles.width);
  for (const Phase& phase : plan.phases) {
    if (phase.func == Phase::kResults) continue;
    const std::string name = fmt::format("tile{}", tiles_.size());
    tiles_[phase.func] =
        code.add_memory({name, Memory::Space::kLocal, true, phase.pitch(ir[phase.func]) * phase.rows()});
  }
}

int KernelContext::image_memory(int func) {
  if (const auto known = images_.find(func); known != images_.end()) return known->second;
  const bool is_result = plan.scope.gives(func);
  const auto is_alike = [&](const auto& entry) { return plan.scope.gives(entry.first) == is_result; };
  Memory memory{
      fmt::format("{}{}", is_result ? "out" : "in", std::count_if(images_.begin(), images_.end(), is_alike)),
      Memory::Space::kGlobal, is_result};
  memory.func = func;
  if (!lowered.layouts[func].is_private() && !ir[func].is_reduction()) {
    // The runtime takes no image of 2 GB or more. Ranges well within that let the addresses' sums be signed.
    const double most_bytes = INT_MAX / 2.0;
    const double most_step = most_bytes / ir[func].size.height.range().low;
    memory.place = {code.add_variable(memory.name + "_step", {0, std::floor(most_step)}),
                    code.add_variable(memory.name + "_offset", {0, std::floor(most_bytes / 2)})};
  }
  return images_[func] = code.add_memory(std::move(memory));
}

}  // namespace tapibench::compiler
