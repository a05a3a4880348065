#include "compiler/schedule/layouts.hpp"

namespace tapibench::compiler {

using runtime::Padding;

Expr RowLayout::row_bytes(const Expr& width, int pixel_bytes) const {
  switch (padding) {
    case Padding::kToBlocks:
      return pieces(width, runtime::kWidestBlock) * (runtime::kWidestBlock * pixel_bytes);
    case Padding::kToVectors:
      return pieces(width * pixel_bytes, runtime::kVectorBytes) * runtime::kVectorBytes;
    default:
      return width * pixel_bytes;
  }
}

std::vector<RowLayout> choose_layouts(const Ir& ir, const std::vector<FuncFacts>& facts, bool fuses) {
  std::vector<RowLayout> layouts(ir.size());
  // To OpenCV a padded image is a ROI, and its filters would read the padding. But kernels must know how rows
  // are aligned, so where the width varies they get whole vectors, and OpenCV a func of its own.
  const auto expose = [&](int id) {
    if (id < 0) return;
    const Func& func = ir[id];
    const Expr& width = func.size.width;
    const auto row_bytes = static_cast<int64_t>(width.constant()) * func.pixel_bytes();
    layouts[id].padding = width.is_constant() || func.is_for_calls ? Padding::kNone : Padding::kToVectors;
    if (width.is_constant()) layouts[id].alignment = runtime::Layout::alignment_of(row_bytes);
  };
  for (int id = 0; id < ir.size(); ++id) {
    const Func& func = ir[id];
    if (!facts[id].live) continue;
    if (func.is_reduction()) layouts[id] = {Padding::kNone, static_cast<int>(sizeof(int32_t))};
    if (func.is_for_calls || func.kind == Func::Kind::kShared) expose(id);
    if (func.kind == Func::Kind::kShared) expose(func.source.func);
    if (func.kind != Func::Kind::kCall) continue;
    for (const Image& read : ir.calls[func.call].reads) expose(read.func);
    for (const auto& start : ir.calls[func.call].starts) expose(start.second.func);
  }
  for (const Ir::State& state : ir.states) {
    expose(state.before);
    expose(state.after);
  }
  for (size_t i = 0; fuses && i < ir.graph->inputs.size(); ++i) expose(static_cast<int>(i));
  for (size_t i = 0; fuses && i < ir.outputs.size(); ++i) expose(ir.outputs[i].func);
  return layouts;
}

}  // namespace tapibench::compiler
