#include "compiler/strips/vectors.hpp"

#include <numeric>

namespace tapibench::compiler::strips {

namespace {

/// A float this small keeps its units' digit when kRoundingShift is added, and loses its fraction.
constexpr double kLargestSmallFloat = 0x1p22 - 1;
constexpr float kRoundingShift = 0x1.8p23F;
/// Beyond this a ramp is no coordinate, and its constants might overflow.
constexpr int kLargestOffset = 1 << 22;

size_t live_lanes(const VectorValue& a, const VectorValue& b, const VectorValue& c = {}) {
  size_t count = SIZE_MAX;
  for (const VectorValue* one : {&a, &b, &c})
    count = one->is_ramp() ? std::min(count, one->offsets.size()) : count;
  return count;
}

bool is_known(const VectorValue& value) { return value.base.is_constant(); }

/// The ramp that has these integers, if they differ by constants.
std::optional<VectorValue> ramp_of(const std::vector<Expr>& lanes) {
  std::vector<int> offsets;
  const Expr base = VectorValue(lanes[0], {0}).base;
  for (const Expr& lane : lanes) {
    const VectorValue own(lane, {0});
    if (!is_same(own.base, base) || std::abs(1.0 * own.offsets[0]) > kLargestOffset) return std::nullopt;
    offsets.push_back(own.offsets[0]);
  }
  return VectorValue(base, offsets);
}

/// Of the sum, the difference, or the product with a constant.
std::optional<VectorValue> linear_combination(Opcode code, const VectorValue& a, const VectorValue& b) {
  std::vector<int> offsets(live_lanes(a, b));
  for (size_t lane = 0; lane < offsets.size(); ++lane) {
    const double first = a.is_ramp() ? a.offsets[lane] : 0;
    const double second = b.is_ramp() ? b.offsets[lane] : 0;
    const double offset = code == Opcode::kMultiply
                              ? first * b.base.constant()
                              : (code == Opcode::kAdd ? first + second : first - second);
    if (std::abs(offset) > kLargestOffset) return std::nullopt;
    offsets[lane] = static_cast<int>(offset);
  }
  const Expr base = make(code, a.base, b.base);
  if (std::abs(1.0 * VectorValue(base, {0}).offsets[0]) > kLargestOffset) return std::nullopt;
  return VectorValue(base, offsets);
}

}  // namespace

VectorValue::VectorValue(const Expr& start, std::vector<int> constants)
    : base(start), offsets(std::move(constants)) {
  int term = 0;
  if (base.is_constant()) {
    term = static_cast<int>(std::exchange(base, 0).constant());
  } else if (base.has(Opcode::kAdd) && base.operand(1).is_constant()) {
    term = static_cast<int>(base.operand(1).constant());
    base = base.operand(0);
  }
  for (int& offset : offsets) offset = static_cast<int>(static_cast<uint32_t>(offset) + term);
}

VectorValue VectorValue::run(const Expr& start, int count) {
  std::vector<int> offsets(count);
  std::iota(offsets.begin(), offsets.end(), 0);
  return {start, offsets};
}

std::optional<VectorValue> Vectors::combine_ramps(Opcode code, const VectorValue& a, const VectorValue& b,
                                                  const VectorValue& c) const {
  if (a.is_vector() || b.is_vector() || c.is_vector()) return std::nullopt;
  if (a.is_scalar() && b.is_scalar() && c.is_scalar()) return make(code, a.base, b.base, c.base);
  const bool scales = code == Opcode::kMultiply && b.is_scalar() && is_known(b);
  if (code == Opcode::kAdd || code == Opcode::kSubtract || scales) return linear_combination(code, a, b);
  std::vector<Expr> lanes;
  for (size_t lane = 0; lane < live_lanes(a, b, c); ++lane) {
    lanes.push_back(make(code, a.at(lane), b.at(lane), c.at(lane)));
    // Most results are no ramp, which two lanes show.
    if (lane == 1 && lanes[0].type() == Type::kInt && !ramp_of(lanes)) return std::nullopt;
  }
  const auto is_as_first = [&](const Expr& lane) { return is_same(lane, lanes[0]); };
  const bool is_alike = std::all_of(lanes.begin(), lanes.end(), is_as_first);
  if (is_alike && (lanes[0].is_constant() || lanes[0].type() != Type::kInt)) return lanes[0];
  return lanes[0].type() == Type::kInt ? ramp_of(lanes) : std::nullopt;
}

Expr Vectors::compared(Opcode code, const VectorValue& a, const VectorValue& b) {
  std::vector<Expr> lanes;
  for (size_t lane = 0; lane < live_lanes(a, b); ++lane) lanes.push_back(make(code, a.at(lane), b.at(lane)));
  if (std::all_of(lanes.begin(), lanes.end(), [](const Expr& lane) { return lane.is_constant(); })) {
    std::vector<int> truths;
    for (const Expr& lane : lanes) truths.push_back(lane.is(1) ? 1 : 0);
    return series(truths, Type::kBool);
  }
  const Expr all = make(code, materialise(a), materialise(b));
  std::vector<Pick> picks;
  for (const Expr& lane : lanes)
    picks.push_back({lane.is_constant() ? lane : all, static_cast<int>(picks.size())});
  return assemble(picks, lanes_);
}

VectorValue Vectors::combine(Opcode code, const VectorValue& a, const VectorValue& b, const VectorValue& c) {
  if (const std::optional<VectorValue> ramp = combine_ramps(code, a, b, c)) return *ramp;
  const bool compares = is_comparison(code);
  if (compares && !a.is_vector() && !b.is_vector()) return compared(code, a, b);
  Expr first = materialise(a);
  Expr second = materialise(b);
  if (compares && first.type() == Type::kInt) {
    // A scalar need only be just beyond the vector's range, so the comparison can be in narrow lanes.
    const Range range = (first.lanes() > 1 ? first : second).range();
    Expr& scalar = first.lanes() > 1 ? second : first;
    if (scalar.lanes() == 1 && range.within(INT16_MIN, UINT16_MAX))
      scalar = clamp(scalar, static_cast<int>(range.low) - 1, static_cast<int>(range.high) + 1);
  }
  if (code == Opcode::kRound && first.is_float() &&
      first.range().within(-kLargestSmallFloat, kLargestSmallFloat))
    return rounded_small_float(first, first.range());
  return make(code, first, second, materialise(c));
}

Expr Vectors::with_pattern(Node node, const std::vector<int>& pattern, const std::vector<Expr>& operands) {
  const auto [place, is_new] = pattern_ids_.emplace(pattern, code_.patterns.size());
  if (is_new) code_.patterns.push_back(pattern);
  node.detail = Pattern{place->second};
  node.lanes = static_cast<int>(pattern.size());
  return code_.pool->add(node, operands);
}

Expr Vectors::series(std::vector<int> numbers, Type type) {
  numbers.resize(lanes_, numbers.back());
  const auto [least, greatest] = std::minmax_element(numbers.begin(), numbers.end());
  return with_pattern({Opcode::kSeries, type, {}, {1.0 * *least, 1.0 * *greatest}}, numbers, {});
}

Expr Vectors::materialise(const VectorValue& value) {
  return value.is_ramp() ? value.base + series(value.offsets, Type::kInt) : value.base;
}

Expr Vectors::shuffle(const Expr& first, const Expr& second, const std::vector<int>& pattern) {
  return with_pattern({Opcode::kShuffle, first.type(), {}, first.range().with(second.range())}, pattern,
                      {first, second});
}

Expr Vectors::assemble(const std::vector<Pick>& picks, int count) {
  std::vector<Expr> sources;
  bool is_in_place = true;
  for (size_t lane = 0; lane < picks.size(); ++lane) {
    const auto is_its_source = [&](const Expr& source) { return is_same(source, picks[lane].from); };
    if (std::none_of(sources.begin(), sources.end(), is_its_source)) sources.push_back(picks[lane].from);
    is_in_place = is_in_place && picks[lane].lane == static_cast<int>(lane);
  }
  Expr made = sources[0];
  if (sources.size() == 1 && (made.lanes() == 1 || (is_in_place && made.lanes() == count))) return made;

  std::vector<int> pattern(count, kAnyLane);
  const auto take_from = [&](const Expr& source, int first_lane) {
    for (size_t lane = 0; lane < picks.size(); ++lane) {
      if (is_same(picks[lane].from, source))
        pattern[lane] = first_lane + (source.lanes() > 1 ? picks[lane].lane : 0);
    }
  };
  take_from(made, 0);
  if (sources.size() == 1) return shuffle(made, made, pattern);
  // Each further source is shuffled into what the earlier ones have made.
  for (size_t next = 1; next < sources.size(); ++next) {
    take_from(sources[next], made.lanes());
    made = shuffle(made, sources[next], pattern);
    for (int lane = 0; lane < count; ++lane) pattern[lane] = pattern[lane] == kAnyLane ? kAnyLane : lane;
  }
  return made;
}

Expr Vectors::usually(const Expr& holds, const Expr& usual, const Expr& rare) {
  if (holds.is_constant() || (usual.lanes() == 1 && rare.lanes() == 1)) return select(holds, usual, rare);
  return code_.pool->add({Opcode::kUsually, usual.type(), {}, usual.range().with(rare.range()), lanes_},
                         {holds, usual, rare});
}

Expr Vectors::lane(const Expr& value, int index) const {
  if (value.lanes() == 1) return value;
  return code_.pool->add({Opcode::kLane, value.type(), Lane{index}, value.range()}, {value});
}

Expr rounded_small_float(const Expr& value, Range range) {
  // The node is added as it is. As a sum with a constant, it would lose its range to the next sum.
  const Node whole_number{Opcode::kSubtract,
                          Type::kInt,
                          {},
                          {std::nearbyint(range.low), std::nearbyint(range.high)},
                          value.lanes()};
  return value.pool()->add(whole_number, {bits_of(value + kRoundingShift), bits_of(kRoundingShift)});
}

}  // namespace tapibench::compiler::strips
