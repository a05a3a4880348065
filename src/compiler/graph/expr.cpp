#include "compiler/graph/expr.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace tapibench::compiler {

namespace {

std::array<int, 6> numbers_of_detail(const Node& node) {
  if (const auto* number = std::get_if<Number>(&node.detail)) return {number->source, number->element};
  if (const auto* variable = std::get_if<Variable>(&node.detail)) return {variable->id};
  if (const auto* read = std::get_if<Read>(&node.detail))
    return {read->func,  read->channel, static_cast<int>(read->combine),
            read->count, read->axis,    read->stride};
  if (const auto* border = std::get_if<Fold>(&node.detail))
    return {border->border, border->before, border->after};
  if (const auto* load = std::get_if<Load>(&node.detail))
    return {load->memory, static_cast<int>(load->element), node.lanes, load->alignment};
  if (const auto* lane = std::get_if<Lane>(&node.detail)) return {lane->index};
  if (const auto* pattern = std::get_if<Pattern>(&node.detail)) return {pattern->id};
  return {};
}

/// An index that is at most `overshoot` past an image of `size`, modulo the period of a mirrored border.
Expr within_period(const Expr& index, const Expr& period, const Expr& size, int overshoot) {
  // Only an image no larger than the overshoot is mirrored more than once. There, an index and a period are
  // so small that their quotient is exact in fixed point.
  constexpr int kBits = 16;
  constexpr int kDeepestInFixedPoint = 100;
  if (index.range().high < period.range().low) return index;
  if (period.is_constant() || overshoot > kDeepestInFixedPoint) return index % period;
  const Expr reciprocal = select(size > overshoot, 0, (1 << kBits) / period + 1);
  return index - ((index * reciprocal) >> kBits) * period;
}

}  // namespace

Range Range::all(Type type) {
  if (type == Type::kInt) return {INT_MIN, INT_MAX};
  if (type == Type::kBool) return {0, 1};
  return {-HUGE_VAL, HUGE_VAL};
}

int bytes_of(Element element) {
  if (element == Element::kUint8) return 1;
  return element == Element::kUint16 || element == Element::kInt16 ? 2 : 4;
}

Expr::Expr(ExprPool& pool, int id) : type_(pool[id].type) {
  if (pool[id].code == Opcode::kConstant) {
    constant_ = pool[id].range.low;
  } else {
    pool_ = &pool;
    id_ = id;
  }
}

Range Expr::range() const {
  if (!is_constant()) return node().range;
  return std::isnan(constant_) ? Range::all(type_) : Range{constant_, constant_};
}

const Node& Expr::node() const { return (*pool_)[id_]; }

std::vector<Expr> Expr::operands() const {
  std::vector<Expr> found;
  for (const int id : node().in) {
    if (id >= 0) found.emplace_back(*pool_, id);
  }
  return found;
}

size_t ExprPool::Hash::operator()(const Key& key) const {
  constexpr size_t kPrime = 1000003;
  size_t hash = 0;
  for (const int64_t part : key) hash = hash * kPrime + static_cast<size_t>(part ^ (part >> 32));
  return hash;
}

int ExprPool::intern(const Node& node) {
  Key key{static_cast<int>(node.code),
          static_cast<int>(node.type),
          static_cast<int>(node.varies),
          runtime::same_bits<int64_t>(node.range.low),
          runtime::same_bits<int64_t>(node.range.high),
          node.in[0],
          node.in[1],
          node.in[2]};
  const std::array<int, 6> detail = numbers_of_detail(node);
  std::copy(detail.begin(), detail.end(), key.end() - detail.size());
  const auto [place, is_new] = ids_.emplace(key, size());
  if (is_new) nodes_.push_back(node);
  return place->second;
}

int ExprPool::id_of(const Expr& value) {
  if (!value.is_constant()) return value.id();
  Node node{Opcode::kConstant, value.type()};
  node.range = {value.constant(), value.constant()};
  node.varies = Varies::kNever;
  node.typical = value.constant();
  return intern(node);
}

Expr ExprPool::add(Node node, const std::vector<Expr>& operands) {
  const bool is_whole = node.type == Type::kInt || node.type == Type::kBool;
  if (is_whole && node.range.low == node.range.high) return {node.type, node.range.low};
  for (size_t i = 0; i < operands.size(); ++i) node.in.at(i) = id_of(operands[i]);
  return {*this, intern(node)};
}

Expr ExprPool::variable(int id, Range range, Type type, int lanes) {
  return add({Opcode::kVariable, type, Variable{id}, range, lanes});
}

Expr ExprPool::number(Number which, Type type, Range range, Varies varies, double typical) {
  Node node{Opcode::kNumber, type, which, range};
  node.varies = varies;
  node.typical = typical;
  return add(node);
}

std::optional<Linear> linear_form(const Expr& value) {
  if (value.type() != Type::kInt) return std::nullopt;
  Linear form{value};
  const auto peel = [&](Opcode code, int& into) {
    if (!form.variable.has(code) || !form.variable.operand(1).is_constant()) return;
    into = static_cast<int>(form.variable.operand(1).constant());
    form.variable = form.variable.operand(0);
  };
  peel(Opcode::kAdd, form.offset);
  peel(Opcode::kMultiply, form.scale);
  return form.variable.has(Opcode::kVariable) ? std::optional(form) : std::nullopt;
}

Expr known_within(const Expr& value, Range range) {
  if (value.is_constant() || value.has(Opcode::kVariable)) return value;
  Node node = value.node();
  node.range = {std::max(range.low, node.range.low), std::min(range.high, node.range.high)};
  return value.pool()->add(node, value.operands());
}

Expr fold(const Expr& index, const Expr& size, int border, int overshoot) {
  if (index.range().within(0, size.range().low - 1)) return index;
  if (size.is(1) || border == cv::BORDER_REPLICATE || border == cv::BORDER_CONSTANT)
    return clamp(index, 0, size - 1);
  if (border == cv::BORDER_WRAP) {
    const Expr mirrored = max(index, -1 - index) % size;
    return select(index < 0, size - 1 - mirrored, mirrored);
  }
  const int repeats_edge = border == cv::BORDER_REFLECT ? 1 : 0;
  const Expr period = max((size - 1 + repeats_edge) * 2, 1);
  const Expr place = within_period(max(index, -repeats_edge - index), period, size, overshoot);
  return min(place, period - repeats_edge - place);
}

Range range_of_depth(int depth) {
  switch (depth) {
    case CV_8U:
      return {0, UCHAR_MAX};
    case CV_16U:
      return {0, USHRT_MAX};
    case CV_16S:
      return {SHRT_MIN, SHRT_MAX};
    default:
      return Range::all(depth == CV_32S ? Type::kInt : Type::kFloat);
  }
}

namespace {

/// Of a number beyond 32 bits, OpenCV's vector loops give the nearest integer on Arm, and the least on x86.
/// cvRound cannot tell, since on Arm it may keep the low half of 64 bits.
bool does_rounding_saturate() {
  static const bool saturates = [] {
    constexpr int kSeveralVectors = 64;
    cv::Mat_<int> integers;
    cv::Mat_<float>(1, kSeveralVectors, 0x1p32F).convertTo(integers, CV_32S);
    return integers(0) == INT_MAX;
  }();
  return saturates;
}

}  // namespace

Expr rounded_or_least(const Expr& value) {
  constexpr double kBeyondInt = 0x1p31;
  const Expr nearest = make(Opcode::kRound, value);
  if (value.range().within(INT_MIN, INT_MAX)) return nearest;
  return select(value < constant_like(value, kBeyondInt), nearest, INT_MIN);
}

Expr rounded(const Expr& value) {
  if (value.type() == Type::kInt) return value;
  return does_rounding_saturate() ? make(Opcode::kRound, value) : rounded_or_least(value);
}

Expr saturate(const Expr& value, int depth) {
  if (depth == CV_32F) return to_float(value);
  const Range range = range_of_depth(depth);
  return clamp(rounded(value), static_cast<int>(range.low), static_cast<int>(range.high));
}

Expr whole(const Expr& number) {
  constexpr int kFarthest = 1000000000;
  return clamp(make(Opcode::kRound, number), -kFarthest, kFarthest);
}

}  // namespace tapibench::compiler
