#include "compiler/schedule/legality.hpp"

#include <opencv2/core.hpp>

namespace tapibench::compiler {

namespace {

/// How far before a tile lie the pixels that a border mirrors beyond the image's end. `own` is how far the
/// tile reads without them.
int start_of_mirrored(const KernelPlan& plan, int axis, const AxisUse& use, int own) {
  const int depth = use.border == cv::BORDER_REPLICATE ? 0 : use.after;
  const Expr& size = plan.size.along(axis);
  if (use.size.is_constant() && size.is_constant()) {
    const int tile = axis == kX ? plan.tile.width : plan.tile.height;
    const int last_tile = (static_cast<int>(size.constant()) - 1) / tile * tile;
    const int end = use.origin + static_cast<int>(use.size.constant()) - 1;
    return std::max(use.origin, end - depth) - last_tile;
  }
  // At any size, a tile may start on the image's last pixel; or, if the image is another, anywhere in its
  // border.
  return use.origin == 0 && is_same(use.size, size) ? -depth : own - use.after - depth;
}

/// The same past the first tile, for the border before the image's start.
int end_of_mirrored(const KernelPlan& plan, int axis, const AxisUse& use) {
  const int depth = use.border == cv::BORDER_REPLICATE ? 0 : use.before;
  const int tile = axis == kX ? plan.tile.width : plan.tile.height;
  return use.origin + std::min(depth, static_cast<int>(use.size.range().high) - 1) - (tile - 1);
}

void extend_halo(Halo& halo, const KernelPlan& plan, const Halo& reader, const Use& use) {
  halo.is_bounded = halo.is_bounded && reader.is_bounded;
  for (const int axis : {kX, kY}) {
    const AxisUse& along = use.axes[axis];
    halo.is_bounded = halo.is_bounded && along.form == AxisUse::Form::kLinear && along.scale == 1 &&
                      along.border != cv::BORDER_WRAP;
    int before = reader.before[axis] + along.low;
    int after = reader.after[axis] + along.high;
    if (along.after > 0) before = std::min(before, start_of_mirrored(plan, axis, along, before));
    if (along.before > 0) after = std::max(after, end_of_mirrored(plan, axis, along));
    halo.before[axis] = halo.is_needed ? std::min(halo.before[axis], before) : before;
    halo.after[axis] = halo.is_needed ? std::max(halo.after[axis], after) : after;
  }
  halo.is_needed = true;
  if (use.axes[kX].folds()) halo.borders.push_back(use.axes[kX]);
}

}  // namespace

KernelScope::KernelScope(const Lowered& lowered, int first, int last) {
  for (int func = first; func <= last; ++func) {
    const FuncFacts& facts = lowered.facts[func];
    if (!facts.live || !lowered.ir[func].is_generated()) continue;
    funcs.push_back(func);
    if (facts.kept || facts.last_reader > last) results.push_back(func);
    for (const int input : lowered.ir[func].inputs) {
      if (!computes(input)) inputs.insert(input);
    }
  }
}

Obstacle obstacle_to_merging(const Lowered& lowered, const KernelScope& scope) {
  constexpr size_t kMostImages = 16;
  const auto has_size_of_last = [&](int func) {
    return is_same(lowered.ir[func].domain(), lowered.ir[scope.funcs.back()].domain());
  };
  if (scope.results.empty() || !std::all_of(scope.results.begin(), scope.results.end(), has_size_of_last))
    return Obstacle::kSizes;
  const bool has_too_many = scope.results.size() + scope.inputs.size() > kMostImages;
  return has_too_many && scope.funcs.size() > 1 ? Obstacle::kArguments : Obstacle::kNone;
}

int local_bytes_of(const Lowered& lowered, const KernelPlan& plan) {
  constexpr double kFarTooMany = 1e8;  // Keeps the sum within an int.
  int bytes = 0;
  for (const Phase& phase : plan.phases) {
    if (phase.func != Phase::kResults)
      bytes +=
          static_cast<int>(std::min(kFarTooMany, 1.0 * phase.pitch(lowered.ir[phase.func]) * phase.rows()));
  }
  for (const int result : plan.scope.results) {
    const Func& func = lowered.ir[result];
    if (!func.is_reduction() || func.bins > kMostLocalBins) continue;
    int words = func.bins > 0 ? func.bins : static_cast<int>(func.pixel.size());
    if (func.depth() == CV_32F) words = plan.choice.config.group_size;
    bytes += round_up(words * static_cast<int>(sizeof(int32_t)), runtime::kVectorBytes);
  }
  return bytes;
}

Obstacle obstacle_to_running(const KernelPlan& plan, int local_bytes) {
  constexpr double kMostOperations = 9000;  // Drivers take minutes to compile more.
  if (plan.local_bytes > local_bytes) return Obstacle::kLocalMemory;
  double operations = 0;
  for (const Phase& phase : plan.phases) operations += phase.operations;
  const bool is_smallest = plan.scope.funcs.size() == 1 && plan.choice.config.block_pixels == 1;
  return operations > kMostOperations && !is_smallest ? Obstacle::kLength : Obstacle::kNone;
}

std::optional<AxisUse> Halo::common_border(const Func& func) const {
  if (borders.empty()) return std::nullopt;
  AxisUse all = borders.front();
  for (const AxisUse& one : borders) {
    if (one.border != all.border || one.origin != 0 || !is_same(one.size, func.size.width))
      return std::nullopt;
    all.before = std::max(all.before, one.before);
    all.after = std::max(all.after, one.after);
  }
  return all;
}

std::map<int, Halo> find_halos(const Lowered& lowered, const KernelPlan& plan) {
  std::map<int, Halo> halos;
  for (const int result : plan.scope.results) halos[result].is_needed = true;
  for (auto func = plan.scope.funcs.rbegin(); func != plan.scope.funcs.rend(); ++func) {
    for (const Use& use : lowered.facts[*func].uses) {
      if (plan.scope.computes(use.func)) extend_halo(halos[use.func], plan, halos[*func], use);
    }
  }
  return halos;
}

}  // namespace tapibench::compiler
