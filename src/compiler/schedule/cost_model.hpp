#pragma once

// What a kernel is expected to cost. This only ranks candidates, and is never reported. But for
// `microseconds`, costs count simple instructions of one work-item.

#include "compiler/schedule/demand.hpp"
#include "compiler/schedule/plan.hpp"

namespace tapibench::compiler::cost {

/// One node of a func, apart from its operands.
double of_operation(const Expr& value);
/// One pixel of a func as a block computes it, apart from what it reads. Without a demand, in a large block.
double of_pixel(const Lowered& lowered, int func, const Demand& demand);
double of_pixel(const Lowered& lowered, int func);

/// Where a block finds a func that it does not compute.
enum class Source { kImage, kTile, kTileWithBorder };
double of_loads(const Lowered& lowered, int func, const Demands& demands, cv::Size block, Source source);
/// Finding a block's place, and storing these funcs' pixels.
double of_block(const Lowered& lowered, const std::vector<int>& stored, cv::Size block, bool to_tile);
/// A work-group's loop over a phase's blocks.
double of_phase(const Phase& phase, int group_size);
/// A tile of a func whose pixel takes so many operations, before its own phase is shaped.
double of_unplanned_tile(double operations, cv::Size tile);

/// Whether a func that several phases read had better be computed once, into a tile.
bool pays_to_share(double operations);
/// Whether a tile had better hold a border than leave each block to mirror it.
bool pays_to_fill(const AxisUse& border);

/// The whole launch.
double microseconds(const Lowered& lowered, const KernelPlan& plan, const Machine& machine);
/// The most pixels that are worth a try in one block.
int largest_block(const Machine& machine);

}  // namespace tapibench::compiler::cost
