#include "compiler/graph/dataflow.hpp"

#include <algorithm>
#include <set>
#include <tuple>

namespace tapibench::compiler {

namespace {

/// Roughly, in simple instructions.
double weight_of(const Node& node) {
  switch (node.code) {
    case Opcode::kConstant:
    case Opcode::kVariable:
    case Opcode::kRead:
    case Opcode::kWindow:
    case Opcode::kFold:
    case Opcode::kAsFloat:
    case Opcode::kAsInt:
      return 0;
    case Opcode::kDivide:
      return node.type == Type::kFloat ? 14 : 2;
    case Opcode::kSqrt:
      return 14;
    case Opcode::kPow:
      return 60;
    case Opcode::kToFloat:
    case Opcode::kRound:
    case Opcode::kFloor:
      return 3;
    default:
      return 1;
  }
}

bool has_same_form(const Use& a, const Use& b) {
  const auto form = [](const AxisUse& use) {
    return std::tuple(use.form, use.scale, use.border, use.origin, use.size);
  };
  return a.func == b.func && form(a.axes[kX]) == form(b.axes[kX]) && form(a.axes[kY]) == form(b.axes[kY]);
}

void add_use(std::vector<Use>& uses, const Use& use) {
  const auto same =
      std::find_if(uses.begin(), uses.end(), [&](const Use& other) { return has_same_form(use, other); });
  if (same == uses.end()) return uses.push_back(use);
  same->taps += use.taps;
  for (const int axis : {kX, kY}) {
    same->axes[axis].low = std::min(same->axes[axis].low, use.axes[axis].low);
    same->axes[axis].high = std::max(same->axes[axis].high, use.axes[axis].high);
  }
}

void describe(const Func& func, FuncFacts& facts) {
  Graph& graph = *func.graph;
  const std::vector<int> counts = graph.use_counts(func.pixel);
  std::set<std::array<int, 4>> places;
  for (int id = 0; id < graph.size(); ++id) {
    if (counts[id] == 0) continue;
    const Node& node = graph[id];
    if (!linear_form({graph, id})) facts.operations += weight_of(node);
    if (node.code != Opcode::kRead && node.code != Opcode::kWindow) continue;
    Use use{node.with[0], {axis_use({graph, node.in[kX]}, kX), axis_use({graph, node.in[kY]}, kY)}, 1};
    if (node.code == Opcode::kWindow) {
      const int axis = node.with[4] != 0 ? kX : kY;
      use.taps = node.with[3];
      use.axes[axis].high += (use.taps - 1) * node.with[4 + axis];
      const bool slides = node.with[4 + axis] == 1 && use.axes[axis].scale == 1;
      slides ? facts.windows[axis].push_back(use.taps) : void(facts.operations += use.taps);
    }
    if (places.insert({use.func, node.in[kX], node.in[kY], use.taps}).second) add_use(facts.uses, use);
  }
}

void mark_kept(const Ir& ir, bool fuses, std::vector<FuncFacts>& facts) {
  const auto keep = [&](int func) {
    if (func >= 0) facts[func].kept = facts[func].live = true;
  };
  for (size_t input = 0; input < ir.pipeline->inputs.size(); ++input) keep(static_cast<int>(input));
  for (const Image& output : ir.outputs) keep(output.func);
  for (const auto& [before, after] : ir.states) {
    keep(before);
    keep(after);
  }
  for (size_t stage = 0; !fuses && stage < ir.stages.size(); ++stage) {
    for (const auto& binding : ir.stages[stage].bindings) keep(binding.second.func);
  }
}

}  // namespace

AxisUse axis_use(Expr coordinate, int axis) {
  AxisUse use;
  if (coordinate.is_constant()) return {AxisUse::Form::kConstant};
  if (coordinate.has(Opcode::kAdd) && coordinate.operand(0).has(Opcode::kFold) &&
      coordinate.operand(1).is_constant()) {
    use.origin = static_cast<int>(coordinate.operand(1).constant());
    coordinate = coordinate.operand(0);
  }
  if (coordinate.has(Opcode::kFold)) {
    use.border = coordinate.node().with[0];
    use.size = coordinate.node().with[1];
    coordinate = coordinate.operand(0);
    use.before = std::max(0, -static_cast<int>(coordinate.range().low));
    use.after = std::max(0, static_cast<int>(coordinate.range().high) - use.size + 1);
  }
  const auto form = linear_form(coordinate);
  if (!form || form->number() != axis) return {};
  use.form = AxisUse::Form::kLinear;
  use.scale = form->scale;
  use.low = use.high = form->offset + use.origin;
  return use;
}

std::vector<FuncFacts> analyse(const Ir& ir, bool fuses) {
  std::vector<FuncFacts> facts(ir.size());
  mark_kept(ir, fuses, facts);
  for (int func = ir.size(); func-- > 0;) {
    if (!facts[func].live) continue;
    for (const int input : ir[func].inputs) {
      facts[input].live = true;
      facts[input].last_reader = std::max(facts[input].last_reader, func);
    }
    if (ir[func].is_generated()) describe(ir[func], facts[func]);
  }
  const int first_timed = static_cast<int>(ir.pipeline->first_timed_stage());
  int previous = -1;
  for (int func = 0; func < ir.size(); ++func) {
    if (!facts[func].live || ir[func].kind == Func::Kind::kGiven) continue;
    const int stage = ir[func].stage;
    const int before = previous < 0 ? -1 : ir[previous].stage;
    // A sum of floats may differ between schedules, so its stage is checked before any other builds on it.
    facts[func].starts_kernel = previous < 0 || !ir[previous].is_generated() ||
                                (before < first_timed) != (stage < first_timed) ||
                                (before != stage && (!fuses || ir.stages[before].facts.reorders));
    previous = func;
  }
  return facts;
}

}  // namespace tapibench::compiler
