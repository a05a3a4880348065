#include <algorithm>
#include <optional>
#include <stdexcept>

#include "core/base/text.hpp"
#include "pipeline/ops/op.hpp"

namespace tapibench::ops {

// What follows from the signatures of an op's functions.

namespace {

using Is = Function::Argument::Is;
using Role = Function::Role;

bool mentions(const std::string& type, const char* word) { return type.find(word) != std::string::npos; }

std::optional<Yields> list_in(const std::string& type) {
  for (const auto& [word, yields] :
       {std::pair("<Rect>", Yields::kRects), std::pair("<KeyPoint>", Yields::kKeyPoints),
        std::pair("<DMatch>", Yields::kMatches), std::pair("Contours", Yields::kContours),
        std::pair("Neighbours", Yields::kNeighbours)}) {
    if (mentions(type, word)) return yields;
  }
  return std::nullopt;
}

bool is_written(const std::string& type) {
  return mentions(type, "OutputArray") || (list_in(type) && !mentions(type, "const"));
}

bool has_argument(const Function& function, Is is, size_t index) {
  const Is all = is == Is::kOperand ? Is::kOperands : is == Is::kResult ? Is::kResults : is;
  return std::any_of(function.arguments.begin(), function.arguments.end(),
                     [&](const Function::Argument& argument) {
                       return argument.is == is ? argument.index == index : argument.is == all;
                     });
}

}  // namespace

void Op::add_arrays(const Function& function) {
  if (function.role == Role::kMember && operands.empty()) operands.emplace_back("src");
  for (const Function::Argument& argument : function.arguments) {
    const auto list = list_in(argument.type);
    if (find(argument.name) >= 0 || (!list && !mentions(argument.type, "Array"))) continue;
    const bool written = is_written(argument.type);
    if (list && written) yields_.emplace(argument.name, *list);
    if (list && !written) kinds_.emplace(argument.name, std::vector{holds_of(*list)});
    // A list of images has the names that the declaration gave.
    if (mentions(argument.type, "OfArrays") &&
        yields_.count(argument.name) + kinds_.count(argument.name) == 0)
      continue;
    const bool changed = argument.type == "InputOutputArray" && starts_from_result == nullptr;
    reads_result = reads_result || changed;
    if (changed && !operands.empty() && operands[0] != argument.name) optional_.push_back(argument.name);
    if (!written || changed) add_once(operands, argument.name);
    if (written) add_once(results, argument.name);
  }
}

void Op::resolve(Function::Argument& argument, const Function& function) {
  const bool written = is_written(argument.type);
  const Names& arrays = written ? results : operands;
  const bool listed = mentions(argument.type, "OfArrays") &&
                      (written ? holds_of(yields) == Holds::kImage : kinds_.count(argument.name) == 0);
  if (find(argument.name) >= 0) {
    argument.index = find(argument.name);
    if (function.role == Role::kFactory || function.role == Role::kSetter)
      params[argument.index].is_fixed = true;
    const Kind kind = params[argument.index].kind;
    if (function.role == Role::kSetter && (kind == Kind::kInt || kind == Kind::kReal))
      params[argument.index].can_be_set = true;
  } else if (listed) {
    argument.is = written ? Is::kResults : Is::kOperands;
  } else if (contains(arrays, argument.name)) {
    argument.is = written ? Is::kResult : Is::kOperand;
    argument.index = index_of(arrays, argument.name);
  } else {
    throw std::logic_error(name + " declares nothing named " + argument.name);
  }
}

void Op::complete() {
  bool is_first = true;
  for (const Function& function : functions) {
    if (!function.does_the_work()) continue;
    const size_t known = operands.size();
    add_arrays(function);
    if (!std::exchange(is_first, false) && operands.size() > known) optional_.push_back(operands[known]);
    if (returned.empty() || contains(results, returned)) continue;
    if (!results.empty()) optional_.push_back(returned);
    results.push_back(returned);
    one_number = function.returns == "double" || function.returns == "int";
    if (!mentions(function.returns, "Mat") || mentions(function.returns, "Moments"))
      yields_.emplace(returned, Yields::kScalars);
  }
  const auto required = [&](const Names& names, size_t least) {
    while (least < names.size() && !contains(optional_, names[least])) ++least;
    return least;
  };
  required_operands = required(operands, 0);
  required_results = required(results, 1);
  yields = yields_at(0);
  for (Function& function : functions) {
    if (function.role == Role::kWrapped) continue;
    for (Function::Argument& argument : function.arguments) resolve(argument, function);
  }
}

std::vector<const Function*> Op::functions_to_make_object(const std::vector<Value>& values) const {
  const Function& factory = functions.front();
  std::vector<const Function*> chosen = {&factory};
  for (const Function& function : functions) {
    if (function.role != Role::kSetter) continue;
    const size_t param = function.arguments[0].index;
    if (!values[param].is_none() && !has_argument(factory, Is::kParam, param)) chosen.push_back(&function);
  }
  return chosen;
}

std::vector<const Function*> Op::setters_for_each_call(const std::vector<Value>& values,
                                                       bool shares_object) const {
  std::vector<const Function*> chosen;
  for (const Function& function : functions) {
    if (function.role != Role::kSetter) continue;
    const Value& setting = values[function.arguments[0].index];
    if (!setting.is_none() && (shares_object || !setting.formulas.empty())) chosen.push_back(&function);
  }
  return chosen;
}

const Function* Op::function_for(size_t operand_count, size_t result_count,
                                 const std::vector<Value>& values) const {
  const auto fits = [&](const Function& function) {
    if (!function.does_the_work()) return false;
    for (size_t i = function.role == Role::kMember ? 1 : 0; i < operand_count; ++i) {
      if (static_cast<int>(i) != changed_operand() && !has_argument(function, Is::kOperand, i)) return false;
    }
    for (size_t i = 1; i < result_count; ++i) {
      if (results[i] != returned && !has_argument(function, Is::kResult, i)) return false;
    }
    for (size_t i = 0; i < params.size(); ++i) {
      // A missing array is cv::noArray(), and a missing Scalar is morphology's default border.
      const bool chooses = params[i].default_value == "none" && !params[i].is_fixed &&
                           !params[i].is_array() && params[i].kind != Kind::kScalar;
      if (chooses && values[i].is_none() == has_argument(function, Is::kParam, i)) return false;
    }
    // A later overload is there for its own operand.
    const bool is_later =
        std::any_of(functions.data(), &function, [](const Function& f) { return f.does_the_work(); });
    return !is_later || operand_count == operands.size() ||
           !has_argument(function, Is::kOperand, operand_count);
  };
  const auto found = std::find_if(functions.begin(), functions.end(), fits);
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace tapibench::ops
