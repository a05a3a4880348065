// A strip's reads where a border remaps their columns.
#include "compiler/strips/strip_values.hpp"

namespace tapibench::compiler::strips {

Expr StripValues::read(Context& context, const Expr& reader) {
  const Expr coordinate = reader.operand(kX);
  const Source source{reader.node().as<Read>().func, reader.node().as<Read>().channel};
  const VectorValue y = evaluate(context, reader.operand(kY));
  const auto anywhere = [&] { return value_at(source, {evaluate(context, coordinate), y}); };
  const bool is_along_row = may_be_remapped(coordinate) && context.place[kX].is_ramp() && y.is_scalar();
  const auto inner =
      is_along_row ? inner_coordinate(kernel_, vectors_, coordinate, context.place) : std::nullopt;
  if (!inner || !inner->value.is_ramp()) return anywhere();

  const std::optional<EdgeBlocks> edges = edge_blocks_of(context, coordinate, *inner);
  Expr value = value_at(source, {inner->value, y});
  if (!edges) return vectors_.usually(inner->holds, value, without_carrying(anywhere));
  for (const auto& [block, x] : *edges)
    value = select(equal(turn_.block, block), value_at(source, {x, y}), value);
  return value;
}

Expr StripValues::in_block(const Expr& value, int block) const {
  const auto replace = [&](const Expr& one) {
    return is_same(one, turn_.block) ? std::optional<Expr>(block) : std::nullopt;
  };
  return Copier(*kernel_.code.pool, replace, true)(value);
}

/// A block at an edge already has the pixels that stand for those outside, or can load them as it does the
/// others. Where the image's size is known, it is known too which they are. Nothing if it is not, or if the
/// edges are many blocks wide.
std::optional<StripValues::EdgeBlocks> StripValues::edge_blocks_of(const Context& context,
                                                                   const Expr& coordinate,
                                                                   const InnerCoordinate& inner) {
  constexpr size_t kMostEdgeBlocks = 4;
  EdgeBlocks edges;
  int first = 0;
  auto last = static_cast<int>(turn_.block.range().high);
  // The blocks that are not at an edge lie side by side, so the search goes inward from both ends.
  for (const bool is_at_start : {true, false}) {
    for (; first <= last; is_at_start ? ++first : --last) {
      const int block = is_at_start ? first : last;
      const Expr is_inner = in_block(inner.holds, block);
      if (is_inner.is(1)) break;
      const auto remapped =
          is_inner.is(0) ? remapped_in_block(context, coordinate, inner.value, block) : std::nullopt;
      if (!remapped || edges.size() == kMostEdgeBlocks) return std::nullopt;
      edges.emplace_back(block, *remapped);
    }
  }
  const auto is_as_inner = [&](const auto& edge) { return edge.second.offsets == inner.value.offsets; };
  edges.erase(std::remove_if(edges.begin(), edges.end(), is_as_inner), edges.end());
  return edges;
}

std::optional<VectorValue> StripValues::remapped_in_block(const Context& context, const Expr& coordinate,
                                                          const VectorValue& inner, int block) {
  const Expr start = in_block(context.place[kX].base, block);
  const Expr inner_start = in_block(inner.base, block);
  if (!start.is_constant() || !inner_start.is_constant()) return std::nullopt;
  VectorValue remapped = inner;
  for (size_t lane = 0; lane < remapped.offsets.size(); ++lane) {
    const Expr x = start + context.place[kX].offsets[lane];
    if (inside(x, kernel_.size_of(context.func).width).is(0)) continue;  // Nothing reads that lane.
    const auto own = inner_coordinate(kernel_, vectors_, coordinate, {x, context.place[kY]});
    if (!own || !own->value.is_scalar() || !own->value.base.is_constant()) return std::nullopt;
    remapped.offsets[lane] = static_cast<int>(own->value.base.constant() - inner_start.constant());
  }
  return remapped;
}

}  // namespace tapibench::compiler::strips
