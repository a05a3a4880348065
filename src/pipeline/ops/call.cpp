#include "pipeline/ops/call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/base/text.hpp"
#include "pipeline/ops/helpers.hpp"

namespace tapibench::ops {

std::string shape_of(const cv::Mat& image) {
  return image.empty() ? "nothing" : fmt::format("{}x{} {}", image.cols, image.rows, type_name(image.type()));
}

cv::Mat literal(const Param& param, const Value& value) {
  const int depth = param.kind == Kind::kTransform ? CV_64F : param.kind == Kind::kMatrix ? CV_32F : CV_8U;
  cv::Mat array;
  cv::Mat(value.numbers).reshape(1, value.rows).convertTo(array, depth);
  return array;
}

helpers::Lists literal_contours(const Value& value) {
  return as_lists(helpers::matrix(static_cast<int>(value.numbers.size()) / 3, CV_32SC3, value.numbers),
                  Holds::kContours);
}

void compute(Value& value, bool whole, const NumbersOf& numbers_of) {
  for (size_t i = 0; i < value.formulas.size(); ++i) {
    const double number = evaluate(value.formulas[i], numbers_of);
    value.numbers[i] = whole ? helpers::whole(number) : number;
  }
}

void Call::give(const std::vector<double>& numbers, size_t index) const {
  cv::Mat& held = *results[index].mat;
  held.create(1, static_cast<int>(numbers.size()), CV_64F);
  std::copy(numbers.begin(), numbers.end(), held.ptr<double>());
}

cv::_InputArray Call::operand_list(const Function& function) {
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto names_it = [&](const Function::Argument& argument) {
      return argument.is == Function::Argument::Is::kOperand && argument.index == i;
    };
    if (std::any_of(function.arguments.begin(), function.arguments.end(), names_it)) continue;
    operands[i].umat != nullptr ? umats_in_.push_back(*operands[i].umat)
                                : mats_in_.push_back(*operands[i].mat);
  }
  return umats_in_.empty() ? cv::_InputArray(mats_in_) : cv::_InputArray(umats_in_);
}

cv::_InputOutputArray Call::result_list() {
  for (const Slot& result : results)
    result.umat != nullptr ? umats_out_.push_back(*result.umat) : mats_out_.push_back(*result.mat);
  return umats_out_.empty() ? cv::_InputOutputArray(mats_out_) : cv::_InputOutputArray(umats_out_);
}

template <class Image>
void Call::take_results(std::vector<Image>& list) {
  if (list.empty()) return;
  if (spare_results ? list.size() > results.size() : list.size() != results.size()) {
    throw std::runtime_error(op_->yields == Yields::kPlanes
                                 ? "`out` must name one buffer for each channel, or a single one"
                                 : "`out` must name " + counted(static_cast<double>(list.size()), "buffer"));
  }
  for (size_t i = 0; i < list.size(); ++i) results[i].image<Image>() = list[i];
  list.clear();
}

void Call::bind() {
  bound_ = &runnable(*op_);
  function_ = bound_->function_for(operands.size(), results.size(), *values_);
  if (function_ == nullptr) throw std::runtime_error("none of its overloads takes these parameters");
  repeated_setters_ = bound_->setters_for_each_call(*values_, shares_object);
}

void Call::prepare_object() {
  if (!kept.object) {
    for (const Function* function : bound_->functions_to_make_object(*values_))
      function->invoke(*this, *function);
  }
  for (const Function* setter : repeated_setters_) setter->invoke(*this, *setter);
}

void Call::give_nothing() const {
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].lists != nullptr) {
      *results[i].lists = {};
    } else if (holds_of(op_->yields_at(i)) == Holds::kScalars) {
      give(std::vector<double>(std::max<size_t>(op_->fields.size(), 1)), i);
    } else {
      out(i).release();
    }
  }
}

void Call::run() {
  if (op_->body != nullptr) return op_->body(*this);
  if (function_ == nullptr) bind();
  if (op_->skips_empty && std::any_of(operands.begin(), operands.end(),
                                      [](const Slot& operand) { return operand.input().empty(); }))
    return give_nothing();
  if (function_->role == Function::Role::kMethod) prepare_object();
  if (op_->replaces_result && op_->starts_from_result != nullptr && !op_->starts_from_result(*this))
    out().release();
  if (op_->skips_result_if_none) out().release();
  if (op_->has_history) std::swap(cv::theRNG(), kept.random);
  function_->invoke(*this, *function_);
  if (op_->has_history) std::swap(cv::theRNG(), kept.random);
  mats_in_.clear();
  umats_in_.clear();
  take_results(mats_out_);
  take_results(umats_out_);
}

}  // namespace tapibench::ops
