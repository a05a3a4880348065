#include "compiler/strips/strip_values.hpp"

#include <fmt/format.h>

namespace tapibench::compiler::strips {

namespace {

/// A divisor is positive in every pixel, but padding and the rows of a warm-up may hold 0, whatever its range
/// says. So the node is added as it is.
Expr never_zero(const Expr& divisor) {
  if (divisor.is_constant()) return max(divisor, 1);
  const Range range{std::max(divisor.range().low, 1.0), std::max(divisor.range().high, 1.0)};
  return divisor.pool()->add({Opcode::kMax, Type::kInt, {}, range, divisor.lanes()}, {divisor, 1});
}

}  // namespace

StripValues::StripValues(KernelContext& kernel, Vectors& vectors, const Turn& turn, int most_nodes)
    : kernel_(kernel),
      vectors_(vectors),
      turn_(turn),
      most_nodes_(most_nodes),
      spans_(kernel, vectors, turn.block, turn.row),
      images_(kernel, vectors) {}

StripValues::Key StripValues::key_of(const Source& source, const Place& place) const {
  Key key = {source.func,  source.channel, static_cast<int>(source.combine),
             source.count, source.stride,  may_carry_ ? 1 : 0};
  for (const VectorValue& coordinate : place) {
    key.insert(key.end(),
               {kernel_.code.pool->id_of(coordinate.base), static_cast<int>(coordinate.offsets.size())});
    key.insert(key.end(), coordinate.offsets.begin(), coordinate.offsets.end());
  }
  return key;
}

Expr StripValues::value_at(const Source& source, const Place& place) {
  const bool is_loaded = source.count == 1 && !kernel_.plan.scope.computes(source.func);
  const int reach = (source.count - 1) * source.stride;
  std::optional<Span> span =
      is_loaded || !place[kY].is_scalar() ? std::nullopt : spans_.shared_across(source.func, place[kX]);
  if (span) span->high -= reach;
  return span && place[kX].greatest() <= span->high ? from_whole_vectors(source, place, *span)
                                                    : kept_or_computed(source, place);
}

Expr StripValues::from_whole_vectors(const Source& source, const Place& place, Span span) {
  const int lanes = vectors_.lanes();
  std::map<int, Expr> vectors;  // By their first offsets.
  std::vector<Pick> picks;
  for (const int offset : place[kX].offsets) {
    const int start = offset - (offset - span.low) % lanes;
    if (vectors.count(start) == 0) {
      const VectorValue x = VectorValue::run(place[kX].base + start, std::min(lanes, span.high - start + 1));
      vectors[start] = kept_or_computed(source, {x, place[kY]});
    }
    picks.push_back({vectors[start], offset - start});
  }
  return vectors_.assemble(picks, lanes);
}

bool StripValues::is_same_in_every_turn(const VectorValue& x) const {
  const std::vector<Expr> nodes = nodes_under({x.base});
  return std::none_of(nodes.begin(), nodes.end(), [&](const Expr& value) {
    const auto is_it = [&](const Carried& one) { return is_same(one.variable, value); };
    return is_same(value, turn_.row) || std::any_of(carried_.begin(), carried_.end(), is_it);
  });
}

Expr StripValues::kept_or_computed(const Source& source, const Place& place) {
  const Key key = key_of(source, place);
  if (const auto known = values_.find(key); known != values_.end()) return known->second;
  if (kernel_.code.pool->size() > most_nodes_) throw TooLong{};
  const bool may_be_kept = may_carry_ && source.count == 1 && place[kY].is_scalar();
  const int step = may_be_kept ? spans_.step_to_kept_row(source.func, place[kY].base) : 0;
  if (step == 0 || !is_same_in_every_turn(place[kX])) return values_[key] = computed(source, place);
  const Expr next = kept_or_computed(source, {place[kX], place[kY].base + step});
  if (next.is_uniform()) return values_[key] = next;
  const Expr variable = kernel_.code.add_variable(fmt::format("kept{}", carried_.size()),
                                                  next.range().with({}), next.type(), next.lanes());
  carried_.push_back({variable, next});
  return values_[key] = variable;
}

Expr StripValues::computed(const Source& source, const Place& place) {
  if (source.count > 1) return by_doubling(source, place);
  if (!kernel_.plan.scope.computes(source.func)) return images_.load(source.func, source.channel, place);
  Context& context =
      contexts_.try_emplace(key_of({source.func}, place), Context{source.func, place}).first->second;
  return vectors_.materialise(evaluate(context, kernel_.ir[source.func].pixel[source.channel]));
}

Expr StripValues::without_carrying(const std::function<Expr()>& work) {
  const bool before = std::exchange(may_carry_, false);
  const Expr value = work();
  may_carry_ = before;
  return value;
}

VectorValue StripValues::evaluate(Context& context, const Expr& value) {
  if (value.is_uniform()) return kernel_.imported(value);
  if (const auto known = context.values.find(value.id()); known != context.values.end()) return known->second;
  const VectorValue made = compute(context, value);
  return context.values[value.id()] = made;
}

VectorValue StripValues::compute(Context& context, const Expr& value) {
  const Node& node = value.node();
  const auto operand = [&](size_t index) {
    return node.in.at(index) < 0 ? VectorValue() : evaluate(context, value.operand(index));
  };
  switch (node.code) {
    case Opcode::kVariable:
      return context.place.at(node.as<Variable>().id);
    case Opcode::kFold: {
      const Fold& border = node.as<Fold>();
      return fold(vectors_.materialise(operand(0)), operand(1).base, border.border,
                  std::max(border.before, border.after));
    }
    case Opcode::kWindow:
      return window(node.as<Read>(), node.type, {operand(kX), operand(kY)});
    case Opcode::kRead:
      return read(context, value);
    default:
      break;
  }
  if (const std::optional<Expr> saturated = saturated_float(context, value)) return *saturated;
  const VectorValue a = operand(0);
  if (node.code == Opcode::kSelect && a.is_scalar() && a.base.is_constant())
    return operand(a.base.is(0) ? 2 : 1);
  VectorValue b = operand(1);
  const bool divides =
      node.type == Type::kInt && (node.code == Opcode::kDivide || node.code == Opcode::kRemainder);
  if (divides && !value.operand(1).is_uniform()) b = never_zero(vectors_.materialise(b));
  return vectors_.combine(node.code, a, b, operand(2));
}

/// `saturate` rounds a float of any size, and then limits the integer. The other order gives the same, and
/// leaves a small float to round.
std::optional<Expr> StripValues::saturated_float(Context& context, const Expr& value) {
  const auto has_constant_limit = [](const Expr& one, Opcode code) {
    return one.has(code) && one.type() == Type::kInt && one.operand(1).is_constant();
  };
  if (!has_constant_limit(value, Opcode::kMin) || !has_constant_limit(value.operand(0), Opcode::kMax))
    return std::nullopt;
  const Expr whole_number = value.operand(0).operand(0);
  const Range range{value.operand(0).operand(1).constant(), value.operand(1).constant()};
  if (!range.within(INT16_MIN, UINT16_MAX) || range.low >= range.high) return std::nullopt;
  // As `rounded` has it on x86, or else on Arm, where NaN gives 0.
  const bool has_test = whole_number.has(Opcode::kSelect) && whole_number.operand(2).is(INT_MIN);
  const Expr nearest = has_test ? whole_number.operand(1) : whole_number;
  if (!nearest.has(Opcode::kRound) || (!has_test && range.low != 0)) return std::nullopt;
  const bool tests_that_float =
      !has_test || (whole_number.operand(0).has(Opcode::kLess) &&
                    is_same(whole_number.operand(0).operand(0), nearest.operand(0)));
  const Expr real_number = vectors_.materialise(evaluate(context, nearest.operand(0)));
  if (!real_number.is_float() || real_number.lanes() == 1 || !tests_that_float) return std::nullopt;
  const Expr is_in_int =
      has_test ? vectors_.materialise(evaluate(context, whole_number.operand(0))) : truth(true);
  const Expr above = select(is_in_int & (real_number > real(range.low)), real_number, real(range.low));
  return rounded_small_float(select(above < real(range.high), above, real(range.high)), range);
}

}  // namespace tapibench::compiler::strips
