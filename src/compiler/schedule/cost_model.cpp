// The numbers for a GPU were fitted to the times of the bundled pipelines' kernels on an NVIDIA H100, and
// those for a CPU on PoCL.
#include "compiler/schedule/cost_model.hpp"

#include <numeric>

namespace tapibench::compiler::cost {

namespace {

// Arithmetic, in simple instructions.
constexpr double kIntegerDivision = 2;  // By a constant, which is a product and a shift.
constexpr double kVariableDivision = 20;
constexpr double kRoundedDivisionOrRoot = 14;  // With the step that makes it the nearest float.
constexpr double kPower = 60;
constexpr double kConversion = 3;
constexpr double kDoubleOverFloat = 2;
constexpr double kSlidingWindow = 2;  // For each pixel, once its first is there.
constexpr double kWindowInLargeBlock = 3;

// Memory.
constexpr double kWordBytes = 4;
constexpr int kSectorBytes = 32;  // The least that a cache moves.
constexpr double kScatteredLoad = 4;
constexpr double kGlobalLoadOverAccess = 0.5;
constexpr double kGlobalStoreOverAccess = 2;
constexpr double kThroughLocalMemory = 4;

// Loops.
constexpr int kWarp = 32;
constexpr double kBlockOverhead = 24;
constexpr double kRowOverhead = 2;
constexpr double kTileOverItsCore = 1.3;    // What a halo usually adds.
constexpr double kShareOfIdleItems = 0.25;  // They leave the device less to hide its latencies behind.

/// What a kind of device does in a cycle, and what it waits for.
struct Rates {
  double operations_per_unit;  ///< In a cycle.
  double bytes_per_unit;       ///< In a cycle.
  bool waits_for_memory;       ///< A CPU's caches and prefetchers hide that.
  int largest_block;           ///< A CPU vectorises across work-items, and compiles long blocks slowly.
};
constexpr Rates kGpuRates{140, 20, true, kLargestBlock};
constexpr Rates kCpuRates{3, 4, false, 8};
const Rates& rates_of(const Machine& machine) { return machine.is_cpu ? kCpuRates : kGpuRates; }

constexpr double kCyclesPerMicrosecond = 1500;
constexpr double kCyclesToMemory = 700;
constexpr double kCyclesPerDependentOperation = 2.5;
constexpr double kCyclesToStartGroup = 0.75;  // One dispatcher serves all the units.
constexpr double kCyclesPerPartialResult = 2;
// A unit holds this many groups' worth of local memory, and so many work-items: fewer if a kernel is long,
// since it then takes more registers.
constexpr double kLocalMemoriesPerUnit = 4;
constexpr double kItemsPerUnit = 1536;
constexpr double kItemsOfLongKernelPerUnit = 512;
constexpr double kOperationsOfLongKernel = 1000;
// A narrow tile's rows are short, and use only parts of the lines that they touch. It is as if each were
// longer by so many pixels.
constexpr double kPixelsLostComputing = 4;
constexpr double kPixelsLostMoving = 32;

double of_arithmetic(const Expr& value) {
  switch (value.node().code) {
    case Opcode::kAsFloat:
    case Opcode::kAsInt:
      return 0;
    case Opcode::kDivide:
    case Opcode::kRemainder:
      if (value.type() != Type::kInt) return kRoundedDivisionOrRoot;
      return value.operand(1).is_constant() ? kIntegerDivision : kVariableDivision;
    case Opcode::kSqrt:
      return kRoundedDivisionOrRoot;
    case Opcode::kPow:
      return kPower;
    case Opcode::kToFloat:
    case Opcode::kToDouble:
    case Opcode::kRound:
    case Opcode::kNearest:
    case Opcode::kFloor:
      return kConversion;
    default:
      return 1;
  }
}

/// A wide block spreads a warp's accesses over more lines of the cache.
double of_access(const Lowered& lowered, int id, cv::Size block) {
  const Func& func = lowered.ir[id];
  const int stride = block.width * func.pixel_bytes();
  const int chunk = std::max<int>(std::gcd(stride, lowered.layouts[id].alignment), CV_ELEM_SIZE1(func.type));
  return func.pixel_bytes() * (1 + stride / kWordBytes) / chunk;
}

/// Of a constant border only the select is for each pixel. A mirrored one is free, unless its size varies.
double of_border_pixel(const Func& func, const FuncFacts& facts) {
  double selects = facts.operations > 0 ? 1 : 0;
  for (const Use& use : facts.uses) {
    const AxisUse& across = use.axes[kX];
    if (!across.size.is_constant() && across.folds_in_registers(runtime::kWidestBlock))
      selects += 2 * across.after;
  }
  return selects * func.channels();
}

/// Read and written, as the caches count them.
double bytes_moved(const Lowered& lowered, const KernelPlan& plan) {
  const auto bytes = [&](int id) {
    const cv::Size size = lowered.ir[id].size.typical();
    return 1.0 * size.width * size.height * lowered.ir[id].pixel_bytes();
  };
  double total = 0;
  for (const int input : plan.scope.inputs) total += bytes(input);
  for (const int result : plan.scope.results) {
    // Where neighbouring blocks lie further apart than a sector, each store fills half of one.
    const bool fills_halves =
        plan.phases.back().block.width * lowered.ir[result].pixel_bytes() > kSectorBytes;
    if (!lowered.ir[result].is_reduction()) total += bytes(result) * (fills_halves ? 2 : 1);
  }
  return total;
}

double partial_results(const Lowered& lowered, const KernelPlan& plan) {
  size_t columns = 0;
  for (const int result : plan.scope.results) {
    if (lowered.ir[result].is_reduction()) columns += lowered.ir[result].pixel.size();
  }
  return static_cast<double>(columns) * plan.typical_tiles.area();
}

}  // namespace

double of_operation(const Expr& value) {
  if (!is_arithmetic(value.node().code) || value.is_uniform() || linear_form(value)) return 0;
  return of_arithmetic(value) * (value.type() == Type::kDouble ? kDoubleOverFloat : 1);
}

double of_pixel(const Lowered& lowered, int func, const Demand& demand) {
  const FuncFacts& facts = lowered.facts[func];
  if (lowered.ir[func].is_border) return of_border_pixel(lowered.ir[func], facts);
  double operations = facts.operations;
  for (const int axis : {kX, kY}) {
    for (const int length : facts.windows[axis])
      operations += std::min(length - 1.0, kSlidingWindow + (length - 1) / demand.run(axis));
  }
  return operations;
}

double of_pixel(const Lowered& lowered, int func) {
  const FuncFacts& facts = lowered.facts[func];
  return facts.operations +
         kWindowInLargeBlock * static_cast<double>(facts.windows[kX].size() + facts.windows[kY].size());
}

double of_loads(const Lowered& lowered, int id, const Demands& demands, cv::Size block, Source source) {
  const Func& func = lowered.ir[id];
  const double unpacking = CV_ELEM_SIZE1(func.type) < kWordBytes ? func.channels() : 0;
  const double wide = source == Source::kImage ? kGlobalLoadOverAccess * of_access(lowered, id, block)
                                               : func.pixel_bytes() / kWordBytes;
  double total = 0;
  for (const Demand& demand : demands) {
    const bool one_by_one = demand.scattered && source != Source::kTileWithBorder;
    total += demand.count * (one_by_one ? kScatteredLoad + func.channels() : unpacking + wide);
  }
  return total;
}

double of_block(const Lowered& lowered, const std::vector<int>& stored, cv::Size block, bool to_tile) {
  double total = kBlockOverhead + kRowOverhead * block.height;
  for (const int id : stored) {
    const Func& func = lowered.ir[id];
    const double packing = static_cast<double>(func.pixel.size());
    const double store = to_tile || func.is_reduction()
                             ? func.pixel_bytes() / kWordBytes
                             : kGlobalStoreOverAccess * of_access(lowered, id, block);
    total += block.area() * (packing + store * func.planes);
  }
  return total;
}

double of_phase(const Phase& phase, int group_size) {
  const int busy = round_up(phase.blocks.area(), kWarp);
  return phase.operations * (busy + kShareOfIdleItems * (round_up(busy, group_size) - busy));
}

double of_unplanned_tile(double operations, cv::Size tile) {
  return (operations + kThroughLocalMemory) * kTileOverItsCore * tile.area();
}

bool pays_to_share(double operations) { return operations >= 2 * kThroughLocalMemory; }

bool pays_to_fill(const AxisUse& border) {
  constexpr int kDeepestInRegisters = 4;
  constexpr int kDeepestAtAnySize = 2;
  return border.overshoot() > (border.size.is_constant() ? kDeepestInRegisters : kDeepestAtAnySize);
}

double microseconds(const Lowered& lowered, const KernelPlan& plan, const Machine& machine) {
  const Rates& rates = rates_of(machine);
  const int group_size = plan.choice.config.group_size;
  double work = 0;    // The operations of one work-group.
  double path = 0;    // The cycles of one work-item.
  double length = 0;  // Of the code.
  for (const Phase& phase : plan.phases) {
    work += round_up(phase.blocks.area(), kWarp) * phase.operations;
    const double turns = std::ceil(1.0 * phase.blocks.area() / group_size);
    path += turns * (kCyclesPerDependentOperation * phase.operations + kCyclesToMemory);
    length += phase.operations;
  }
  // Groups take turns on a unit, as far as their local memory and their registers do not fit side by side.
  const double items = length > kOperationsOfLongKernel ? kItemsOfLongKernelPerUnit : kItemsPerUnit;
  const double side_by_side = std::clamp(
      kLocalMemoriesPerUnit * machine.local_bytes / std::max(plan.local_bytes, 1), 1.0, items / group_size);
  const double groups_on_busiest = std::ceil(1.0 * plan.typical_tiles.area() / machine.compute_units);
  const double width = std::min(plan.tile.width, plan.size.typical().width);

  const double computing =
      work * groups_on_busiest / rates.operations_per_unit * (1 + kPixelsLostComputing / width);
  const double waiting = rates.waits_for_memory ? path * std::ceil(groups_on_busiest / side_by_side) : 0;
  const double moving = bytes_moved(lowered, plan) * (1 + kPixelsLostMoving / width) /
                        (machine.compute_units * rates.bytes_per_unit);
  // Those three overlap, though not wholly.
  const double cycles = std::hypot(computing, waiting, moving) + length +
                        kCyclesToStartGroup * plan.typical_tiles.area() +
                        kCyclesPerPartialResult * partial_results(lowered, plan);
  return machine.launch_microseconds + cycles / kCyclesPerMicrosecond;
}

int largest_block(const Machine& machine) { return rates_of(machine).largest_block; }

}  // namespace tapibench::compiler::cost
