#include "compiler/codegen/block_memory.hpp"

#include <numeric>

namespace tapibench::compiler {

namespace {

constexpr int kBytesInWord = 4;
constexpr int kBitsInByte = 8;

/// As many elements as fill `bytes`, with the first lowest.
Expr pack(const Expr* elements, int element_bytes, int bytes) {
  if (bytes == element_bytes) return bits_of(*elements);
  const int half = bytes / 2;
  const int unit = 1 << (kBitsInByte * half);
  const Expr low = pack(elements, element_bytes, half) & (unit - 1);
  return pack(elements + half / element_bytes, element_bytes, half) * unit + low;
}

Element unsigned_element(int bytes) {
  if (bytes >= kBytesInWord) return Element::kInt32;
  return bytes == 1 ? Element::kUint8 : Element::kUint16;
}

}  // namespace

Expr unpack(const Expr& word, int shift, int depth) {
  switch (depth) {
    case CV_8U:
      return (word >> shift) & 0xFF;
    case CV_16U:
      return (word >> shift) & 0xFFFF;
    case CV_16S:  // The lower half is first moved up, so that the shift brings its sign down.
      return (shift == 0 ? word * 0x10000 : word) >> 16;
    case CV_32F:
      return float_of_bits(word);
    default:
      return word;
  }
}

Element element_of_type(int opencv_type) {
  return CV_MAT_DEPTH(opencv_type) == CV_16S ? Element::kInt16 : unsigned_element(CV_ELEM_SIZE1(opencv_type));
}

std::optional<int> BlockAxis::distance_to(const Expr& coordinate) const {
  const auto form = linear_form(coordinate);
  if (!form || !is_same(form->variable, in_image) || form->scale != side) return std::nullopt;
  return form->offset - origin;
}

BlockMemory::Row BlockMemory::image_row(int func, const Expr& y) {
  const RowLayout& layout = kernel_.lowered.layouts[func];
  const int memory = kernel_.image_memory(func);
  const Expr width = kernel_.size_of(func).width;
  const Expr bytes = layout.row_bytes(width, kernel_.ir[func].pixel_bytes());
  const std::vector<Expr> place = kernel_.code.memories[memory].place;
  return {memory, place.empty() ? y * bytes : y * place[0] + place[1], width, bytes, layout.alignment};
}

BlockMemory::Row BlockMemory::tile_row(const Phase& owner, const Expr& row) const {
  const int pitch = owner.pitch(kernel_.ir[owner.func]);
  return {kernel_.tile_memory(owner.func), row * pitch, owner.columns(), pitch, runtime::kVectorBytes};
}

Expr BlockMemory::within_tile(int axis, const Expr& coordinate) const {
  const BlockAxis& own = axes_[axis];
  if (const auto distance = own.distance_to(coordinate))
    return own.in_tile * own.side + (*distance + own.origin);
  return coordinate - kernel_.tile_index[axis] * kernel_.tile_side(axis);
}

Expr BlockMemory::load(int func, int channel, Expr x, const Expr& y) {
  const Func& source = kernel_.ir[func];
  const Phase* const owner = is_tile(func) ? kernel_.plan.phase_of(func) : nullptr;
  const Row row = owner != nullptr
                      ? tile_row(*owner, clamp(within_tile(kY, y) - owner->origin.y, 0, owner->rows() - 1))
                      : image_row(func, clamp(y, 0, kernel_.size_of(func).height - 1));
  if (owner != nullptr) x = within_tile(kX, x) - owner->origin.x;
  // The element is `byte` past `base`, which is a multiple of `stride`.
  const int pixel_bytes = source.pixel_bytes();
  const int element_bytes = CV_ELEM_SIZE1(source.type);
  const auto form = x.is_constant() ? Linear{0, 0, static_cast<int>(x.constant())} : linear_form(x);
  const Expr base = (form ? form->variable * form->scale : clamp(x, 0, row.pixels - 1)) * pixel_bytes;
  const int stride = (form ? form->scale : 1) * pixel_bytes;
  const int byte = (form ? form->offset * pixel_bytes : 0) + channel * element_bytes;
  const int aligned = std::gcd(stride, row.alignment);
  const int bytes = aligned >= kBytesInWord ? aligned : element_bytes;
  const int start = floor_divide(byte, bytes) * bytes;
  const Expr address = row.start + (form ? clamp(base + start, 0, row.bytes - bytes) : base + start);
  if (bytes < kBytesInWord) return kernel_.code.load(row.memory, address, element_of_type(source.type));

  Expr word = kernel_.code.load(row.memory, address, Element::kInt32, bytes / kBytesInWord);
  if (bytes > kBytesInWord)
    word = word.pool()->add({Opcode::kLane, Type::kInt, Lane{(byte - start) / kBytesInWord}, word.range()},
                            {word});
  return unpack(word, (byte - start) % kBytesInWord * kBitsInByte, source.depth());
}

void BlockMemory::store(int id, const std::vector<Pixel>& block, std::vector<Effect>& effects) {
  const Func& func = kernel_.ir[id];
  const bool to_tile = phase_.func != Phase::kResults;
  const auto [width, height] = phase_.block;
  const int element_bytes = CV_ELEM_SIZE1(func.type);
  const int stride = width * func.pixel_bytes();
  const Expr base = (to_tile ? axes_[kX].in_tile * width : axes_[kX].corner) * func.pixel_bytes();
  const Expr plane_height = kernel_.domain_of(id).height;
  for (int line = 0; line < height * func.planes; ++line) {
    const int j = line / func.planes;
    const int plane = line % func.planes;
    Pixel elements;
    for (int i = 0; i < width; ++i)
      std::copy_n(&block[j * width + i][plane * func.channels()], func.channels(),
                  std::back_inserter(elements));
    const Expr y = axes_[kY].corner + j;
    const Row row =
        to_tile ? tile_row(phase_, axes_[kY].in_tile * height + j) : image_row(id, y + plane_height * plane);
    const int bytes = std::gcd(stride, row.alignment);
    for (int start = 0; start < stride; start += bytes) {
      Store store{row.memory, row.start + (base + start), unsigned_element(bytes)};
      // The block's own corner is within the image.
      if (!to_tile && j > 0) store.guard = y < plane_height;
      if (!to_tile && start > 0) store.guard = store.guard & (base + start < row.bytes);
      for (int word = 0; word < bytes; word += kBytesInWord)
        store.lanes.push_back(
            pack(&elements[(start + word) / element_bytes], element_bytes, std::min(bytes, kBytesInWord)));
      if (!store.guard.is(0)) effects.emplace_back(std::move(store));
    }
  }
}

}  // namespace tapibench::compiler
