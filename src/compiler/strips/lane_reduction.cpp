#include "compiler/strips/lane_reduction.hpp"

#include <fmt/format.h>

namespace tapibench::compiler::strips {

LaneReduction::LaneReduction(KernelContext& kernel, Vectors& vectors, int func)
    : vectors_(vectors), reduction_(kernel, func, kernel.plan.choice.config.group_size) {
  if (kernel.ir[func].bins > 0 || !kernel.plan.choice.config.has_one_item()) return;
  const Expr neutral = reduction_.neutral();
  for (size_t column = 0; column < kernel.ir[func].pixel.size(); ++column) {
    own_.push_back(kernel.code.add_variable(fmt::format("f{}_lanes{}", func, column),
                                            Range::all(neutral.type()), neutral.type(), vectors.lanes()));
    kernel.code.body.emplace_back(Let{own_.back(), neutral, true});
  }
}

std::vector<Pixel> LaneReduction::pixels_of(const Pixel& vectors) const {
  std::vector<Pixel> pixels(vectors_.lanes());
  for (int lane = 0; lane < vectors_.lanes(); ++lane) {
    for (const Expr& vector : vectors) pixels[lane].push_back(vectors_.lane(vector, lane));
  }
  return pixels;
}

void LaneReduction::gather(const std::vector<Pixel>& block, const Expr& x, const Expr& width,
                           const Expr& counts, std::vector<Effect>& effects) {
  if (own_.empty()) {
    std::vector<Pixel> pixels;
    for (const Pixel& vectors : block) {
      for (const Pixel& pixel : pixels_of(vectors)) pixels.push_back(pixel);
    }
    const auto is_inside = [&](int pixel) { return counts & (x + pixel < width); };
    return reduction_.gather(pixels, is_inside, effects);
  }
  Pixel totals = own_;
  for (size_t index = 0; index < block.size(); ++index) {
    const VectorValue columns =
        VectorValue::run(x + static_cast<int>(index) * vectors_.lanes(), vectors_.lanes());
    const Expr is_inside = counts & vectors_.combine(Opcode::kLess, columns, width).base;
    Pixel counted;
    for (const Expr& term : block[index]) counted.push_back(select(is_inside, term, reduction_.neutral()));
    totals = reduction_.combined(totals, counted);
  }
  for (size_t column = 0; column < own_.size(); ++column)
    effects.emplace_back(Assign{own_[column], totals[column]});
}

void LaneReduction::finish(Statements& body) {
  if (!own_.empty()) {
    Straight across_lanes;
    reduction_.gather_unordered(pixels_of(own_), across_lanes.effects);
    body.emplace_back(std::move(across_lanes));
  }
  reduction_.finish();
}

}  // namespace tapibench::compiler::strips
