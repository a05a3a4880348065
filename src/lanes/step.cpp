#include "step.hpp"

#include <utility>

namespace tapibench::lanes {
namespace {

ops::Slot slot_of(DualBuffer& dual, Side side) {
  return side == Side::kHost ? ops::Slot{&dual.host, nullptr, nullptr}
                             : ops::Slot{nullptr, &dual.device, nullptr};
}

}  // namespace

Step::Step(const spec::Case& pipeline, const spec::Stage& stage, Side side, bool fresh,
           std::vector<DualBuffer>& buffers)
    : case_(pipeline),
      stage_(stage),
      side_(side),
      buffers_(buffers),
      literals_(stage.operands.size() + stage.values.size()),
      call_(*stage.op, stage.values) {
  auto literal = literals_.begin();
  for (const ops::Value& value : stage.operands) call_.operands.push_back(operand(value, side, *literal++));
  for (size_t i = 0; i < stage.values.size(); ++i) {
    if (stage.op->params[i].is_array())
      call_.arrays[i] = array(stage.op->params[i], stage.values[i], *literal++);
  }
  for (const int buffer : stage.results) {
    if (fresh) fresh_.emplace_back(pipeline.buffers[buffer].usage);
    if (stage.reads_results) needs_.emplace_back(buffer, side);
  }
  for (size_t i = 0; i < stage.results.size(); ++i) {
    call_.results.push_back(slot_of(destination(i), holds_scalars(stage.results[i]) ? Side::kHost : side));
  }
  call_.spare_results = stage.spare_results;
}

ops::Slot Step::operand(const ops::Value& value, Side side, DualBuffer& literal) {
  if (value.buffer < 0) {
    std::copy(value.numbers.begin(), value.numbers.end(), literal.scalar.val);
    return {nullptr, nullptr, &literal.scalar};
  }
  if (holds_scalars(value.buffer)) return {nullptr, nullptr, &buffers_[value.buffer].scalar};
  needs_.emplace_back(value.buffer, side);
  return slot_of(buffers_[value.buffer], side);
}

ops::Slot Step::array(const ops::Param& param, const ops::Value& value, DualBuffer& literal) {
  const Side side = param.kind == ops::Kind::kMask ? side_ : Side::kHost;
  if (value.buffer >= 0) return operand(value, side, literal);
  if (value.is_none()) return {};
  literal.host = ops::literal(param, value);
  literal.written(Side::kHost);
  literal.bring(side);
  return slot_of(literal, side);
}

void Step::run() {
  for (const auto& [buffer, side] : needs_) buffers_[buffer].bring(side);
  stage_.op->body(call_);
  for (size_t i = 0; i < stage_.results.size(); ++i) {
    const int buffer = stage_.results[i];
    const Side side = holds_scalars(buffer) ? Side::kHost : side_;
    DualBuffer& dual = buffers_[buffer];
    if (!fresh_.empty() && side == Side::kHost) dual.host = std::exchange(fresh_[i].host, {});
    if (!fresh_.empty() && side == Side::kDevice) {
      dual.device = fresh_[i].device;
      fresh_[i].drop_device();
    }
    dual.written(side);
    if (stage_.op->yields != ops::Yields::kView) buffers_[case_.buffers[buffer].root].written(side);
    if (!holds_scalars(buffer)) continue;
    dual.one_number = stage_.op->one_number;
    dual.mirror_scalar();
  }
}

}  // namespace tapibench::lanes
