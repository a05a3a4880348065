// The sum, the least or the greatest of a run of pixels, in a strip.
#include <fmt/format.h>

#include "compiler/strips/strip_values.hpp"

namespace tapibench::compiler::strips {

namespace {

/// Up to this length, doubling saves no shuffle.
constexpr int kLongestPlainWindow = 4;
/// A running sum computes two rows in each turn, which only a window this long repays.
constexpr int kShortestRunningSum = 6;

}  // namespace

Expr StripValues::window(const Read& run, Type type, const Place& place) {
  // Floats are added in the order that every other schedule has.
  const bool is_in_any_order = type == Type::kInt || run.combine != Opcode::kAdd;
  if (is_in_any_order && run.axis == kX && run.count > kLongestPlainWindow &&
      spans_.shared_across(run.func, place[kX]))
    return by_doubling(run, place);
  const std::optional<Linear> row = place[kY].is_scalar() ? linear_form(place[kY].base) : std::nullopt;
  const bool slides = kernel_.plan.choice.config.slides && may_carry_ && run.axis == kY && row &&
                      is_same(row->variable, turn_.row) && row->scale == run.stride &&
                      is_same_in_every_turn(place[kX]);
  if (slides && type == Type::kInt && run.combine == Opcode::kAdd && run.count >= kShortestRunningSum)
    return running_sum(run, place);
  return by_halves(run, place, 0, run.count);
}

Expr StripValues::tap(const Read& run, const Place& place, int index) {
  Place moved = place;
  moved[run.axis] = vectors_.combine(Opcode::kAdd, place[run.axis], Expr(index * run.stride));
  return at(run.func, run.channel, moved);
}

Expr StripValues::by_halves(const Read& run, const Place& place, int first, int count) {
  if (count == 1) return tap(run, place, first);
  const Expr before = by_halves(run, place, first, count / 2);
  return make(run.combine, before, by_halves(run, place, first + count / 2, count - count / 2));
}

/// A window is its even taps with its odd ones, and those are one window of twice the stride, at two places.
/// So each doubling of its length takes one more shuffle.
Expr StripValues::by_doubling(const Read& run, const Place& place) {
  if (run.count <= kLongestPlainWindow) return by_halves(run, place, 0, run.count);
  Source every_other = run;
  every_other.count = run.count / 2;
  every_other.stride = 2 * run.stride;
  const Expr even = value_at(every_other, place);
  const Expr odd =
      value_at(every_other, {vectors_.combine(Opcode::kAdd, place[kX], Expr(run.stride)), place[kY]});
  const Expr pairs = make(run.combine, even, odd);
  return run.count % 2 == 0 ? pairs : make(run.combine, pairs, tap(run, place, run.count - 1));
}

/// Each turn adds the row that enters the window, and takes off the one that has left it.
Expr StripValues::running_sum(const Read& run, const Place& place) {
  const Key key = key_of(run, place);
  if (const auto known = running_sums_.find(key); known != running_sums_.end()) return known->second;
  const Expr entering = without_carrying([&] { return tap(run, place, run.count - 1); });
  const Expr left = without_carrying([&] { return tap(run, place, -1); });
  const Range of_one = entering.range().with(left.range()).with({});
  const Range range{of_one.low * run.count, of_one.high * run.count};
  if (!range.within(INT_MIN, INT_MAX) || of_one.low == of_one.high)
    return by_halves(run, place, 0, run.count);
  const Expr before =
      kernel_.code.add_variable(fmt::format("sum{}", carried_.size()), range, Type::kInt, vectors_.lanes());
  const Expr leaving = select(turn_.number < run.count, 0, left);
  const Expr sum = kernel_.code.pool->add(
      {Opcode::kSubtract, Type::kInt, {}, range, vectors_.lanes(), Varies::kWithPixel, 0, true},
      {before + entering, leaving});
  carried_.push_back({before, sum, run.count - 1});
  return running_sums_[key] = sum;
}

}  // namespace tapibench::compiler::strips
