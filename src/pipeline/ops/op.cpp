#include "pipeline/ops/op.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace tapibench::ops {

Op::Op(const char* op_name, const char* op_summary) : name(op_name), summary(op_summary) {}

Op& Op::is(Function function) {
  functions.push_back(std::move(function));
  return *this;
}

Op& Op::calls(Body function, const char* as_cpp) {
  body = function;
  cpp = as_cpp;
  return *this;
}

Op& Op::with(std::vector<Param> list) {
  params = std::move(list);
  return *this;
}

Op& Op::reading(std::vector<std::string> names, size_t optional) {
  operands = std::move(names);
  if (optional > 0) optional_.push_back(operands[operands.size() - optional]);
  return *this;
}

Op& Op::writing(std::vector<std::string> names, size_t optional) {
  results = std::move(names);
  if (optional > 0) optional_.push_back(results[results.size() - optional]);
  return *this;
}

Op& Op::optional(const char* array) {
  optional_.emplace_back(array);
  return *this;
}

Op& Op::yielding(const char* result, Yields what) {
  yields_[result] = what;
  return *this;
}

Op& Op::accepting(const char* operand, std::vector<Holds> kinds) {
  kinds_[operand] = std::move(kinds);
  return *this;
}

Op& Op::returning(const char* result, const char* numbers) {
  returned = result;
  if (*numbers != '\0') fields = split(numbers, ' ');
  return *this;
}

Op& Op::needing(const Need& need) {
  needs.push_back(need);
  return *this;
}

Op& Op::starting_from_result(Test when) {
  starts_from_result = when;
  return *this;
}

Op& Op::within(const Tolerance& allowed) {
  tolerance = allowed;
  return *this;
}

Op& Op::or_scalars() {
  takes_scalars = true;
  return *this;
}

Op& Op::updating() {
  reads_result = true;
  return *this;
}

Op& Op::skipping_result_if_none() {
  skips_result_if_none = true;
  return *this;
}

Op& Op::replacing_result() {
  replaces_result = true;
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

Op& Op::moved_in_5(const char* to_module) {
  module_in_5 = to_module;
  return *this;
}

Op& Op::skipping_empty() {
  skips_empty = true;
  return *this;
}

Op& Op::remembering() {
  has_history = true;
  return *this;
}

int Op::find(std::string_view param) const {
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].name == param) return static_cast<int>(i);
  }
  return -1;
}

Yields Op::yields_at(size_t result) const {
  const auto found = yields_.find(results[result]);
  return found != yields_.end() ? found->second : Yields::kImage;
}

std::vector<Holds> Op::kinds_at(size_t operand) const {
  const auto found = kinds_.find(operands[operand]);
  if (found != kinds_.end()) return found->second;
  return {Holds::kImage, Holds::kPoints};
}

int Op::changed_operand() const {
  const auto found = std::find(operands.begin(), operands.end(), results[0]);
  return found == operands.end() ? -1 : static_cast<int>(found - operands.begin());
}

std::vector<std::string> Op::buffer_keys() const {
  std::vector<std::string> keys = {"in"};
  for (const Param& param : params) {
    if (param.is_array()) keys.push_back(param.name);
  }
  return keys;
}

}  // namespace tapibench::ops
