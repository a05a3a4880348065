// The numbers for a CPU were fitted to times on PoCL. Those for a GPU are the rates of a Mali's core, as its
// compiler counts them.
#include "compiler/strips/strip_cost.hpp"

#include <bitset>

#include "compiler/codegen/lane_types.hpp"
#include "compiler/strips/strip_kernel.hpp"

namespace tapibench::compiler::strips {

namespace {

using LaneSet = std::bitset<kMostLanes>;

/// Drivers take seconds to compile more.
constexpr int kMostNodes = 2500;
constexpr int kMostNodesOfOneFunc = 8000;

/// In cycles of one compute unit. An operation is on `vector_bytes`.
struct Rates {
  double cycles_per_microsecond;
  double operation;
  double product;  ///< Of integers. A shift takes as long.
  double quotient;
  double shuffle;
  double scalar;
  double access;        ///< A load or a store.
  double access_bytes;  ///< That it moves at most.
  double gathered_lane;
  double spilled_register;  ///< Stored and loaded again.
  double turn;              ///< The loop's own.
};

constexpr Rates cpu_rates() {
  Rates rates{};
  rates.cycles_per_microsecond = 3000;
  rates.operation = 0.4;
  rates.product = rates.shuffle = rates.access = 0.6;
  rates.quotient = 12;
  rates.scalar = 0.25;
  rates.access_bytes = 64;
  rates.gathered_lane = rates.spilled_register = 1.2;
  rates.turn = 1;
  return rates;
}

constexpr Rates gpu_rates() {
  Rates rates{};
  rates.cycles_per_microsecond = 800;
  rates.operation = rates.shuffle = 1.0 / 64;
  rates.product = 1.0 / 16;
  rates.quotient = 0.5;
  rates.scalar = 1.0 / 40;
  rates.access = 1;
  rates.access_bytes = 16;
  rates.gathered_lane = 1.1;
  rates.spilled_register = 20;  // Far more than it takes, since the estimate of registers is rough.
  rates.turn = 0.1;
  return rates;
}

constexpr Rates kCpuRates = cpu_rates();
constexpr Rates kGpuRates = gpu_rates();
const Rates& rates_of(const Machine& machine) { return machine.is_cpu ? kCpuRates : kGpuRates; }

constexpr double kOperationsOfRounding = 12;
constexpr double kQuotientsInPower = 10;
constexpr double kOperationsOfConstantDivisor = 5;
constexpr double kOperationsOfMixingBytes = 2.5;
constexpr double kOperationsOfBoundsTest = 4;
/// A GPU's work-item needs these for addresses and counters, and its compiler some room to order the code.
constexpr double kSpareRegisterBytes = 48;

class TurnCounter {
 public:
  TurnCounter(const KernelCode& code, const TurnCode& turn, const Machine& machine)
      : code_(code),
        turn_(turn),
        machine_(machine),
        rates_(rates_of(machine)),
        roots_(expressions_of({Straight{turn.effects}})),
        nodes_(nodes_under(roots_, is_uniform)),
        read_lanes_(code.pool->size()) {
    find_read_lanes();
  }

  TurnCost count() {
    TurnCost cost;
    cost.warm_up_turns = turn_.warm_up_turns;
    cost.length = static_cast<int>(nodes_.size());
    const std::vector<Expr> usual = usual_nodes_under(roots_, is_uniform);
    std::vector<bool> is_usual(code_.pool->size());
    for (const Expr& value : usual) is_usual[value.id()] = true;
    const std::vector<bool> changes = find_changing();
    for (const Expr& value : nodes_) {
      // Only a CPU has the registers, or the cache, to keep what does not change.
      const bool is_kept = machine_.is_cpu && !changes[value.id()];
      (!is_usual[value.id()] ? cost.edge_cycles : is_kept ? cost.cycles_once : cost.cycles) += of_node(value);
      if (value.has(Opcode::kGather)) cost.length += 2 * value.lanes();
    }
    for (const Effect& effect : turn_.effects) cost.cycles += of_effect(effect);
    cost.register_bytes = most_live_bytes(is_one_lane_at_a_time() ? nodes_ : usual);
    const double room = machine_.register_bytes - (machine_.is_cpu ? 0 : kSpareRegisterBytes);
    cost.cycles += rates_.turn + std::max(0.0, cost.register_bytes - room) / machine_.vector_bytes *
                                     rates_.spilled_register;
    return cost;
  }

 private:
  static bool is_uniform(const Expr& value) { return value.is_uniform(); }

  /// A GPU's compiler takes vectors apart, and drops the lanes that nothing reads.
  bool is_one_lane_at_a_time() const { return !machine_.is_cpu; }

  /// Works back from the effects. A carried variable's lanes are read of its next value too, which comes
  /// before it.
  void find_read_lanes() {
    std::unordered_map<int, Expr> next_values;
    const auto read = [&](const Expr& value, LaneSet lanes) {
      if (!value.is_constant())
        read_lanes_[value.id()] |= value.lanes() == 1 ? LaneSet(lanes.any() ? 1 : 0) : lanes;
    };
    const auto all_of = [](const Expr& value) { return LaneSet((1U << value.lanes()) - 1); };
    for (const Effect& effect : turn_.effects) {
      const auto* const assign = std::get_if<Assign>(&effect);
      if (assign != nullptr && assign->value.id() < assign->variable.id()) {
        next_values.emplace(assign->variable.id(), assign->value);
      } else {
        for (const Expr& root : expressions_of({Straight{{effect}}})) read(root, all_of(root));
      }
    }
    for (auto value = nodes_.rbegin(); value != nodes_.rend(); ++value) {
      const LaneSet own = read_lanes_[value->id()];
      if (next_values.count(value->id()) != 0) read(next_values.at(value->id()), own);
      if (value->has(Opcode::kLane)) {
        read(value->operand(0), LaneSet().set(value->node().as<Lane>().index));
      } else if (value->has(Opcode::kShuffle)) {
        const std::vector<int>& pattern = code_.pattern_of(*value);
        const int of_first = value->operand(0).lanes();
        for (size_t lane = 0; lane < pattern.size(); ++lane) {
          if (!own[lane] || pattern[lane] == kAnyLane) continue;
          const bool is_of_first = pattern[lane] < of_first;
          read(value->operand(is_of_first ? 0 : 1),
               LaneSet().set(pattern[lane] - (is_of_first ? 0 : of_first)));
        }
      } else if (!value->is_uniform()) {
        for (const Expr& operand : value->operands()) read(operand, own);
      }
    }
  }

  /// By node: whether it may differ between the turns of the innermost loop.
  std::vector<bool> find_changing() const {
    std::vector<bool> changes(code_.pool->size());
    changes[turn_.inner_variable.id()] = true;
    for (const Effect& effect : turn_.effects) {
      if (const auto* const assign = std::get_if<Assign>(&effect)) changes[assign->variable.id()] = true;
    }
    for (const Expr& value : nodes_) {
      for (const int operand : value.node().in)
        changes[value.id()] = changes[value.id()] || (operand >= 0 && changes[operand]);
    }
    return changes;
  }

  double lanes_of(const Expr& value) const {
    return is_one_lane_at_a_time() && !value.is_constant()
               ? static_cast<double>(read_lanes_[value.id()].count())
               : value.lanes();
  }

  /// How many of the device's own vectors it takes to compute this one in a type.
  double vectors_in(const Expr& value, LaneType type) const {
    // GPUs compute bytes in halves of a register.
    const int bytes = std::max(bytes_of(type), is_one_lane_at_a_time() ? 2 : 1);
    return std::ceil(lanes_of(value) * bytes / machine_.vector_bytes);
  }

  double of_accesses(const Load& access, double lanes) const {
    const double most =
        is_one_lane_at_a_time() && access.alignment > 0 ? access.alignment : rates_.access_bytes;
    return std::ceil(lanes * bytes_of(access.element) / most) * rates_.access;
  }

  /// Whether a shuffle takes bytes of two vectors, other than as one run of them.
  bool mixes_bytes(const Expr& shuffle) const {
    const std::vector<int>& pattern = code_.pattern_of(shuffle);
    const auto breaks_run = [](int lane, int next) {
      return lane != kAnyLane && next != kAnyLane && next != lane + 1;
    };
    return bytes_of(type_of_lanes(shuffle)) == 1 && !is_same(shuffle.operand(0), shuffle.operand(1)) &&
           std::adjacent_find(pattern.begin(), pattern.end(), breaks_run) != pattern.end();
  }

  double of_one_vector(const Expr& value) const {
    const bool is_integer = value.type() == Type::kInt;
    switch (value.node().code) {
      case Opcode::kAsFloat:
      case Opcode::kAsInt:
        return 0;
      case Opcode::kShuffle:
        return rates_.shuffle * (machine_.is_cpu && mixes_bytes(value) ? kOperationsOfMixingBytes : 1);
      case Opcode::kMultiply:
      case Opcode::kShiftRight:
        return is_integer ? rates_.product : rates_.operation;
      case Opcode::kDivide:
      case Opcode::kRemainder:
        if (!is_integer) return rates_.quotient;
        return value.operand(1).is_constant() ? kOperationsOfConstantDivisor * rates_.product
                                              : rates_.quotient * machine_.vector_bytes / sizeof(int32_t);
      case Opcode::kSqrt:
        return rates_.quotient;
      case Opcode::kPow:
        return kQuotientsInPower * rates_.quotient;
      case Opcode::kRound:
      case Opcode::kNearest:
      case Opcode::kFloor:
        return kOperationsOfRounding * rates_.operation;
      default:
        return rates_.operation;
    }
  }

  double of_node(const Expr& value) {
    if (value.is_uniform() || value.has(Opcode::kVariable) || value.has(Opcode::kSeries)) return 0;
    if (value.lanes() == 1) return value.has(Opcode::kLoad) ? rates_.access : rates_.scalar;
    if (value.has(Opcode::kGather)) return lanes_of(value) * rates_.gathered_lane;
    if (value.has(Opcode::kLoad)) {
      const bool is_bounded = value.node().in[1] >= 0;
      return of_accesses(value.node().as<Load>(), lanes_of(value)) +
             (is_bounded ? kOperationsOfBoundsTest * rates_.scalar : 0);
    }
    const LaneSignature signature = signature_of(value);
    const LaneType widest = bytes_of(signature.operands[0]) > bytes_of(signature.result)
                                ? signature.operands[0]
                                : signature.result;
    double cycles = vectors_in(value, widest) * of_one_vector(value);
    const auto convert = [&](const Expr& vector, LaneType from, LaneType to) {
      if (bytes_of(from) != bytes_of(to) && conversions_.emplace(vector.id(), bytes_of(to)).second)
        cycles += vectors_in(vector, bytes_of(from) > bytes_of(to) ? from : to) * rates_.shuffle;
    };
    convert(value, signature.result, type_of_lanes(value));
    size_t index = 0;
    for (const Expr& operand : value.operands()) {
      if (operand.lanes() > 1) convert(operand, type_of_lanes(operand), signature.operands.at(index));
      ++index;
    }
    return cycles;
  }

  double of_effect(const Effect& effect) const {
    if (const auto* const store = std::get_if<VectorStore>(&effect))
      return of_accesses({store->memory, store->element, store->alignment}, store->lanes);
    if (const auto* const assign = std::get_if<Assign>(&effect))
      return bytes_in_registers(assign->variable) / machine_.vector_bytes * rates_.operation;
    return 2 * rates_.access;
  }

  double bytes_in_registers(const Expr& value) const {
    if (value.is_uniform() || value.has(Opcode::kSeries)) return 0;
    if (value.lanes() == 1) return machine_.is_cpu ? 0 : machine_.vector_bytes;
    // Each lane is loaded into a register of its own, and compilers pack those late.
    if (value.has(Opcode::kGather) && is_one_lane_at_a_time()) return lanes_of(value) * machine_.vector_bytes;
    return vectors_in(value, type_of_lanes(value)) * machine_.vector_bytes;
  }

  /// If the nodes are computed in their order, and the effects come last.
  double most_live_bytes(const std::vector<Expr>& nodes) const {
    std::vector<int> last_use(code_.pool->size(), -1);
    double live = 0;
    for (const Expr& value : nodes) {
      for (const int operand : value.node().in) {
        if (operand >= 0 && !value.is_uniform()) last_use[operand] = value.id();
      }
      if (value.has(Opcode::kVariable)) live += bytes_in_registers(value);
    }
    for (const Expr& root : roots_) {
      if (!root.is_constant()) last_use[root.id()] = INT_MAX;
    }
    double most = live;
    for (const Expr& value : nodes) {
      if (value.is_uniform() || value.has(Opcode::kVariable)) continue;
      live += bytes_in_registers(value);
      most = std::max(most, live);
      for (const Expr& operand : value.operands()) {
        if (operand.is_constant() || operand.has(Opcode::kVariable) || last_use[operand.id()] != value.id())
          continue;
        live -= bytes_in_registers(operand);
        last_use[operand.id()] = -1;
      }
    }
    return most;
  }

  const KernelCode& code_;
  const TurnCode& turn_;
  const Machine& machine_;
  const Rates& rates_;
  const std::vector<Expr> roots_;
  const std::vector<Expr> nodes_;
  std::vector<LaneSet> read_lanes_;            ///< By node.
  std::set<std::pair<int, int>> conversions_;  ///< The node, and the bytes that it is converted to.
};

/// A CPU fetches whole lines of its cache, and fetches them ahead only along a row.
double slowdown_of_column(int block_bytes) {
  constexpr double kOfWideColumn = 1.3;
  constexpr double kBytesFetchedAtOnce = 128;
  return kOfWideColumn + kBytesFetchedAtOnce / block_bytes;
}

/// Read and written, as if all were along rows.
double bytes_of_images(const Lowered& lowered, const KernelPlan& plan, const Machine& machine) {
  const KernelScope& scope = plan.scope;
  const TileConfig& config = plan.choice.config;
  double total = 0;
  std::vector<int> images(scope.inputs.begin(), scope.inputs.end());
  images.insert(images.end(), scope.results.begin(), scope.results.end());
  for (const int id : images) {
    const Func& func = lowered.ir[id];
    const double slowdown =
        machine.is_cpu && config.slides ? slowdown_of_column(config.block_width * func.pixel_bytes()) : 1;
    if (!func.is_reduction()) total += slowdown * func.size.typical().area() * func.pixel_bytes();
  }
  return total;
}

}  // namespace

std::optional<TurnCost> cost_of_turn(const Lowered& lowered, const KernelPlan& plan, const Machine& machine) {
  KernelContext kernel(lowered, plan);
  const bool is_smallest_kernel =
      plan.scope.funcs.size() == 1 && plan.choice.config.block_width == plan.choice.config.lanes;
  const int most_nodes = is_smallest_kernel ? kMostNodesOfOneFunc : kMostNodes;
  // The pool also holds what was only tried.
  const std::optional<TurnCode> turn = write_strips(kernel, 2 * most_nodes);
  if (!turn) return std::nullopt;
  const TurnCost cost = TurnCounter(kernel.code, *turn, machine).count();
  return cost.length <= most_nodes ? std::optional(cost) : std::nullopt;
}

double microseconds(const Lowered& lowered, const KernelPlan& plan, const TurnCost& turn,
                    const Machine& machine) {
  // A GPU's work-items go in step, so all of a warp waits for the one that is at an edge.
  constexpr double kBlocksAtEdges = 2;
  constexpr double kItemsInWarp = 16;
  /// A unit hides its latencies behind so many work-items, and holds half as many if they fill their
  /// registers.
  constexpr double kItemsToFillUnit = 512;
  constexpr double kSlowdownOfFullRegisters = 1.15;
  /// Of the shorter of computing and moving, which overlap.
  constexpr double kUnhiddenShare = 0.5;
  constexpr double kCyclesOfGroup = 300;
  /// Of equal kernels, the shorter is built sooner.
  constexpr double kMicrosecondsPerNode = 0.01;

  const TileConfig& config = plan.choice.config;
  const Rates& rates = rates_of(machine);
  const cv::Size size = plan.size.typical();
  const double blocks = std::ceil(1.0 * size.width / config.block_width);
  const double rows = size.height + 1.0 * turn.warm_up_turns * plan.typical_tiles.height;
  const double at_edges = std::min(blocks, kBlocksAtEdges * (machine.is_cpu ? 1 : kItemsInWarp));
  const double inner_loops =
      config.slides ? blocks * plan.typical_tiles.height : rows * plan.typical_tiles.width;
  const double groups = plan.typical_tiles.area();
  const double cycles = rows * (blocks * turn.cycles + at_edges * turn.edge_cycles) +
                        inner_loops * turn.cycles_once +
                        groups * (machine.is_cpu ? kCyclesOfGroup : config.group_size * rates.turn);

  double busy_units = 0;
  const double moving = bytes_of_images(lowered, plan, machine) / machine.bytes_per_microsecond;
  if (machine.is_cpu) {
    // The cores take groups as they come free, so the last group is waited for.
    busy_units = groups / (std::ceil(groups / machine.compute_units) + 1.0 / 2);
  } else {
    busy_units =
        std::min<double>(machine.compute_units, blocks * plan.typical_tiles.height / kItemsToFillUnit);
    if (turn.register_bytes + kSpareRegisterBytes > machine.register_bytes / 2.0)
      busy_units /= kSlowdownOfFullRegisters;
  }
  const double computing = cycles / busy_units / rates.cycles_per_microsecond;
  return machine.launch_microseconds + std::max(computing, moving) +
         kUnhiddenShare * std::min(computing, moving) + kMicrosecondsPerNode * turn.length;
}

}  // namespace tapibench::compiler::strips
