#include "compiler/schedule/dataflow.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <tuple>

#include "compiler/graph/walk.hpp"
#include "compiler/schedule/cost_model.hpp"

namespace tapibench::compiler {

namespace {

bool has_same_form(const Use& a, const Use& b) {
  const auto form = [](const AxisUse& use) {
    return std::tuple(use.form, use.scale, use.border, use.origin, use.size.id(), use.size.constant());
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
  std::set<std::array<int, 4>> places;
  for (const Expr& value : nodes_under(func.pixel)) {
    facts.operations += cost::of_operation(value);
    if (!value.has(Opcode::kRead) && !value.has(Opcode::kWindow)) continue;
    const Read& read = value.node().as<Read>();
    Use use{read.func, {axis_use(value.operand(kX), kX), axis_use(value.operand(kY), kY)}, read.count};
    if (value.has(Opcode::kWindow)) {
      AxisUse& along = use.axes[read.axis];
      along.high += (read.count - 1) * read.stride;
      const bool slides = read.stride == 1 && along.scale == 1;
      if (slides) {
        facts.windows[read.axis].push_back(read.count);
      } else {
        facts.operations += read.count;
      }
    }
    const bool is_new_place =
        places.insert({use.func, value.node().in[kX], value.node().in[kY], use.taps}).second;
    if (!is_new_place) continue;
    add_use(facts.uses, use);
    facts.reads.push_back(value);
  }
}

void mark_kept(const Ir& ir, bool fuses, std::vector<FuncFacts>& facts) {
  const auto keep = [&](int func) {
    if (func >= 0) facts[func].kept = facts[func].live = true;
  };
  for (const int input : ir.graph->inputs) keep(ir.func_of_value[input]);
  for (const Image& output : ir.outputs) {
    keep(output.func);
    for (const int func : ir.number_funcs(output.box.numbers())) keep(func);
  }
  for (const Ir::State& state : ir.states) {
    keep(state.before);
    keep(state.after);
  }
  for (int place = 0; place < static_cast<int>(ir.calls.size()); ++place) {
    // A call changes the object that it shares, even if nothing reads its result.
    if (fuses && ir.call_at(place).object.empty()) continue;
    for (const Image& result : ir.calls[place].results) keep(result.func);
  }
}

void mark_live(const Ir& ir, std::vector<FuncFacts>& facts) {
  for (int func = ir.size(); func-- > 0;) {
    if (!facts[func].live) continue;
    std::set<int> needed = ir.number_funcs(ir[func].expressions());
    needed.erase(func);  // A measured func's size is its own numbers.
    needed.insert(ir[func].inputs.begin(), ir[func].inputs.end());
    for (const int input : needed) {
      facts[input].live = true;
      facts[input].last_reader = std::max(facts[input].last_reader, func);
    }
  }
}

bool must_part(const Ir& ir, bool fuses, int before, int after) {
  if (!ir[before].is_generated() || ir.is_in_setup(before) != ir.is_in_setup(after)) return true;
  if (ir[before].planes > 1) return true;  // A stack can only be read from memory.
  if (ir[before].call == ir[after].call) return false;
  // A sum of floats may differ between schedules, so its call ends a group, which can be checked alone.
  return !fuses || ir.calls[ir[before].call].facts.reorders;
}

}  // namespace

bool AxisUse::folds_in_registers(int block) const {
  // Within two blocks' reach, only a few blocks are at the border. But where the size is not known, any
  // column may be the last, and each needs a select for every pixel that could stand for it.
  constexpr int kDeepestAtAnySize = 4;
  if (overshoot() > 2 * block) return false;
  return !folds() || size.is_constant() || (overshoot() <= kDeepestAtAnySize && border != cv::BORDER_WRAP);
}

AxisUse axis_use(Expr coordinate, int axis) {
  AxisUse use;
  if (coordinate.is_uniform()) return {AxisUse::Form::kConstant};
  if (coordinate.has(Opcode::kAdd) && coordinate.operand(0).has(Opcode::kFold) &&
      coordinate.operand(1).is_constant()) {
    use.origin = static_cast<int>(coordinate.operand(1).constant());
    coordinate = coordinate.operand(0);
  }
  if (coordinate.has(Opcode::kFold)) {
    const Fold& border = coordinate.node().as<Fold>();
    use.border = border.border;
    use.before = border.before;
    use.after = border.after;
    use.size = coordinate.operand(1);
    coordinate = coordinate.operand(0);
  }
  const auto form = linear_form(coordinate);
  if (!form || form->variable_id() != axis) return {};
  use.form = AxisUse::Form::kLinear;
  use.scale = form->scale;
  use.low = use.high = form->offset + use.origin;
  return use;
}

std::vector<FuncFacts> analyse(const Ir& ir, bool fuses) {
  std::vector<FuncFacts> facts(ir.size());
  mark_kept(ir, fuses, facts);
  mark_live(ir, facts);
  int previous = -1;
  for (int func = 0; func < ir.size(); ++func) {
    if (!facts[func].live || ir[func].is_on_demand()) continue;
    if (ir[func].is_generated()) describe(ir[func], facts[func]);
    facts[func].starts_kernel = previous < 0 || must_part(ir, fuses, previous, func);
    previous = func;
  }
  return facts;
}

}  // namespace tapibench::compiler
