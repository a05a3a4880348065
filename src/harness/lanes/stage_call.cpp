#include "harness/lanes/stage_call.hpp"

#include <utility>

namespace tapibench::lanes {

StageCall::StageCall(const spec::Case& pipeline, const spec::Stage& stage, Side side, bool fresh,
                     std::vector<DualBuffer>& buffers, ops::SharedObjects& objects)
    : case_(pipeline),
      stage_(side == Side::kHost ? stage.on_mat() : stage),
      side_(side),
      buffers_(buffers),
      literals_(stage_.operands.size() + stage_.values.size()),
      computes_values_(stage_.has_formulas()),
      values_(stage_.values),
      call_(*stage_.op, values_),
      shared_(stage_.object.empty() ? nullptr : &objects[stage_.object]) {
  auto literal = literals_.begin();
  for (const ops::Value& value : stage_.operands) call_.operands.push_back(operand(value, side, *literal++));
  for (size_t i = 0; i < values_.size(); ++i) {
    if (stage_.op->params[i].is_array())
      call_.arrays[i] = array(stage_.op->params[i], values_[i], *literal++);
  }
  for (const int buffer : stage_.results) {
    if (fresh) fresh_.emplace_back(pipeline.buffers[buffer].usage);
    if (stage_.reads_results && !is_on_host(holds(buffer))) needs_.emplace_back(buffer, side);
  }
  for (size_t i = 0; i < stage_.results.size(); ++i)
    call_.results.push_back(slot_of(stage_.results[i], destination(i), side));
  call_.spare_results = stage_.spare_results;
  call_.shares_object = shared_ != nullptr;
}

void StageCall::reset() {
  call_.kept = {};
  if (shared_ != nullptr) *shared_ = {};
}

ops::Slot StageCall::slot_of(int buffer, DualBuffer& dual, Side side) const {
  const ops::Holds kind = buffer >= 0 ? holds(buffer) : ops::Holds::kImage;
  if (is_list(kind)) return {nullptr, nullptr, nullptr, &dual.lists};
  return side == Side::kHost || is_on_host(kind) ? ops::Slot{&dual.host} : ops::Slot{nullptr, &dual.device};
}

ops::Slot StageCall::operand(const ops::Value& value, Side side, DualBuffer& literal) {
  if (value.buffer < 0 && !stage_.op->takes_scalars)
    return {nullptr, nullptr, nullptr, &(literal.lists = ops::literal_contours(value))};
  if (value.buffer < 0) {
    std::copy(value.numbers.begin(), value.numbers.end(), literal.scalar.val);
    return {nullptr, nullptr, &literal.scalar};
  }
  if (holds(value.buffer) == ops::Holds::kScalars) return {nullptr, nullptr, &buffers_[value.buffer].scalar};
  if (!is_list(holds(value.buffer))) needs_.emplace_back(value.buffer, side);
  return slot_of(value.buffer, buffers_[value.buffer], side);
}

ops::Slot StageCall::array(const ops::Param& param, const ops::Value& value, DualBuffer& literal) {
  const Side side = param.is_on_device() ? side_ : Side::kHost;
  if (value.buffer >= 0) return operand(value, side, literal);
  if (value.is_none()) return {};
  literal.host = ops::literal(param, value);
  literal.written(Side::kHost);
  literal.bring(side);
  return slot_of(-1, literal, side);
}

void StageCall::compute_values() {
  const ops::NumbersOf numbers_of = [&](int buffer) -> std::vector<double> { return buffers_[buffer].host; };
  for (size_t i = 0; i < values_.size(); ++i)
    ops::compute(values_[i], stage_.op->params[i].is_whole(), numbers_of);
  for (size_t i = 0; i < stage_.operands.size(); ++i) {
    double* number = literals_[i].scalar.val;
    for (const ops::Formula& formula : stage_.operands[i].formulas)
      *number++ = ops::evaluate(formula, numbers_of);
  }
}

void StageCall::run() {
  for (const auto& [buffer, side] : needs_) buffers_[buffer].bring(side);
  if (computes_values_) compute_values();
  if (shared_ != nullptr) call_.kept = *shared_;
  call_.run();
  if (shared_ != nullptr) *shared_ = call_.kept;
  for (const auto& [result, content] : stand_ins_) content.copyTo(destination(result).host);
  for (size_t i = 0; i < stage_.results.size(); ++i) {
    const int buffer = stage_.results[i];
    const Side side = is_on_host(holds(buffer)) ? Side::kHost : side_;
    DualBuffer& dual = buffers_[buffer];
    if (is_fresh(i) && side == Side::kHost) dual.host = std::exchange(fresh_[i].host, {});
    if (is_fresh(i) && side == Side::kDevice) {
      dual.device = fresh_[i].device;
      fresh_[i].drop_device();
    }
    dual.written(side);
    if (stage_.op->yields != ops::Yields::kView) buffers_[case_.buffers[buffer].root].written(side);
    if (holds(buffer) != ops::Holds::kScalars) continue;
    dual.one_number = stage_.op->one_number;
    dual.mirror_scalar();
  }
}

}  // namespace tapibench::lanes
