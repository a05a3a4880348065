#include "compiler/graph/expr.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>

namespace tapibench::compiler {

Range Range::all(Type type) {
  return type == Type::kInt    ? Range{INT_MIN, INT_MAX}
         : type == Type::kBool ? Range{0, 1}
                               : Range{-HUGE_VAL, HUGE_VAL};
}

Expr::Expr(Graph& graph, int id) : type_(graph[id].type) {
  if (graph[id].code == Opcode::kConstant) {
    constant_ = graph[id].range.low;
  } else {
    graph_ = &graph;
    id_ = id;
  }
}

Range Expr::range() const {
  if (!is_constant()) return node().range;
  return std::isnan(constant_) ? Range::all(type_) : Range{constant_, constant_};
}

bool Expr::has(Opcode code) const { return !is_constant() && node().code == code; }
const Node& Expr::node() const { return (*graph_)[id_]; }

size_t Graph::Hash::operator()(const Key& key) const {
  size_t hash = 0;
  for (const int part : key) hash = hash * 1000003 + static_cast<unsigned>(part);
  return hash;
}

int Graph::intern(const Node& node) {
  Key key{static_cast<int>(node.code), static_cast<int>(node.type)};
  std::copy(node.with.begin(), node.with.end(), std::copy(node.in.begin(), node.in.end(), key.begin() + 2));
  const auto [place, is_new] = ids_.emplace(key, size());
  if (is_new) nodes_.push_back(node);
  return place->second;
}

int Graph::id_of(const Expr& value) {
  if (!value.is_constant()) return value.id();
  Node node{Opcode::kConstant, value.type()};
  node.with[0] = static_cast<int>((value.is_float() ? make(Opcode::kAsInt, value) : value).constant());
  node.range = {value.constant(), value.constant()};
  return intern(node);
}

Expr Graph::add(Node node, const std::vector<Expr>& operands) {
  if (node.type != Type::kFloat && node.range.low == node.range.high) return {node.type, node.range.low};
  for (size_t i = 0; i < operands.size(); ++i) node.in.at(i) = id_of(operands[i]);
  return {*this, intern(node)};
}

Expr Graph::variable(int number, Range range) {
  Node node{Opcode::kVariable};
  node.with = {number, static_cast<int>(range.low), static_cast<int>(range.high)};
  node.range = range;
  return add(node);
}

std::vector<int> Graph::use_counts(const std::vector<Expr>& roots) const {
  std::vector<int> counts(nodes_.size());
  for (const Expr& root : roots) {
    if (!root.is_constant()) ++counts[root.id()];
  }
  for (size_t id = nodes_.size(); id-- > 0;) {
    for (const int operand : nodes_[id].in) {
      if (operand >= 0 && counts[id] > 0) ++counts[operand];
    }
  }
  return counts;
}

std::optional<Linear> linear_form(const Expr& value) {
  Linear form{value};
  const auto peel = [&](Opcode code, int& into) {
    if (!form.variable.has(code) || !form.variable.operand(1).is_constant() || form.variable.is_float())
      return;
    into = static_cast<int>(form.variable.operand(1).constant());
    form.variable = form.variable.operand(0);
  };
  peel(Opcode::kAdd, form.offset);
  peel(Opcode::kMultiply, form.scale);
  return form.variable.has(Opcode::kVariable) ? std::optional(form) : std::nullopt;
}

Expr fold(const Expr& index, int size, int border) {
  if (index.range().within(0, size - 1)) return index;
  if (size == 1 || border == cv::BORDER_REPLICATE || border == cv::BORDER_CONSTANT)
    return clamp(index, 0, size - 1);
  const auto modulo = [](const Expr& value, int period) {
    return value.range().high < period ? value : value - value / period * period;
  };
  if (border == cv::BORDER_WRAP) {
    const Expr mirrored = modulo(max(index, -1 - index), size);
    return select(index < 0, size - 1 - mirrored, mirrored);
  }
  const int repeats_edge = border == cv::BORDER_REFLECT ? 1 : 0;
  const int period = 2 * (size - 1 + repeats_edge);
  const Expr place = modulo(max(index, -repeats_edge - index), period);
  return min(place, period - repeats_edge - place);
}

Range range_of_depth(int depth) {
  return depth == CV_8U    ? Range{0, UCHAR_MAX}
         : depth == CV_16U ? Range{0, USHRT_MAX}
         : depth == CV_16S ? Range{SHRT_MIN, SHRT_MAX}
                           : Range::all(depth == CV_32S ? Type::kInt : Type::kFloat);
}

Expr saturate(const Expr& value, int depth) {
  if (depth == CV_32F) return to_float(value);
  Expr whole = value.is_float() ? make(Opcode::kRound, value) : value;
  if (value.is_float() && !value.range().within(INT_MIN, INT_MAX))
    whole = select(value < 0x1p31F, whole, INT_MIN);
  const Range range = range_of_depth(depth);
  return clamp(whole, static_cast<int>(range.low), static_cast<int>(range.high));
}

}  // namespace tapibench::compiler
