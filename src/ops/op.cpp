#include "tapibench/ops/op.hpp"

#include <utility>

#include "groups.hpp"
#include "tapibench/base/text.hpp"

namespace tapibench::ops {

Op::Op(std::string op_name, std::string op_summary)
    : name(std::move(op_name)), summary(std::move(op_summary)) {}

Op& Op::reading(std::vector<std::string> names, size_t optional) {
  operands = std::move(names);
  required_operands = operands.size() - optional;
  return *this;
}

Op& Op::or_scalars() {
  takes_scalars = true;
  return *this;
}

Op& Op::with(std::vector<Param> list) {
  params = std::move(list);
  return *this;
}

Op& Op::yielding(Yields what, std::vector<std::string> names) {
  yields = what;
  results = std::move(names);
  return *this;
}

Op& Op::yielding_number(std::string result) {
  one_number = true;
  return yielding(Yields::kScalars, {std::move(result)});
}

Op& Op::needing(const Need& need) {
  needs.push_back(need);
  return *this;
}

Op& Op::updating() {
  reads_result = true;
  return *this;
}

Op& Op::masking_input() {
  masks_input = true;
  return *this;
}

Op& Op::from_neighbours() {
  reads_neighbours = true;
  return *this;
}

Op& Op::within(const Tolerance& allowed) {
  tolerance = allowed;
  return *this;
}

Op& Op::written(std::string text) {
  cpp = std::move(text);
  return *this;
}

Op Op::calls(Body function) {
  body = function;
  return std::move(*this);
}

int Op::find(std::string_view param) const {
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].name == param) return static_cast<int>(i);
  }
  return -1;
}

std::vector<std::string> Op::buffer_keys() const {
  std::vector<std::string> keys = {"in"};
  for (const Param& param : params) {
    if (param.is_array()) keys.push_back(param.name);
  }
  return keys;
}

const std::vector<Op>& catalogue() {
  static const std::vector<Op> all = [] {
    std::vector<Op> ops;
    const auto add = [&](const char* group, std::vector<Op> members) {
      for (Op& op : members) {
        op.group = group;
        ops.push_back(std::move(op));
      }
    };
    add("Colour and layout", layout_ops());
    add("Arithmetic", arithmetic_ops());
    add("Filters", filter_ops());
    add("Geometry", geometry_ops());
    add("Analysis", analysis_ops());
    add("Statistics", statistics_ops());
    return ops;
  }();
  return all;
}

const Op* find_op(std::string_view name) {
  for (const Op& op : catalogue()) {
    if (same_name(op.name, name)) return &op;
  }
  return nullptr;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Op& op : catalogue()) names.push_back(op.name);
  return names;
}

}  // namespace tapibench::ops
