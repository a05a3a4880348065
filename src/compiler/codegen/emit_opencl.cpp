#include "compiler/codegen/emit_opencl.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "compiler/codegen/unroll.hpp"
#include "compiler/graph/expr_text.hpp"

namespace tapibench::compiler {

namespace {

constexpr const char* kBarrier = "  barrier(CLK_LOCAL_MEM_FENCE);\n";

std::string each_item(const std::string& count) {
  return fmt::format("  for (int item = get_local_id(0); item < {}; item += get_local_size(0))", count);
}

/// With the helpers that it calls.
std::string with_prelude(const std::string& body) {
  const auto helper = [&](const char* word, const char* file) {
    return body.find(word) != std::string::npos ? embedded_file(file) + "\n" : "";
  };
  return embedded_file("prelude.cl") + "\n" + helper("nearest_", "rounding.cl") +
         helper("group_sum", "group_sum.cl") + body;
}

std::string type_of_size(int bytes, bool is_signed) {
  return bytes == 1   ? "uchar"
         : bytes == 2 ? (is_signed ? "short" : "ushort")
         : bytes == 4 ? "int"
                      : fmt::format("int{}", bytes / 4);
}

class KernelWriter {
 public:
  KernelWriter(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan)
      : ir_(ir), layouts_(layouts), plan_(plan) {}

  Kernel write() {
    for (const int result : plan_.results) declare_reduction(result);
    if (!body_.empty()) body_ += kBarrier;
    for (const Phase& phase : plan_.phases) add_phase(phase);
    for (const int result : plan_.results) finish_reduction(result);

    Kernel kernel{name(), "", inputs_, static_cast<int>(inputs_.size()), plan_.tiles.area(), group_size()};
    kernel.slots.insert(kernel.slots.end(), plan_.results.begin(), plan_.results.end());
    Names arguments;
    for (size_t i = 0; i < kernel.slots.size(); ++i) {
      const std::string image = image_name(kernel.slots[i]);
      const bool placed = body_.find(image + "_place") != std::string::npos;
      kernel.placed |= placed ? 1U << i : 0;
      arguments.push_back(fmt::format("\n    __global {}uchar* restrict {}{}",
                                      i < inputs_.size() ? "const " : "", image,
                                      placed ? ", int2 " + image + "_place" : ""));
    }
    kernel.source = with_prelude(
        fmt::format("__kernel void {}({}) {{\n{}  const int tile_x = (uint)get_group_id(0) % {}u;\n"
                    "  const int tile_y = (uint)get_group_id(0) / {}u;\n{}}}\n",
                    kernel.name, join(arguments, ","), locals_, plan_.tiles.width, plan_.tiles.width, body_));
    kernel.summary = summary();
    return kernel;
  }

 private:
  /// From the ops' names, which are ours. The prefix keeps it apart from OpenCL's own functions.
  std::string name() const {
    constexpr size_t kMostOps = 3;
    Names ops = {"tb"};
    for (int stage = ir_[plan_.choice.first].stage; stage <= ir_[plan_.choice.last].stage; ++stage) {
      if (ops.size() > kMostOps) ops.pop_back();
      ops.push_back(ir_.pipeline->stages[stage].op->name);
    }
    return join(ops, "_");
  }

  int group_size() const {
    int most_blocks = 1;
    for (const Phase& phase : plan_.phases) most_blocks = std::max(most_blocks, phase.blocks.area());
    int size = plan_.choice.style.group_size;
    while (size > 32 && size / 2 >= most_blocks) size /= 2;
    return size;
  }

  std::string summary() const {
    Names blocks;
    for (const Phase& phase : plan_.phases)
      blocks.push_back(fmt::format("{}x{}", phase.block.width, phase.block.height));
    return fmt::format(
        "tiles of {}x{} for {} work-items, in blocks of {}{}", plan_.tile.width, plan_.tile.height,
        group_size(), join(blocks, " then "),
        plan_.local_bytes > 0 ? fmt::format(", with {} bytes of local memory", plan_.local_bytes) : "");
  }

  std::string image_name(int func) {
    const auto result = std::find(plan_.results.begin(), plan_.results.end(), func);
    if (result != plan_.results.end()) return fmt::format("out{}", result - plan_.results.begin());
    if (std::count(inputs_.begin(), inputs_.end(), func) == 0) inputs_.push_back(func);
    return fmt::format("in{}", std::find(inputs_.begin(), inputs_.end(), func) - inputs_.begin());
  }
  std::string tile_name(int func) const {
    return fmt::format("tile{}", plan_.phase_of(func) - plan_.phases.data());
  }

  std::string access(int memory, const std::string& type, const std::string& address, bool writes) {
    const bool is_tile = memory % 2 != 0;
    return fmt::format("*(__{} {}{}*)({} + {})", is_tile ? "local" : "global", writes ? "" : "const ", type,
                       is_tile ? tile_name(memory / 2) : image_name(memory / 2), address);
  }

  /// A wide load shrinks to the half or the word that is used.
  struct Span {
    int first = 3;
    int last = 0;
    int words() const { return first == last ? 1 : first / 2 == last / 2 ? 2 : 4; }
    int start() const { return first / words() * words(); }
  };

  std::string leaf(const Expr& value, const Names& operands, const std::map<int, Span>& spans) {
    const Node& node = value.node();
    if (node.code == Opcode::kVariable) {
      const Names own = {"tile_x", "tile_y", "column", "row", "block_x", "block_y"};
      const int number = node.with[0] - kFirstStep;
      return number < 0 ? own[node.with[0]]
                        : image_name(number / 2) + (number % 2 == 0 ? "_place.x" : "_place.y");
    }
    if (node.code == Opcode::kPart) {
      const Span& span = spans.at(node.in[0]);
      return span.words() == 1 ? operands[0]
                               : fmt::format("{}.s{}", operands[0], node.with[0] - span.start());
    }
    const Span span = spans.count(value.id()) != 0 ? spans.at(value.id()) : Span{0, 0};
    const std::string type = type_of_size(std::min(node.with[1], 4 * span.words()), node.with[2] != 0);
    const std::string address =
        span.start() > 0 ? fmt::format("{} + {}", operands[0], 4 * span.start()) : operands[0];
    return (span.words() > 1 ? type : "int") + " " + access(node.with[0], type, address, false);
  }

  std::string block_text(const BlockCode& code) {
    Pixel roots;
    for (const Store& store : code.stores) {
      roots.insert(roots.end(), store.words.begin(), store.words.end());
      roots.insert(roots.end(), {store.address, store.guard});
    }
    for (const auto& contribution : code.contributions) {
      for (const Expr& value : contribution.second) roots.insert(roots.end(), 2, value);
    }
    Graph& graph = *code.graph;
    const std::vector<int> uses = graph.use_counts(roots);
    std::map<int, Span> spans;
    for (int id = 0; id < graph.size(); ++id) {
      if (uses[id] == 0 || graph[id].code != Opcode::kPart) continue;
      Span& span = spans[graph[id].in[0]];
      span = {std::min(span.first, graph[id].with[0]), std::max(span.last, graph[id].with[0])};
    }
    const ExprText text(
        graph, roots, [&](const Expr& value, const Names& operands) { return leaf(value, operands, spans); },
        "    ");
    std::string lines = text.definitions();
    for (const Store& store : code.stores) {
      Names words;
      for (const Expr& word : store.words) words.push_back(text(word));
      const std::string type = type_of_size(store.bytes, false);
      lines +=
          fmt::format("    {}{} = ({})({});\n", store.guard.is(1) ? "" : "if (" + text(store.guard) + ") ",
                      access(store.memory, type, text(store.address), true), type, join(words, ", "));
    }
    for (const auto& [func, values] : code.contributions) lines += contribution_text(func, values, text);
    return lines;
  }

  void add_phase(const Phase& phase) {
    const BlockCode code = unroll(ir_, layouts_, plan_, phase);
    if (phase.func >= 0) {
      locals_ += fmt::format(
          "  __local int4 {0}_room[{1}];\n  __local uchar* const {0} = (__local uchar*){0}_room;\n",
          tile_name(phase.func), phase.pitch(ir_[phase.func]) / 16 * phase.rows());
    }
    body_ += fmt::format("  // Blocks of {}x{}, to {}.\n", phase.block.width, phase.block.height,
                         phase.func < 0 ? "the results" : tile_name(phase.func));
    body_ +=
        each_item(std::to_string(phase.blocks.area())) +
        fmt::format(
            " {{\n    const int column = (uint)item % {0}u;\n    const int row = (uint)item / {0}u;\n"
            "    const int block_x = tile_x * {1} + column;\n    const int block_y = tile_y * {2} + row;\n"
            "    if (block_x < {3} || block_x > {4} || block_y < {5} || block_y > {6}) continue;\n",
            phase.blocks.width, plan_.tile.width / phase.block.width, plan_.tile.height / phase.block.height,
            static_cast<int>(code.valid[kX].low), static_cast<int>(code.valid[kX].high),
            static_cast<int>(code.valid[kY].low), static_cast<int>(code.valid[kY].high)) +
        block_text(code) + "  }\n";
    if (phase.func >= 0) body_ += kBarrier;
    if (phase.filled) fill_border(phase);
  }

  void fill_border(const Phase& phase) {
    const AxisUse& border = *phase.filled;
    const Func& func = ir_[phase.func];
    const int margin = border.before + border.after;
    const int columns = phase.blocks.width * phase.block.width;
    Graph graph;
    const Expr place = graph.variable(kColumn, {-1.0 * border.before, border.size + border.after - 1.0});
    const Expr source = fold(place, border.size, border.border);
    const ExprText text(
        graph, {source}, [](const Expr&, const Names&) { return "column"; }, "    ");
    body_ += fmt::format("  const int {}_left = tile_x * {} + {};\n", tile_name(phase.func), plan_.tile.width,
                         phase.origin.x);
    const std::string left = tile_name(phase.func) + "_left";
    body_ += each_item(fmt::format("({0} < 0 || {0} + {1} > {2} ? {3} : 0)", left, columns, border.size,
                                   margin * phase.rows())) +
             fmt::format(
                 " {{\n    const int step = item % {} - {};\n    const int column = step < 0 ? step : {} + "
                 "step;\n{}",
                 margin, border.before, border.size, text.definitions()) +
             fmt::format(
                 "    const uint to = column - {0};\n    const uint from = {1} - {0};\n"
                 "    __local {2}* const line = (__local {2}*)({3} + item / {4} * {5});\n"
                 "    for (int c = 0; c < {6} && max(to, from) < {7}u; ++c) line[to * {6} + c] = line[from * "
                 "{6} + c];\n  }}\n",
                 left, text(source), type_of_size(CV_ELEM_SIZE1(func.type), false), tile_name(phase.func),
                 margin, phase.pitch(func), func.channels(), columns) +
             kBarrier;
  }

  // A work-item keeps a reduction's results in `NAME_mine`, and its work-group in `NAME_ours`.

  void declare_reduction(int result) {
    const Func& func = ir_[result];
    const std::string name = image_name(result);
    const bool floats = func.depth() == CV_32F;
    const bool counts = func.kind == Func::Kind::kHistogram;
    if (!func.is_reduction() || func.bins > kMostLocalBins) return;
    const size_t length = counts ? func.bins : func.pixel.size();
    const std::string start = func.kind == Func::Kind::kLeast ? "INT_MAX" : "0";
    locals_ += fmt::format("  __local {} {}_ours[{}];\n", floats ? "float" : "int", name,
                           floats ? group_size() : length);
    for (size_t c = 0; !counts && c < length; ++c)
      locals_ += fmt::format("  {} {}_mine{} = {};\n", floats ? "float" : "int", name, c, start);
    if (!floats)
      body_ += each_item(std::to_string(length)) + fmt::format(" {}_ours[item] = {};\n", name, start);
  }

  std::string contribution_text(int result, const Pixel& values, const ExprText& text) {
    const Func& func = ir_[result];
    const std::string name = image_name(result);
    std::string lines;
    for (size_t c = 0; c < values.size(); ++c) {
      if (func.kind == Func::Kind::kSums) {
        lines += fmt::format("    {}_mine{} += {};\n", name, c, text(values[c]));
      } else if (func.kind == Func::Kind::kHistogram && !values[c].is(-1)) {
        lines += fmt::format("    if ({0} >= 0) atomic_inc({1} + {0});\n", text(values[c]),
                             func.bins > kMostLocalBins ? "(__global int*)" + name : name + "_ours");
      } else if (func.kind == Func::Kind::kLeast && c % 2 == 0) {
        lines += fmt::format(
            "    if ({3} < {0}_mine{1} || ({3} == {0}_mine{1} && {4} < {0}_mine{2})) {0}_mine{1} = {3}, "
            "{0}_mine{2} = {4};\n",
            name, c, c + 1, text(values[c]), text(values[c + 1]));
      }
    }
    return lines;
  }

  /// In a loop, since PoCL takes minutes to compile a dozen loops with barriers one after another.
  void finish_float_sums(const std::string& name, size_t count) {
    Names mine;
    for (size_t c = 0; c < count; ++c) mine.push_back(fmt::format("{}_mine{}", name, c));
    body_ += fmt::format(
        "  const float {0}_mine[] = {{{2}}};\n"
        "  for (int c = 0; c < {1}; ++c) {{\n"
        "    const float sum = group_sum({0}_ours, {0}_mine[c]);\n"
        "    if (get_local_id(0) == 0) ((__global float*){0})[(int)get_group_id(0) * {1} + c] = sum;\n"
        "  }}\n",
        name, count, join(mine, ", "));
  }

  void finish_reduction(int result) {
    const Func& func = ir_[result];
    const std::string name = image_name(result);
    const size_t count = func.pixel.size();
    if (!func.is_reduction() || func.bins > kMostLocalBins) return;
    if (func.kind == Func::Kind::kHistogram) {
      body_ += kBarrier + each_item(std::to_string(func.bins)) +
               fmt::format(
                   "\n    if ({0}_ours[item] != 0) atomic_add((__global int*){0} + item, {0}_ours[item]);\n",
                   name);
      return;
    }
    if (func.depth() == CV_32F) return finish_float_sums(name, count);
    const bool adds = func.kind == Func::Kind::kSums;
    for (size_t c = 0; c < count; c += adds ? 1 : 2)
      body_ += fmt::format("  atomic_{2}({0}_ours + {1}, {0}_mine{1});\n", name, c, adds ? "add" : "min");
    body_ += kBarrier;
    for (size_t c = 0; !adds && c < count; c += 2)
      body_ += fmt::format("  if ({0}_mine{1} == {0}_ours[{1}]) atomic_min({0}_ours + {2}, {0}_mine{2});\n",
                           name, c, c + 1);
    if (!adds) body_ += kBarrier;
    body_ += each_item(std::to_string(count)) +
             fmt::format("\n    ((__global int*){0})[(int)get_group_id(0) * {1} + item] = {0}_ours[item];\n",
                         name, count);
  }

  const Ir& ir_;
  const std::vector<runtime::Layout>& layouts_;
  const KernelPlan& plan_;
  std::vector<int> inputs_;
  std::string locals_;
  std::string body_;
};

}  // namespace

std::string embedded_file(const std::string& name) {
  static const std::map<std::string, const char*> files = {
#include "embedded.inc"
  };
  return files.at(name);
}

Kernel emit_kernel(const Ir& ir, const std::vector<runtime::Layout>& layouts, const KernelPlan& plan) {
  return KernelWriter(ir, layouts, plan).write();
}

std::vector<Kernel> emit_library(const Ir& ir, const std::vector<runtime::Layout>& layouts, int func) {
  const LibraryCall& library = ir[func].library;
  std::map<std::string, int> defines = library.defines;
  defines["INPUT_ROWS"] = layouts[ir[func].inputs[0]].rows;
  defines["ALIGNMENT"] = layouts[func].alignment();
  std::string body;
  for (const auto& [name, value] : defines) body += fmt::format("#define {} {}\n", name, value);
  for (const std::string& file : library.files) body += "\n" + embedded_file(file);
  const std::string source = with_prelude(body);
  std::vector<int> funcs = ir[func].inputs;
  funcs.push_back(func);
  std::vector<Kernel> kernels;
  for (const LibraryCall::Launch& launch : library.launches) {
    kernels.push_back({launch.name, source, funcs, library.only_reads, launch.groups, launch.group_size,
                       1U << ir[func].inputs.size()});
  }
  return kernels;
}

}  // namespace tapibench::compiler
