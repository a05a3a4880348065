#include "compiler/codegen/unroll.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

#include "compiler/codegen/pairs.hpp"

namespace tapibench::compiler {

namespace {

int floor_divide(int value, int by) { return value / by - (value % by < 0 ? 1 : 0); }

class Unroller {
 public:
  Unroller(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan,
           const Phase& phase, BlockCode& code)
      : ir_(ir), layouts_(layouts), plan_(plan), phase_(phase), code_(code), graph_(*code.graph) {
    const cv::Size size = phase.func < 0 ? plan.size : ir[phase.func].size;
    place_block(kX, size.width, plan.tiles.width, plan.tile.width, phase.block.width, phase.blocks.width,
                phase.origin.x);
    place_block(kY, size.height, plan.tiles.height, plan.tile.height, phase.block.height, phase.blocks.height,
                phase.origin.y);
  }

  void run() {
    const std::vector<int> funcs = phase_.func < 0 ? plan_.results : std::vector<int>{phase_.func};
    const auto [width, height] = phase_.block;
    std::map<int, std::vector<Pixel>> blocks;
    // Along the longer side first, which keeps the fewest values alive.
    for (int n = 0; n < width * height; ++n) {
      const int i = height > width ? n / height : n % width;
      const int j = height > width ? n % height : n / width;
      for (const int func : funcs) {
        blocks[func].resize(phase_.block.area());
        for (size_t c = 0; c < ir_[func].pixel.size(); ++c)
          blocks[func][j * width + i].push_back(
              read(func, static_cast<int>(c), axes_[kX].corner + i, axes_[kY].corner + j));
      }
    }
    for (const int func : funcs)
      ir_[func].is_reduction() ? contribute(func, blocks[func]) : store(func, blocks[func]);
  }

 private:
  struct Axis {
    Expr corner;   ///< The block's first pixel, in the image.
    Expr in_tile;  ///< Which of the phase's blocks it is.
    Expr tile_corner;
    int block = 1;
  };

  /// An image, or a tile, as a block addresses it.
  struct Memory {
    int id;
    Expr row_start;
    int row_bytes;
    int alignment;
  };

  void place_block(int axis, int size, int tiles, int tile, int block, int blocks, int origin) {
    const int first = std::max(0, floor_divide(-origin, block));
    const int last =
        std::min(floor_divide(size - 1 - origin, block), (tiles - 1) * (tile / block) + blocks - 1);
    code_.valid[axis] = {1.0 * first, 1.0 * last};
    axes_[axis] = {
        graph_.variable(kBlockX + axis, {1.0 * first, 1.0 * std::max(first, last)}) * block + origin,
        graph_.variable(kColumn + axis, {0, blocks - 1.0}),
        graph_.variable(kTileX + axis, {0, tiles - 1.0}) * tile, block};
  }

  bool is_tile(int func) const { return func != phase_.func && plan_.phase_of(func) != nullptr; }
  bool is_inlined(int func) const {
    return func >= plan_.choice.first && ir_[func].is_generated() && !is_tile(func);
  }

  Expr read(int func, int channel, const Expr& x, const Expr& y) {
    if (!is_inlined(func)) return load(func, channel, x, y);
    Context& context = contexts_[{func, graph_.id_of(x), graph_.id_of(y)}];
    context.place = {x, y};
    return paired_(evaluate(context, ir_[func].pixel[channel]));
  }

  /// One func at one place.
  struct Context {
    std::array<Expr, 2> place;
    std::unordered_map<int, Expr> values;
  };

  Expr evaluate(Context& context, const Expr& value) {
    if (value.is_constant()) return value;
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
        return context.place.at(node.with[0]);
      case Opcode::kFold:
        return fold(operand(0), node.with[1], node.with[0]);
      case Opcode::kWindow:
        return window(node, operand(kX), operand(kY));
      case Opcode::kRead:
        return at_coordinate(context, value, kY, [&](const Expr& y) {
          return at_coordinate(context, value, kX,
                               [&](const Expr& x) { return read(node.with[0], node.with[1], x, y); });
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
    Graph& graph = *ir_[func].graph;
    std::map<int, int> rows;
    bool spans = false;
    for (int id = 0; id < graph.size() && !spans; ++id) {
      const Node& node = graph[id];
      if (node.code != Opcode::kRead && node.code != Opcode::kWindow) continue;
      spans = node.with[5] != 0 || rows.emplace(node.with[0], node.in[kY]).first->second != node.in[kY] ||
              spans_rows(node.with[0]);
    }
    return spans_rows_[func] = spans;
  }

  /// The image's size is known, so it is known which blocks reach over a border, and which of their own
  /// pixels stand for those outside. Choosing among them keeps every coordinate linear, and so every load
  /// wide and shared.
  Expr at_coordinate(Context& context, const Expr& reader, int axis,
                     const std::function<Expr(const Expr&)>& at) {
    const Expr coordinate = reader.operand(axis);
    const AxisUse use = axis_use(coordinate, axis);
    if (!use.folds()) return at(evaluate(context, coordinate));
    const int func = reader.node().with[0];
    const Expr plain = context.place[axis] + use.low;
    if (axis == kX && is_tile(func) && plan_.phase_of(func)->filled) return at(plain);
    const auto form = linear_form(plain);
    // A row is folded in its address at no cost, unless that would part rows that share their neighbours.
    if (!form || !use.folds_in_registers(std::abs(form->scale)) || (axis == kY && !spans_rows(func)))
      return at(evaluate(context, coordinate));
    Expr value = at(plain);
    for (int step = -use.before; step < use.after; ++step) {
      const int outside = step < 0 ? step : use.size + step;
      const int distance = outside + use.origin - form->offset;
      const Expr is_there = equal(form->variable, distance / form->scale);
      if (distance % form->scale != 0 || is_there.is(0)) continue;
      value = select(is_there, at(plain + (fold(outside, use.size, use.border) - outside)), value);
    }
    return value;
  }

  Expr window(const Node& node, const Expr& x, const Expr& y) {
    const auto code = static_cast<Opcode>(node.with[2]);
    const int count = node.with[3];
    const auto tap = [&](int k) {
      return read(node.with[0], node.with[1], x + k * node.with[4], y + k * node.with[5]);
    };
    const int axis = node.with[4] != 0 ? kX : kY;
    const auto form = linear_form(axis == kX ? x : y);
    const bool any_order = node.type == Type::kInt || code != Opcode::kAdd;
    if (!form || !any_order || count <= 3 || node.with[4 + axis] != 1) {
      const std::function<Expr(int, int)> halves = [&](int first, int length) {
        if (length == 1) return tap(first);
        const Expr left = halves(first, length / 2);
        return make(code, left, halves(first + length / 2, length - length / 2));
      };
      return halves(0, count);
    }
    // As van Herk: every window is cut at the one multiple of its length within it, so that neighbouring
    // windows share the running results on both sides of the cut.
    const int anchor = anchors_.emplace(std::array{node.with[0], axis, count}, form->offset).first->second;
    const int cut = anchor + (floor_divide(form->offset - anchor, count) + 1) * count - form->offset;
    const auto running = [&](int from, int end, int step) {
      Expr result = tap(from);
      for (int k = from + step; k != end; k += step) result = make(code, result, tap(k));
      return result;
    };
    const Expr before = running(cut - 1, -1, -1);
    return cut == count ? before : make(code, before, running(cut, count, 1));
  }

  Memory image_row(int func, const Expr& y) {
    const runtime::Layout& layout = layouts_[func];
    const Range any{0, INT_MAX >> 1};
    const Expr start = layout.padded ? y * layout.row_bytes()
                                     : y * graph_.variable(step_variable(func), {0, any.high / layout.rows}) +
                                           graph_.variable(offset_variable(func), {0, any.high / 2});
    return {memory_id(func, false), start, layout.row_bytes(), layout.alignment()};
  }

  Memory tile_row(const Phase& owner, const Expr& row) const {
    const int pitch = owner.pitch(ir_[owner.func]);
    return {memory_id(owner.func, true), row * pitch, pitch, 16};
  }

  /// A coordinate of the image, from the tile's corner.
  Expr within_tile(int axis, const Expr& coordinate) const {
    const Axis& own = axes_[axis];
    const auto form = linear_form(coordinate);
    if (form && form->number() == kBlockX + axis && form->scale == own.block)
      return own.in_tile * own.block + form->offset;
    return coordinate - own.tile_corner;
  }

  Expr load(int func, int channel, Expr x, const Expr& y) {
    const Func& source = ir_[func];
    const Phase* owner = is_tile(func) ? plan_.phase_of(func) : nullptr;
    const Memory memory =
        owner != nullptr ? tile_row(*owner, clamp(within_tile(kY, y) - owner->origin.y, 0, owner->rows() - 1))
                         : image_row(func, clamp(y, 0, source.size.height - 1));
    if (owner != nullptr) x = within_tile(kX, x) - owner->origin.x;
    // The element is `byte` past `base`, which is a multiple of `stride`.
    const int pixel_bytes = source.pixel_bytes();
    const int element_bytes = CV_ELEM_SIZE1(source.type);
    const auto form = x.is_constant() ? Linear{0, 0, static_cast<int>(x.constant())} : linear_form(x);
    const Expr base =
        (form ? form->variable * form->scale : clamp(x, 0, memory.row_bytes / pixel_bytes - 1)) * pixel_bytes;
    const int byte = (form ? form->offset * pixel_bytes : 0) + channel * element_bytes;
    const int aligned = std::gcd((form ? form->scale : 1) * pixel_bytes, memory.alignment);
    const int bytes = aligned >= 4 ? aligned : element_bytes;
    const int start = floor_divide(byte, bytes) * bytes;

    Node node{Opcode::kLoad};
    node.with = {memory.id, bytes, source.depth() == CV_16S ? 1 : 0};
    node.range = bytes < 4 ? range_of_depth(source.depth()) : Range::all(Type::kInt);
    Expr word = graph_.add(node, {memory.row_start + clamp(base + start, 0, memory.row_bytes - bytes)});
    if (bytes < 4) return word;
    if (bytes > 4)
      word = graph_.add({Opcode::kPart, Type::kInt, {-1, -1, -1}, {(byte - start) / 4}, node.range}, {word});
    const int shift = (byte - start) % 4 * 8;
    switch (source.depth()) {
      case CV_8U:
        return (word >> shift) & 0xFF;
      case CV_16U:
        return (word >> shift) & 0xFFFF;
      case CV_16S:
        return (shift == 0 ? word * 0x10000 : word) >> 16;
      case CV_32F:
        return make(Opcode::kAsFloat, word);
      default:
        return word;
    }
  }

  static Expr pack(const Expr* elements, int element_bytes, int bytes) {
    if (bytes == element_bytes) return elements->is_float() ? make(Opcode::kAsInt, *elements) : *elements;
    const int unit = 1 << (4 * bytes);
    const Expr low = pack(elements, element_bytes, bytes / 2) & (unit - 1);
    return pack(elements + bytes / 2 / element_bytes, element_bytes, bytes / 2) * unit + low;
  }

  void store(int func, const std::vector<Pixel>& block) {
    const bool to_tile = phase_.func >= 0;
    const int element_bytes = CV_ELEM_SIZE1(ir_[func].type);
    const int stride = phase_.block.width * ir_[func].pixel_bytes();
    const Expr base =
        (to_tile ? axes_[kX].in_tile * phase_.block.width : axes_[kX].corner) * ir_[func].pixel_bytes();
    for (int j = 0; j < phase_.block.height; ++j) {
      Pixel elements;
      for (int i = 0; i < phase_.block.width; ++i) {
        const Pixel& pixel = block[j * phase_.block.width + i];
        elements.insert(elements.end(), pixel.begin(), pixel.end());
      }
      const Expr y = axes_[kY].corner + j;
      const Memory memory =
          to_tile ? tile_row(phase_, axes_[kY].in_tile * phase_.block.height + j) : image_row(func, y);
      const int bytes = std::gcd(stride, memory.alignment);
      for (int start = 0; start < stride; start += bytes) {
        Store store{memory.id, memory.row_start + (base + start), truth(true), bytes};
        if (!to_tile) store.guard = (y < plan_.size.height) & (base + start < memory.row_bytes);
        for (int word = 0; word < bytes; word += 4)
          store.words.push_back(
              pack(&elements[(start + word) / element_bytes], element_bytes, std::min(bytes, 4)));
        if (!store.guard.is(0)) code_.stores.push_back(std::move(store));
      }
    }
  }

  void contribute(int func, const std::vector<Pixel>& block) {
    Pixel& result = code_.contributions[func];
    const Func::Kind kind = ir_[func].kind;
    for (int n = 0; n < phase_.block.area(); ++n) {
      const Expr counts = (axes_[kX].corner + n % phase_.block.width < plan_.size.width) &
                          (axes_[kY].corner + n / phase_.block.width < plan_.size.height);
      const Pixel& pixel = block[n];
      if (kind == Func::Kind::kHistogram)
        result.push_back(select(counts, min(pixel[0], ir_[func].bins - 1), -1));
      for (size_t c = 0; kind == Func::Kind::kSums && c < pixel.size(); ++c) {
        const Expr term = select(counts, pixel[c], pixel[c].is_float() ? Expr(0.F) : Expr(0));
        n == 0 ? result.push_back(term) : void(result[c] = result[c] + term);
      }
      // Places grow with n, so the first of equal values stays.
      for (size_t c = 0; kind == Func::Kind::kLeast && c < pixel.size(); c += 2) {
        const Expr value = select(counts, pixel[c], INT_MAX);
        if (n == 0) result.insert(result.end(), {value, pixel[c + 1]});
        if (n > 0) result[c + 1] = select(value < result[c], pixel[c + 1], result[c + 1]);
        result[c] = min(result[c], value);
      }
    }
  }

  const Ir& ir_;
  const std::vector<runtime::Layout>& layouts_;
  const KernelPlan& plan_;
  const Phase& phase_;
  BlockCode& code_;
  Graph& graph_;
  Pairing paired_;
  std::array<Axis, 2> axes_;
  std::map<std::array<int, 3>, Context> contexts_;
  std::map<std::array<int, 3>, int> anchors_;
  std::map<int, bool> spans_rows_;
};

}  // namespace

BlockCode unroll(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan,
                 const Phase& phase) {
  BlockCode code;
  Unroller(ir, layouts, plan, phase, code).run();
  return code;
}

}  // namespace tapibench::compiler
