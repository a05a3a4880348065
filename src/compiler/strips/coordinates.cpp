#include "compiler/strips/coordinates.hpp"

namespace tapibench::compiler::strips {

namespace {

class InnerEvaluator {
 public:
  InnerEvaluator(KernelContext& kernel, const Vectors& vectors, const Place& place)
      : kernel_(kernel), vectors_(vectors), place_(place) {}

  std::optional<VectorValue> operator()(const Expr& value) {
    if (value.is_uniform()) return kernel_.imported(value);
    if (value.has(Opcode::kVariable)) return place_.at(value.node().as<Variable>().id);
    if (value.type() != Type::kInt || value.has(Opcode::kRead) || value.has(Opcode::kWindow))
      return std::nullopt;
    std::array<VectorValue, 3> operands;
    size_t count = 0;
    for (const Expr& operand : value.operands()) {
      const std::optional<VectorValue> lanes = (*this)(operand);
      if (!lanes || lanes->is_vector()) return std::nullopt;
      operands.at(count++) = *lanes;
    }
    const Opcode code = value.node().code;
    if (code == Opcode::kFold) return unfolded(value.node().as<Fold>(), operands[0], operands[1].base);
    if ((code == Opcode::kMin || code == Opcode::kMax) && operands[0].is_ramp() != operands[1].is_ramp()) {
      if (operands[1].is_ramp()) std::swap(operands[0], operands[1]);
      const VectorValue& ramp = operands[0];
      const Expr limit = operands[1].base;
      holds = holds & (code == Opcode::kMin ? ramp.base + ramp.greatest() <= limit
                                            : limit <= ramp.base + ramp.least());
      return ramp;
    }
    return vectors_.combine_ramps(code, operands[0], operands[1], operands[2]);
  }

  Expr holds = truth(true);

 private:
  VectorValue unfolded(const Fold& border, const VectorValue& index, const Expr& size) {
    if (!index.is_ramp()) return fold(index.base, size, border.border, std::max(border.before, border.after));
    if (border.before > 0) holds = holds & (index.base + index.least() >= 0);
    if (border.after > 0) holds = holds & (index.base + index.greatest() < size);
    return index;
  }

  KernelContext& kernel_;
  const Vectors& vectors_;
  const Place& place_;
};

/// The value as a linear form of this variable, if it is one.
std::optional<Linear> in_terms_of(const Expr& variable, const Expr& value) {
  const std::optional<Linear> form = linear_form(value);
  return form && is_same(form->variable, variable) ? form : std::nullopt;
}

}  // namespace

std::optional<InnerCoordinate> inner_coordinate(KernelContext& kernel, const Vectors& vectors,
                                                const Expr& coordinate, const Place& place) {
  InnerEvaluator evaluate(kernel, vectors, place);
  const std::optional<VectorValue> value = evaluate(coordinate);
  if (!value || value->is_vector()) return std::nullopt;
  return InnerCoordinate{*value, evaluate.holds};
}

bool may_be_remapped(const Expr& coordinate) {
  if (coordinate.is_uniform() || coordinate.type() != Type::kInt) return false;
  if (coordinate.has(Opcode::kFold) || coordinate.has(Opcode::kMin) || coordinate.has(Opcode::kMax))
    return true;
  const bool shifts = coordinate.has(Opcode::kAdd) || coordinate.has(Opcode::kSubtract);
  return shifts && (may_be_remapped(coordinate.operand(0)) || may_be_remapped(coordinate.operand(1)));
}

Spans::Spans(KernelContext& kernel, const Vectors& vectors, const Expr& block, const Expr& row)
    : kernel_(kernel), vectors_(vectors), variables_{block, row} {
  const KernelScope& scope = kernel.plan.scope;
  const TileConfig& config = kernel.plan.choice.config;
  for (const int result : scope.results) {
    spans_[kX][result][config.block_width] = {0, config.block_width - 1};
    if (config.slides) spans_[kY][result][1] = {0, 0};
  }
  for (auto func = scope.funcs.rbegin(); func != scope.funcs.rend(); ++func) {
    for (const auto& [step, span] : spans_[kX][*func]) add_reads(*func, kX, step, span);
    // Only the last rows are computed. The others are kept from earlier turns.
    for (const auto& [step, span] : spans_[kY][*func])
      add_reads(*func, kY, step, {std::max(span.low, span.high - step + 1), span.high});
  }
}

void Spans::add_reads(int func, int axis, int step, Span span) {
  // The other coordinate is a vector, so that a read which mixes the two has no span.
  Place place;
  place.fill(kernel_.code.pool->variable(INT_MAX, Range::all(Type::kInt), Type::kInt, vectors_.lanes()));
  place[axis] = VectorValue(variables_[axis] * step, {span.low, span.high});
  for (const Expr& value : kernel_.lowered.facts[func].reads) {
    const Read& read = value.node().as<Read>();
    const std::optional<InnerCoordinate> inner =
        inner_coordinate(kernel_, vectors_, value.operand(axis), place);
    // A row that a border has folded is not the one below the last turn's.
    if (!inner || !inner->value.is_ramp() || (axis == kY && !inner->holds.is(1))) continue;
    const std::optional<Linear> form = in_terms_of(variables_[axis], inner->value.base);
    if (!form || (axis == kY && form->scale < 0)) continue;
    const int window = read.axis == axis ? (read.count - 1) * read.stride : 0;
    const Span wanted{inner->value.least(), inner->value.greatest() + window};
    Span& known = spans_[axis][read.func].try_emplace(form->scale, wanted).first->second;
    known = {std::min(known.low, wanted.low), std::max(known.high, wanted.high)};
  }
}

std::optional<Span> Spans::shared_across(int func, const VectorValue& x) const {
  const std::optional<Linear> form = x.is_ramp() ? in_terms_of(variables_[kX], x.base) : std::nullopt;
  const auto of_func = spans_[kX].find(func);
  if (!form || of_func == spans_[kX].end() || of_func->second.count(form->scale) == 0) return std::nullopt;
  const Span span = of_func->second.at(form->scale);
  const bool overlaps = span.high - span.low >= std::abs(form->scale);
  return overlaps && x.least() >= span.low && x.greatest() <= span.high ? std::optional(span) : std::nullopt;
}

int Spans::step_to_kept_row(int func, const Expr& y) const {
  const std::optional<Linear> form = in_terms_of(variables_[kY], y);
  const auto of_func = spans_[kY].find(func);
  if (!form || of_func == spans_[kY].end() || of_func->second.count(form->scale) == 0) return 0;
  const Span span = of_func->second.at(form->scale);
  return form->offset >= span.low && form->offset + form->scale <= span.high ? form->scale : 0;
}

}  // namespace tapibench::compiler::strips
