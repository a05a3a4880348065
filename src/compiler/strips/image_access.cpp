#include "compiler/strips/image_access.hpp"

#include <numeric>

#include "compiler/codegen/block_memory.hpp"
#include "compiler/codegen/lane_types.hpp"

namespace tapibench::compiler::strips {

namespace {

constexpr int kWordBytes = 4;

/// Padding may hold any value, so a vector is clamped as far as its lanes' type reaches, and not its range.
Expr within_size(const Expr& index, const Expr& size) {
  if (index.lanes() == 1) return clamp(index, 0, size - 1);
  const Range range = range_of(type_of_lanes(index));
  const auto limited = [&](Opcode code, const Expr& value, const Expr& limit, Range result) {
    return value.pool()->add({code, Type::kInt, {}, result, value.lanes()}, {value, limit});
  };
  const Expr above = range.low < 0 ? limited(Opcode::kMax, index, 0, {0, range.high}) : index;
  if (range.high < size.range().low) return above;
  return limited(Opcode::kMin, above, size - 1, {0, std::min(range.high, size.range().high - 1)});
}

/// An index without the limits that `within_size` sets anyway, as a vector plus a constant.
VectorValue without_clamp(Expr index, const Expr& size) {
  const auto has_limit = [&](Opcode code, const Expr& limit) {
    return index.has(code) && (is_same(index.operand(0), limit) || is_same(index.operand(1), limit));
  };
  while (has_limit(Opcode::kMin, size - 1) || has_limit(Opcode::kMax, 0))
    index = index.operand(index.operand(0).lanes() > 1 ? 0 : 1);
  return {index, {0}};
}

}  // namespace

ImageAccess::Layout ImageAccess::layout_of(int id) {
  const Func& func = kernel_.ir[id];
  const RowLayout& rows = kernel_.lowered.layouts[id];
  const int memory = kernel_.image_memory(id);
  const std::vector<Expr> place = kernel_.code.memories[memory].place;
  const Expr bytes = rows.row_bytes(kernel_.size_of(id).width, func.pixel_bytes());
  const Element element = func.depth() == CV_32F ? Element::kFloat32 : element_of_type(func.type);
  const Expr length = bytes >> std::ilogb(bytes_of(element));
  int multiple = length.is_constant() ? static_cast<int>(length.constant()) : 1;
  if (!length.is_constant() && rows.padding != runtime::Padding::kNone)
    multiple = rows.is_private() ? runtime::kWidestBlock : runtime::kVectorBytes / bytes_of(element);
  const int alignment = length.is_constant() || rows.padding != runtime::Padding::kNone ? rows.alignment : 1;
  return {memory,
          element,
          func.channels(),
          place.empty() ? bytes : place[0],
          place.empty() ? 0 : place[1],
          length,
          std::max(alignment, bytes_of(element)),
          multiple};
}

ImageAccess::Pieces ImageAccess::pieces_for(const Layout& layout, int stride) const {
  const int element_bytes = bytes_of(layout.element);
  // A CPU moves any vector from any address. A GPU's loads are only as wide as they are aligned.
  const int most_lanes =
      is_for_cpu() ? kMostLanes : std::max(std::max(layout.alignment, kWordBytes) / element_bytes, 2);
  const int aligned_lanes = std::gcd(stride, most_lanes);
  if (aligned_lanes == 1) return {most_lanes, element_bytes, false};
  const int bytes = aligned_lanes * element_bytes;
  return {aligned_lanes, layout.alignment < bytes ? layout.alignment : 0,
          layout.length_multiple % aligned_lanes == 0};
}

Expr ImageAccess::row_start(int func, const Layout& layout, const Expr& y) {
  return within_size(y, kernel_.size_of(func).height) * layout.step + layout.offset;
}

Expr ImageAccess::add_load(Opcode code, int func, const Load& load, int lanes,
                           const std::vector<Expr>& operands) const {
  Range range = kernel_.ir[func].ranges.at(0);
  for (const Range& of_channel : kernel_.ir[func].ranges) range = range.with(of_channel);
  const Type type = load.element == Element::kFloat32 ? Type::kFloat : Type::kInt;
  return kernel_.code.pool->add({code, type, load, range, lanes}, operands);
}

Expr ImageAccess::load_ramp(int func, int channel, const VectorValue& x, const Expr& y) {
  const Layout layout = layout_of(func);
  const Expr row = row_start(func, layout, y);
  const Expr first = x.base * layout.channels;
  const std::optional<Linear> form = linear_form(first);
  const Pieces pieces = pieces_for(layout, first.is(0) ? kMostLanes : form ? form->scale : 1);
  const Load load{layout.memory, layout.element, pieces.alignment};
  std::vector<Pick> picks;
  // A GPU's work-items go in step, so all would pay for the way around a row's end. Pixels need none.
  if (!is_for_cpu() && !pieces.fit_in_row && bytes_of(layout.element) == kWordBytes) {
    for (const int offset : x.offsets) picks.push_back({gather(func, channel, x.base + offset, y)});
    return vectors_.assemble(picks, vectors_.lanes());
  }
  int loaded_start = 0;
  for (const int offset : x.offsets) {
    const int element = offset * layout.channels + channel;
    const int start = floor_divide(element, pieces.lanes) * pieces.lanes;
    Expr piece = picks.empty() ? Expr() : picks.back().from;
    if (picks.empty() || start != loaded_start) {
      const Expr index = first + start;
      const Expr last_index = layout.length - pieces.lanes;
      piece = pieces.fit_in_row || index.range().within(0, last_index.range().low)
                  ? add_load(Opcode::kLoad, func, load, pieces.lanes,
                             {row + clamp(index, 0, last_index) * bytes_of(layout.element)})
                  : add_load(Opcode::kLoad, func, load, pieces.lanes, {row, index, layout.length});
    }
    loaded_start = start;
    picks.push_back({piece, element - start});
  }
  return vectors_.assemble(picks, vectors_.lanes());
}

Expr ImageAccess::gather(int id, int channel, const Expr& x, const Expr& y) {
  const Func& func = kernel_.ir[id];
  const Layout layout = layout_of(id);
  const Expr row = row_start(id, layout, y);
  const Expr column = within_size(x, kernel_.size_of(id).width) * func.pixel_bytes();
  const int element_bytes = bytes_of(layout.element);
  const int byte = channel * element_bytes;
  if (row.lanes() + column.lanes() == 2)
    return kernel_.code.load(layout.memory, row + column + byte, layout.element);
  const bool is_table = func.size.height.is(1) && func.channels() == 1;
  if (is_for_cpu() && func.pixel_bytes() < kWordBytes && x.lanes() > 1 && !is_table &&
      layout.length.range().low * element_bytes >= kWordBytes)
    return gather_from_words(id, channel, row, x);
  const Expr start = row.lanes() == 1 ? row : 0;
  const Expr distances = row.lanes() == 1 ? column : row + column;
  // Channels that lie in one aligned word are gathered together.
  const int word_bytes = std::gcd(std::gcd(func.pixel_bytes(), layout.alignment), kWordBytes);
  if (word_bytes <= element_bytes)
    return add_load(Opcode::kGather, id, {layout.memory, layout.element}, vectors_.lanes(),
                    {start + byte, distances});
  const Element word = word_bytes == kWordBytes ? Element::kInt32 : Element::kUint16;
  const Expr words = kernel_.code.pool->add(
      {Opcode::kGather, Type::kInt, Load{layout.memory, word}, range_of_element(word), vectors_.lanes()},
      {start + byte / word_bytes * word_bytes, distances});
  return known_within(unpack(words, byte % word_bytes * CHAR_BIT, func.depth()), func.ranges[channel]);
}

Expr ImageAccess::gather_from_words(int id, int channel, const Expr& row, const Expr& x) {
  const Func& func = kernel_.ir[id];
  const Layout layout = layout_of(id);
  const Expr width = kernel_.size_of(id).width;
  ExprPool& pool = *kernel_.code.pool;
  const VectorValue index = without_clamp(x, width);
  const int offset = index.offsets[0];
  const int pixels_in_word = kWordBytes / func.pixel_bytes();
  const int start = floor_divide(offset, pixels_in_word) * pixels_in_word;

  const auto byte_of = [&](int constant) {
    return within_size(index.base + constant, width) * func.pixel_bytes();
  };
  const Expr first_byte = min(byte_of(start), layout.length * bytes_of(layout.element) - kWordBytes);
  const Expr words = pool.add({Opcode::kGather, Type::kInt, Load{layout.memory, Element::kInt32, 1},
                               Range::all(Type::kInt), vectors_.lanes()},
                              {row.lanes() == 1 ? row : 0, row.lanes() == 1 ? first_byte : row + first_byte});
  const Expr bits = known_within(byte_of(offset) - first_byte, {0, kWordBytes - 1}) * CHAR_BIT;
  const Expr pixels = pool.add(
      {Opcode::kShiftRight, Type::kInt, {}, Range::all(Type::kInt), vectors_.lanes()}, {words, bits});
  return known_within(unpack(pixels, channel * bytes_of(layout.element) * CHAR_BIT, func.depth()),
                      func.ranges[channel]);
}

Expr ImageAccess::load(int func, int channel, const Place& place) {
  if (place[kX].is_ramp() && place[kY].is_scalar())
    return load_ramp(func, channel, place[kX], place[kY].base);
  return gather(func, channel, vectors_.materialise(place[kX]), vectors_.materialise(place[kY]));
}

void ImageAccess::store(int func, const Expr& x, const Expr& y, const std::vector<Pixel>& values,
                        const Expr& guard, std::vector<Effect>& effects) {
  const Layout layout = layout_of(func);
  const int elements = static_cast<int>(values.size()) * vectors_.lanes() * layout.channels;
  const Pieces pieces = pieces_for(layout, elements);
  for (int start = 0; start < elements; start += pieces.lanes) {
    std::vector<Pick> picks;
    for (int element = start; element < start + pieces.lanes; ++element) {
      const int pixel = element / layout.channels;
      picks.push_back(
          {values[pixel / vectors_.lanes()][element % layout.channels], pixel % vectors_.lanes()});
    }
    const Expr index = x * layout.channels + start;
    VectorStore store{layout.memory,
                      y * layout.step + layout.offset,
                      index,
                      std::nullopt,
                      layout.element,
                      pieces.lanes,
                      pieces.alignment,
                      vectors_.assemble(picks, pieces.lanes),
                      guard & (index < layout.length)};
    if (!pieces.fit_in_row && !(index + pieces.lanes <= layout.length).is(1)) store.length = layout.length;
    if (!store.guard.is(0)) effects.emplace_back(store);
  }
}

}  // namespace tapibench::compiler::strips
