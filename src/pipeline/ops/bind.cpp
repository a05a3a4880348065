#include "pipeline/ops/bind.hpp"

namespace tapibench::ops {

HeldInput input_for(Call& call, const Function& function, const Function::Argument& argument) {
  if (argument.is == Function::Argument::Is::kParam) return {call.arrays[argument.index].input()};
  if (argument.is == Function::Argument::Is::kOperands) return {call.operand_list(function)};
  const bool has_lists =
      argument.index < call.operands.size() && call.operands[argument.index].lists != nullptr;
  if (has_lists && argument.type == "InputArray")
    return {{}, helpers::only_contour(lists_for(call, argument).contours)};
  return {call.in(argument.index)};
}

cv::_InputOutputArray output_for(Call& call, const Function::Argument& argument) {
  return argument.is == Function::Argument::Is::kResults ? call.result_list() : call.out(argument.index);
}

helpers::Lists& lists_for(Call& call, const Function::Argument& argument) {
  return *(argument.is == Function::Argument::Is::kResult ? call.results : call.operands)[argument.index]
              .lists;
}

void give_returned(Call& call, const std::vector<double>& numbers) {
  const Op& op = call.op();
  if (!op.returned.empty() && call.results.size() == op.results.size())
    call.give(numbers, op.results.size() - 1);
}

}  // namespace tapibench::ops
