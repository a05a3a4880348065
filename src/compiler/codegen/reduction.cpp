#include "compiler/codegen/reduction.hpp"

#include <fmt/format.h>

namespace tapibench::compiler {

namespace {

constexpr int kColumnBytes = 4;

/// Whether one pair of a value and its place comes before another.
Expr is_less(const Expr* a, const Expr* b) { return (a[0] < b[0]) | (equal(a[0], b[0]) & (a[1] < b[1])); }

}  // namespace

Reduction::Reduction(KernelContext& kernel, int func, int group_size)
    : kernel_(kernel), func_(kernel.ir[func]), group_size_(group_size), image_(kernel.image_memory(func)) {
  if (func_.bins > kMostLocalBins) return;
  KernelCode& code = kernel.code;
  const std::string name = code.memories[image_].name;
  local_memory_ = code.add_memory({name + "_group", Memory::Space::kLocal, true,
                                   kColumnBytes * (adds_floats() ? group_size : columns())});
  for (int column = 0; func_.bins == 0 && column < columns(); ++column) {
    const Type type = neutral().type();
    own_.push_back(code.add_variable(fmt::format("{}_own{}", name, column), Range::all(type), type));
    code.body.emplace_back(Let{own_.back(), neutral(), true});
  }
  if (needs_barrier())
    for_each_column([&](const Expr& column) {
      return Store{local_memory_, column * kColumnBytes, Element::kInt32, {neutral()}};
    });
}

Expr Reduction::neutral() const {
  if (func_.kind == Func::Kind::kLeast) return INT_MAX;
  return adds_floats() ? Expr(0.F) : Expr(0);
}

void Reduction::for_each_column(const std::function<Effect(const Expr&)>& effect) {
  const Expr column = kernel_.code.add_variable("column", {0, 1.0 * columns()});
  kernel_.code.body.emplace_back(Loop{column, columns(), true, {Straight{{effect(column)}}}});
}

Expr Reduction::load_local(const Expr& column) const {
  return kernel_.code.load(local_memory_, column * kColumnBytes,
                           adds_floats() ? Element::kFloat32 : Element::kInt32);
}

Store Reduction::to_row(const Expr& column, const Expr& value) const {
  return {image_,
          (kernel_.code.group * columns() + column) * kColumnBytes,
          adds_floats() ? Element::kFloat32 : Element::kInt32,
          {value}};
}

Pixel Reduction::combined(const Pixel& a, const Pixel& b) const {
  Pixel both;
  for (size_t c = 0; c < a.size(); ++c) {
    const size_t pair = c / 2 * 2;
    both.push_back(func_.kind == Func::Kind::kSums ? a[c] + b[c]
                                                   : select(is_less(&b[pair], &a[pair]), b[c], a[c]));
  }
  return both;
}

void Reduction::gather_unordered(const std::vector<Pixel>& partials, std::vector<Effect>& effects) {
  Pixel all = own_;
  for (const Pixel& partial : partials) all = combined(all, partial);
  for (size_t c = 0; c < own_.size(); ++c) effects.emplace_back(Assign{own_[c], all[c]});
}

void Reduction::gather(const std::vector<Pixel>& block, const std::function<Expr(int)>& is_pixel_inside,
                       std::vector<Effect>& effects) {
  Pixel of_block;
  for (size_t n = 0; n < block.size(); ++n) {
    const Expr is_inside = is_pixel_inside(static_cast<int>(n));
    const Pixel& pixel = block[n];
    if (func_.kind == Func::Kind::kHistogram) {
      const Expr counts = is_inside & (pixel[0] >= 0);
      const Expr address = min(pixel[0], func_.bins - 1) * kColumnBytes;
      if (!counts.is(0))
        effects.emplace_back(
            Atomic{Opcode::kAdd, local_memory_ >= 0 ? local_memory_ : image_, address, 1, counts});
    } else if (func_.kind == Func::Kind::kSums) {
      of_block.resize(pixel.size());
      for (size_t c = 0; c < pixel.size(); ++c) {
        const Expr term = select(is_inside, pixel[c], neutral());
        of_block[c] = n == 0 ? term : of_block[c] + term;
      }
    } else {
      of_block.resize(pixel.size(), INT_MAX);
      // Places grow with n, so the first of equal values stays.
      for (size_t c = 0; c < pixel.size(); c += 2) {
        const Expr value = select(is_inside, pixel[c], INT_MAX);
        of_block[c + 1] = n == 0 ? pixel[c + 1] : select(value < of_block[c], pixel[c + 1], of_block[c + 1]);
        of_block[c] = min(of_block[c], value);
      }
    }
  }
  gather_unordered({of_block}, effects);
}

/// There is no atomic for floats, so each column is added up by halves. They take turns in one loop, since
/// PoCL needs minutes to compile a dozen loops with barriers one after another.
void Reduction::finish_float_sums() {
  KernelCode& code = kernel_.code;
  const int sums = code.add_memory(
      {code.memories[image_].name + "_sums", Memory::Space::kPrivate, true, kColumnBytes * columns()});
  const auto store_float = [](int memory, const Expr& index, const Expr& value) {
    return Store{memory, index * kColumnBytes, Element::kFloat32, {value}};
  };
  Straight keep_sums;
  for (int column = 0; column < columns(); ++column)
    keep_sums.effects.emplace_back(store_float(sums, column, own_[column]));
  code.body.emplace_back(keep_sums);

  const Expr column = code.add_variable("column", {0, 1.0 * columns()});
  const Expr gap = code.add_variable("gap", {0, 1.0 * group_size_});
  const Expr halving = code.add_variable("halving", {0, 1.0 * group_size_});
  const Straight add_other_half{
      {store_float(local_memory_, code.item, load_local(code.item) + load_local(code.item + gap))}};
  const Loop halvings{halving,
                      std::ilogb(group_size_),
                      false,
                      {Barrier{}, If{code.item < gap, {add_other_half}}, Straight{{Assign{gap, gap >> 1}}}}};
  const Statements add_column = {
      Straight{
          {store_float(local_memory_, code.item, code.load(sums, column * kColumnBytes, Element::kFloat32))}},
      Let{gap, code.items >> 1, true}, halvings,
      // The first work-item has made the last addition itself.
      If{equal(code.item, 0), {Straight{{to_row(column, load_local(0))}}}}, Barrier{}};
  code.body.emplace_back(Loop{column, columns(), false, add_column});
}

void Reduction::finish() {
  if (local_memory_ < 0) return;
  if (adds_floats()) return finish_float_sums();
  Statements& body = kernel_.code.body;
  const bool takes_least = func_.kind == Func::Kind::kLeast;
  Straight values;
  Straight places;  // Only a work-item that has the least value offers its place.
  for (int c = 0; c < static_cast<int>(own_.size()); ++c) {
    const bool is_place = takes_least && c % 2 != 0;
    const Expr guard = is_place ? equal(own_[c - 1], load_local(c - 1)) : truth(true);
    (is_place ? places : values)
        .effects.emplace_back(Atomic{takes_least ? Opcode::kMin : Opcode::kAdd, local_memory_,
                                     c * kColumnBytes, own_[c], guard});
  }
  body.insert(body.end(), {values, Barrier{}});
  if (takes_least) body.insert(body.end(), {places, Barrier{}});
  for_each_column([&](const Expr& column) -> Effect {
    if (func_.bins == 0) return to_row(column, load_local(column));
    return Atomic{Opcode::kAdd, image_, column * kColumnBytes, load_local(column),
                  !equal(load_local(column), 0)};
  });
}

}  // namespace tapibench::compiler
