#include "pipeline/spec/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tapibench::spec {

namespace {

double value_of(const ops::Formula& formula) { return ops::evaluate(formula, nullptr); }
ops::Formula rounded_down(const ops::Formula& number) {
  return ops::combined(ops::Term::Does::kFloor, number);
}

}  // namespace

PlaceScale::PlaceScale(const Field& field) : field_(field) {
  if (!field.node().is_map()) field.mismatch("like {from: 1280x720, to: $size}");
  field.require_map({"from", "to", "only", "scale"});
  const auto size_at = [&](const char* key) {
    const Node* const node = field.node().find(key);
    if (node == nullptr) field.fail("needs `from` and `to`, as in {from: 1280x720, to: $size}");
    const std::vector<double> sides = field.with(*node).pair(true);
    if (std::min(sides[0], sides[1]) < 1) field.with(*node).mismatch("a size of at least 1x1");
    const Names texts = number_texts(*node);
    const auto side = [&](size_t axis, const std::string& text) {
      return has_side(text) ? parse_formula(text, nullptr).value() : ops::constant_formula(sides[axis]);
    };
    return Formulas{side(0, texts.front()), side(1, texts.back())};
  };
  from_ = size_at("from");
  to_ = size_at("to");
  const Node* const scale = field.node().find("scale");
  can_scale_ = scale == nullptr || field.with(*scale).boolean();
  if (!can_scale_ && (value_of(from_[0]) != value_of(to_[0]) || value_of(from_[1]) != value_of(to_[1])))
    field.fail(fmt::format(
        "hold only at {}x{}, and cannot be scaled to {}x{}; record the program again at that size",
        value_of(from_[0]), value_of(from_[1]), value_of(to_[0]), value_of(to_[1])));
  if (const Node* const only = field.node().find("only")) {
    scales_source_ = field.with(*only).choice({"src", "dst"}) == 0;
    scales_output_ = !scales_source_;
  }
}

ops::Formula PlaceScale::scaled(const ops::Formula& number, size_t axis) const {
  using Does = ops::Term::Does;
  constexpr double kFarthest = 1 << 28;
  // A whole number is multiplied first, so that it stays whole where it can. Any other keeps its every bit
  // between equal sizes, where the ratio is 1.
  const ops::Formula moved =
      value_of(number) == std::floor(value_of(number))
          ? ops::combined(Does::kDivide, ops::combined(Does::kMultiply, number, to_[axis]), from_[axis])
          : ops::combined(Does::kMultiply, number, ops::combined(Does::kDivide, to_[axis], from_[axis]));
  if (std::abs(value_of(moved)) > std::max(kFarthest, std::abs(value_of(number))))
    field_.fail(
        fmt::format("would take {} to {}, which is beyond any picture", value_of(number), value_of(moved)));
  return moved;
}

void PlaceScale::scale(ops::Kind kind, Formulas& numbers) const {
  using Does = ops::Term::Does;
  if (scales_source_ != scales_output_) field_.fail("has `only`, which is for a warp's M");
  const bool is_whole = kind != ops::Kind::kPlace && kind != ops::Kind::kReal;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const bool is_side = kind == ops::Kind::kRect && i >= 2 && value_of(numbers[i]) > 0;
    // A length has no direction, and takes the smaller factor.
    numbers[i] = numbers.size() == 1 ? ops::combined(Does::kMin, scaled(numbers[i], 0), scaled(numbers[i], 1))
                                     : scaled(numbers[i], i % 2);
    if (is_whole) numbers[i] = rounded_down(numbers[i]);
    if (is_side) numbers[i] = ops::combined(Does::kMax, numbers[i], ops::constant_formula(1));
  }
}

void PlaceScale::scale_polygons(Formulas& numbers) const {
  constexpr size_t kNumbersOfCorner = 3;
  for (size_t corner = 0; corner < numbers.size(); corner += kNumbersOfCorner) {
    for (const size_t axis : {0, 1})
      numbers[corner + axis] = rounded_down(scaled(numbers[corner + axis], axis));
  }
}

void PlaceScale::scale_transform(Formulas& numbers, bool is_inverse) const {
  using Does = ops::Term::Does;
  constexpr size_t kColumns = 3;
  // Its columns take one picture's x and y, and its rows give the other's.
  const bool scales_columns = is_inverse ? scales_output_ : scales_source_;
  const bool scales_rows = is_inverse ? scales_source_ : scales_output_;
  const ops::Formula one = ops::constant_formula(1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const size_t row = i / kColumns;
    const size_t column = i % kColumns;
    const ops::Formula row_factor = scales_rows && row < 2 ? scaled(one, row) : one;
    const ops::Formula column_factor = scales_columns && column < 2 ? scaled(one, column) : one;
    numbers[i] =
        ops::combined(Does::kMultiply, numbers[i], ops::combined(Does::kDivide, row_factor, column_factor));
  }
}

void as_formulas(std::vector<double>& numbers, const std::function<void(PlaceScale::Formulas&)>& change) {
  PlaceScale::Formulas formulas;
  for (const double number : numbers) formulas.push_back(ops::constant_formula(number));
  change(formulas);
  std::transform(formulas.begin(), formulas.end(), numbers.begin(), value_of);
}

}  // namespace tapibench::spec
