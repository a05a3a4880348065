#include "compiler/schedule/demand.hpp"

#include <algorithm>
#include <utility>

namespace tapibench::compiler {

namespace {

/// A route with one more turn on it: a scale, or a reader that computes its coordinates. Two routes that
/// differ are very unlikely to meet, and if they do, only an estimate is off.
size_t route_with_turn(size_t route, int turn, int axis) {
  constexpr size_t kPrime = 8191;
  return (route + 1) * kPrime + 2 * static_cast<size_t>(turn) + axis;
}

}  // namespace

Demand Demand::through(const Use& use, int reader, cv::Size block) const {
  Demand next = *this;
  bool are_taps_counted = false;
  for (const int axis : {kX, kY}) {
    const AxisUse& along = use.axes[axis];
    if (along.form == AxisUse::Form::kLinear &&
        along.folds_in_registers(axis == kX ? block.width : block.height)) {
      next.low[axis] = std::min(low[axis] * along.scale, high[axis] * along.scale) + along.low;
      next.high[axis] = std::max(low[axis] * along.scale, high[axis] * along.scale) + along.high;
      if (along.scale != 1) next.route = route_with_turn(next.route, along.scale, axis);
      continue;
    }
    const bool spreads = along.form == AxisUse::Form::kOther && !std::exchange(are_taps_counted, true);
    const bool is_fixed =
        along.form == AxisUse::Form::kConstant && use.axes[1 - axis].form != AxisUse::Form::kOther;
    next.copies[axis] = is_fixed ? use.taps : copies[axis] * run(axis) * (spreads ? use.taps : 1);
    next.low[axis] = next.high[axis] = 0;
    next.scattered = next.scattered || (axis == kX && !is_fixed);
    next.route = route_with_turn(next.route, reader, axis);
  }
  next.count = std::min(next.area(), count * use.taps);
  return next;
}

void Demands::add(const Demand& more) {
  const auto same =
      std::find_if(all_.begin(), all_.end(), [&](const Demand& one) { return one.route == more.route; });
  if (same == all_.end()) return all_.push_back(more);
  for (const int axis : {kX, kY}) {
    same->low[axis] = std::min(same->low[axis], more.low[axis]);
    same->high[axis] = std::max(same->high[axis], more.high[axis]);
  }
  same->count = std::min(same->area(), same->count + more.count);
}

double Demands::count() const {
  double sum = 0;
  for (const Demand& one : all_) sum += one.count;
  return sum;
}

bool Demands::is_scattered() const {
  return std::any_of(all_.begin(), all_.end(), [](const Demand& one) { return one.scattered; });
}

}  // namespace tapibench::compiler
