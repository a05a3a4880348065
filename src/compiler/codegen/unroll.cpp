#include "compiler/codegen/unroll.hpp"

#include <opencv2/core.hpp>

#include "compiler/codegen/pairs.hpp"

namespace tapibench::compiler {

namespace {

/// A func's value at a coordinate along one axis.
using AlongAxis = std::function<Expr(const Expr&)>;

class Unroller {
 public:
  Unroller(KernelContext& kernel, const Phase& phase, const BlockAxes& axes)
      : kernel_(kernel), ir_(kernel.ir), phase_(phase), axes_(axes), memory_(kernel, phase, axes) {}

  Expr read(int func, int channel, const Expr& x, const Expr& y) {
    if (!is_inlined(func)) return memory_.load(func, channel, x, y);
    Context& context = contexts_[{func, kernel_.code.pool->id_of(x), kernel_.code.pool->id_of(y)}];
    context.place = {x, y};
    return paired_(evaluate(context, ir_[func].pixel[channel]));
  }

 private:
  /// One func at one place.
  struct Context {
    std::array<Expr, 2> place;
    std::unordered_map<int, Expr> values;
  };

  bool is_inlined(int func) const { return kernel_.plan.scope.computes(func) && !memory_.is_tile(func); }

  Expr evaluate(Context& context, const Expr& value) {
    if (value.is_uniform()) return kernel_.imported(value);
    if (const auto known = context.values.find(value.id()); known != context.values.end())
      return known->second;
    return context.values[value.id()] = compute(context, value);
  }

  Expr compute(Context& context, const Expr& value) {
    const Node& node = value.node();
    const auto operand = [&](size_t index) {
      return node.in.at(index) < 0 ? Expr() : evaluate(context, value.operand(index));
    };
    switch (node.code) {
      case Opcode::kVariable:
        return context.place.at(node.as<Variable>().id);
      case Opcode::kFold: {
        const Fold& border = node.as<Fold>();
        return fold(operand(0), operand(1), border.border, std::max(border.before, border.after));
      }
      case Opcode::kWindow:
        return window(node.as<Read>(), node.type, operand(kX), operand(kY));
      case Opcode::kRead:
        return at_coordinate(context, value, kY, [&](const Expr& y) {
          return at_coordinate(context, value, kX, [&](const Expr& x) {
            return read(node.as<Read>().func, node.as<Read>().channel, x, y);
          });
        });
      default:
        break;
    }
    const Expr a = operand(0);
    if (node.code == Opcode::kSelect && a.is_constant()) return operand(a.is(0) ? 2 : 1);
    const Expr b = operand(1);
    return make(node.code, a, b, operand(2));
  }

  /// Whether computing `func` here reads other rows than its own.
  bool spans_rows(int func) {
    if (!is_inlined(func)) return false;
    if (spans_rows_.count(func) != 0) return spans_rows_[func];
    std::map<int, int> rows;  // By func: the node of the first row that is read of it.
    bool spans = false;
    for (const Expr& value : nodes_under(ir_[func].pixel)) {
      const Read* const read = std::get_if<Read>(&value.node().detail);
      if (read == nullptr) continue;
      const int row = value.node().in[kY];
      const bool is_other_row = rows.emplace(read->func, row).first->second != row;
      spans = spans || is_other_row || (read->count > 1 && read->axis == kY) || spans_rows(read->func);
    }
    return spans_rows_[func] = spans;
  }

  /// A read's value along one axis. A block that reaches over a border already has the pixels that stand for
  /// those outside. Choosing among them keeps every coordinate linear, and so every load wide and shared.
  Expr at_coordinate(Context& context, const Expr& reader, int axis, const AlongAxis& at) {
    const Expr coordinate = reader.operand(axis);
    const AxisUse use = axis_use(coordinate, axis);
    if (!use.folds()) return at(evaluate(context, coordinate));
    const int func = reader.node().as<Read>().func;
    const Expr plain = context.place[axis] + use.low;
    if (axis == kX && memory_.is_tile(func) && kernel_.plan.phase_of(func)->filled) return at(plain);
    const auto form = linear_form(plain);
    // A row is folded in its address at no cost, unless that would part rows that share their neighbours.
    if (!form || !use.folds_in_registers(std::abs(form->scale)) || (axis == kY && !spans_rows(func)))
      return at(evaluate(context, coordinate));
    Expr value = at(plain);
    for (int outside = -use.before; outside < 0; ++outside)
      value = mirrored_at(outside, use, plain, at, value);
    if (!use.size.is_constant()) return mirrored_past_any_end(axis, use, plain, at, value);
    for (int beyond = 0; beyond < use.after; ++beyond)
      value = mirrored_at(static_cast<int>(use.size.constant()) + beyond, use, plain, at, value);
    return value;
  }

  /// `otherwise`, but in the one block where `plain` is the index `outside`: there, the pixel that stands for
  /// it.
  Expr mirrored_at(int outside, const AxisUse& use, const Expr& plain, const AlongAxis& at, Expr otherwise) {
    const Linear form = *linear_form(plain);
    const int distance = outside + use.origin - form.offset;
    const Expr is_there = equal(form.variable, distance / form.scale);
    if (distance % form.scale != 0 || is_there.is(0)) return otherwise;
    const Expr shift = fold(outside, kernel_.imported(use.size), use.border) - outside;
    if (shift.is_constant()) return select(is_there, at(plain + shift), otherwise);
    // It is before the start, and a tiny image is mirrored there more than once.
    for (int candidate = -outside; candidate <= -2 * outside; ++candidate)
      otherwise = select(is_there & equal(shift, candidate), at(plain + candidate), otherwise);
    return otherwise;
  }

  /// The same for the end of an image of any size, which any block may reach over. The further out an index
  /// is, the further back lies its pixel, so the host gives the first index for each distance.
  Expr mirrored_past_any_end(int axis, const AxisUse& use, const Expr& plain, const AlongAxis& at,
                             Expr value) {
    const Expr size = kernel_.imported(use.size);
    int deepest = use.after;
    const int own_func = phase_.func == Phase::kResults ? kernel_.plan.choice.last : phase_.func;
    const auto past_corner = axes_[axis].distance_to(plain - use.origin);
    // No block starts beyond the func that it computes.
    if (past_corner && is_same(use.size, ir_[own_func].domain().along(axis)))
      deepest = std::clamp(*past_corner, 0, deepest);
    const int farthest = use.border == cv::BORDER_REPLICATE ? deepest : 2 * deepest;
    for (int back = 1; back <= farthest; ++back) {
      Expr first = size + use.origin;
      for (int beyond = 0; beyond < use.after; ++beyond) {
        const Expr outside = size + beyond;
        first = first + select(outside - fold(outside, size, use.border) < back, 1, 0);
      }
      value = select(plain >= first, at(plain - back), value);
    }
    return value;
  }

  Expr window(const Read& run, Type type, const Expr& x, const Expr& y) {
    constexpr int kLongestUnshared = 3;
    const auto tap = [&](int k) {
      return run.axis == kX ? read(run.func, run.channel, x + k * run.stride, y)
                            : read(run.func, run.channel, x, y + k * run.stride);
    };
    const auto form = linear_form(run.axis == kX ? x : y);
    const bool any_order = type == Type::kInt || run.combine != Opcode::kAdd;
    if (!form || !any_order || run.count <= kLongestUnshared || run.stride != 1) {
      const std::function<Expr(int, int)> halves = [&](int first, int length) {
        if (length == 1) return tap(first);
        const Expr left = halves(first, length / 2);
        return make(run.combine, left, halves(first + length / 2, length - length / 2));
      };
      return halves(0, run.count);
    }
    // As van Herk: every window is cut at the one multiple of its length within it, so that neighbouring
    // windows share the running results on both sides of the cut.
    const int anchor =
        anchors_.emplace(std::array{run.func, run.axis, run.count}, form->offset).first->second;
    const int cut = anchor + (floor_divide(form->offset - anchor, run.count) + 1) * run.count - form->offset;
    const auto running = [&](int from, int end, int step) {
      Expr result = tap(from);
      for (int k = from + step; k != end; k += step) result = make(run.combine, result, tap(k));
      return result;
    };
    const Expr before = running(cut - 1, -1, -1);
    return cut == run.count ? before : make(run.combine, before, running(cut, run.count, 1));
  }

  KernelContext& kernel_;
  const Ir& ir_;
  const Phase& phase_;
  const BlockAxes& axes_;
  BlockMemory memory_;
  Pairing paired_;
  std::map<std::array<int, 3>, Context> contexts_;  ///< By the func, and the nodes of x and y.
  std::map<std::array<int, 3>, int> anchors_;       ///< By the func, the axis and the length of a window.
  std::map<int, bool> spans_rows_;
};

}  // namespace

std::map<int, std::vector<Pixel>> unroll(KernelContext& kernel, const Phase& phase, const BlockAxes& axes,
                                         const std::vector<int>& funcs) {
  Unroller unroller(kernel, phase, axes);
  const auto [width, height] = phase.block;
  std::map<int, std::vector<Pixel>> blocks;
  // Along the longer side first, which keeps the fewest values alive.
  for (int n = 0; n < width * height; ++n) {
    const int i = height > width ? n / height : n % width;
    const int j = height > width ? n % height : n / width;
    for (const int func : funcs) {
      blocks[func].resize(phase.block.area());
      for (int c = 0; c < static_cast<int>(kernel.ir[func].pixel.size()); ++c)
        blocks[func][j * width + i].push_back(
            unroller.read(func, c, axes[kX].corner + i, axes[kY].corner + j));
    }
  }
  return blocks;
}

}  // namespace tapibench::compiler
