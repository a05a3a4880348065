#include <fmt/format.h>

#include <algorithm>

#include "harness/export/cpp_text.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/ops/kernel_types.hpp"

namespace tapibench::exporter {

namespace {

std::string constant_names(const ops::EnumSet& set, int value) {
  const std::string scope = set.is_of_helpers ? "" : set.scope.empty() ? "cv::" : "cv::" + set.scope + "::";
  Names parts;
  for (const ops::EnumSet::Entry& flag : set.flags) {
    if ((value & flag.value) != 0) parts.push_back(scope + flag.name);
    value &= ~flag.value;
  }
  const auto is_it = [&](const ops::EnumSet::Entry& entry) {
    return entry.value == value && entry.name != "0";
  };
  const auto choice = std::find_if(set.choices.begin(), set.choices.end(), is_it);
  parts.insert(parts.begin(), choice != set.choices.end() ? scope + choice->name : std::to_string(value));
  return join(parts, " | ");
}

/// A std::string expression, with a piece for each line.
std::string quoted(const std::string& text) {
  constexpr size_t kLongestPiece = 2000;
  std::string literal = "std::string(\"";
  size_t length = 0;
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal += is_plain         ? std::string(1, letter)
               : letter == '\n' ? "\\n"
                                : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
    const bool is_full = ++length % kLongestPiece == 0;
    if (is_full || letter == '\n') literal += is_full ? "\") + std::string(\"" : "\"\n        \"";
  }
  return literal + "\")";
}

/// Each of a value's numbers.
Names number_texts(const ops::Value& value, bool whole, const CallNames& names) {
  Names texts;
  for (const ops::Formula& formula : value.formulas)
    texts.push_back((whole ? "whole(" : "(") + formula_text(formula, names) + ")");
  return texts;
}

std::string numbers_text(const ops::Value& value, bool whole, const CallNames& names) {
  return value.formulas.empty() ? list_text(value.numbers) : join(number_texts(value, whole, names), ", ");
}

std::string kernel_values_text(const ops::Value& value, const CallNames& names) {
  const Names types = split(value.text, ' ');
  Names texts = number_texts(value, false, names);
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = ops::find_kernel_type(types[i])->cpp + texts[i];
  return "{" + join(texts, ", ") + "}";
}

std::string param_text(const ops::Param& param, const ops::Value& value, const CallNames& names) {
  using ops::Kind;
  if (value.buffer >= 0) return names.read(value.buffer, !param.is_on_device());
  if (param.kind == Kind::kText || param.kind == Kind::kFile) return quoted(value.text);
  if (param.kind == Kind::kKernelValues) return kernel_values_text(value, names);
  if (value.is_none()) return param.is_array() ? "cv::noArray()" : "cv::morphologyDefaultBorderValue()";
  if (param.is_array() && value.formulas.empty()) return matrix_text(ops::literal(param, value));
  const std::string numbers = numbers_text(value, param.is_whole() || param.kind == Kind::kSize, names);
  if (param.is_array())
    return fmt::format("matrix({}, {}, {{{}}})", value.rows, type_text(ops::literal(param, value).type()),
                       numbers);
  const auto whole = [&] { return static_cast<int>(value.numbers[0]); };
  switch (param.kind) {
    case Kind::kBool:
      return whole() != 0 ? "true" : "false";
    case Kind::kSize:
      return "cv::Size(" + numbers + ")";
    case Kind::kPoint:
      return "cv::Point(" + numbers + ")";
    case Kind::kRect:
      return "cv::Rect(" + numbers + ")";
    case Kind::kScalar:
      return "cv::Scalar(" + numbers + ")";
    case Kind::kList:
      return "{" + numbers + "}";
    case Kind::kEnum:
      return constant_names(*param.names, whole());
    case Kind::kDepth:
      return whole() < 0 ? "-1" : "CV_" + ops::depth_name(whole());
    case Kind::kPlace:
      return "cv::Point2f(cv::Point2d(" + numbers + "))";
    case Kind::kCriteria:
      return "cv::TermCriteria(" + numbers + ")";
    case Kind::kType:
      return whole() < 0 ? "-1" : type_text(whole());
    case Kind::kInt:
      return value.formulas.empty() ? std::to_string(whole()) : numbers;
    default:
      return numbers;
  }
}

std::string polygons_text(const ops::Value& value, const CallNames& names) {
  constexpr size_t kNumbersOfCorner = 3;  // Its x, its y, and its polygon's number.
  Names numbers = number_texts(value, true, names);
  for (size_t i = numbers.size(); i < value.numbers.size(); ++i)
    numbers.push_back(double_text(value.numbers[i]));
  std::map<double, Names> corners;
  for (size_t i = 0; i < numbers.size(); i += kNumbersOfCorner)
    corners[value.numbers[i + 2]].push_back(fmt::format("cv::Point({}, {})", numbers[i], numbers[i + 1]));
  Names polygons;
  for (const auto& polygon : corners)
    polygons.push_back("std::vector<cv::Point>{" + join(polygon.second, ", ") + "}");
  return "Contours{" + join(polygons, ", ") + "}";
}

std::string operand_text(const ops::Op& op, const ops::Value& value, const CallNames& names) {
  if (value.buffer < 0)
    return op.takes_scalars ? "cv::Scalar(" + numbers_text(value, false, names) + ")"
                            : polygons_text(value, names);
  const std::string name = names.read(value.buffer, false);
  if (names.holds(value.buffer) != ops::Holds::kScalars) return name;
  return names.is_one_number(value.buffer) ? "cv::Scalar::all(" + name + "[0])" : "scalar_of(" + name + ")";
}

/// Writes a stage from its op's signatures, or from the op's own text.
class CallWriter {
 public:
  CallWriter(const spec::Stage& stage, const CallNames& names)
      : stage_(stage), op_(*stage.op), names_(names) {}

  Names write() const {
    if (!op_.cpp.empty()) return {filled_in() + ";"};
    const ops::Function& function =
        *op_.function_for(stage_.operands.size(), stage_.results.size(), stage_.values);
    Names lines = function.role == Role::kMethod ? object_lines() : Names{};
    if (op_.skips_result_if_none ||
        (op_.replaces_result && op_.starts_from_result != nullptr && !stage_.reads_results))
      lines.push_back(result(0) + ".release();");
    if (op_.yields == ops::Yields::kNeighbours) lines.push_back(result(0) + ".clear();");
    const std::string subject = function.role == Role::kMethod
                                    ? fmt::format("static_cast<{}*>({}.get())->", function.owner, names_.kept)
                                : function.role == Role::kMember
                                    ? (op_.changed_operand() == 0 ? result(0) : operand(0)) + "."
                                    : "";
    const std::string call = subject + called(function);
    const size_t last = op_.results.size() - 1;
    lines.push_back(
        (op_.returned.empty() || stage_.results.size() <= last ? call
         : function.returns == "Mat"                           ? call + ".copyTo(" + result(last) + ")"
         : function.returns == "UMat"
             ? result(last) + " = " + call
             : fmt::format("{} = numbers_of({}{})", result(last), call,
                           function.returns == "Scalar" ? ", " + operand(0) + ".channels()" : "")) +
        ";");
    return lines;
  }

  Names guarded(const Names& call) const {
    Names tests;
    for (size_t i = 0; i < stage_.operands.size(); ++i) tests.push_back(operand(i) + ".empty()");
    Names lines = {"if (" + join(tests, " || ") + ") {"};
    for (size_t i = 0; i < stage_.results.size(); ++i) {
      const ops::Holds holds = holds_of(op_.yields_at(i));
      lines.push_back("  " + result(i) +
                      (is_list(holds) ? ".clear();"
                       : is_on_host(holds)
                           ? fmt::format(".assign({}, 0);", std::max<size_t>(op_.fields.size(), 1))
                           : ".release();"));
    }
    lines.emplace_back("} else {");
    for (const std::string& line : call) lines.push_back("  " + line);
    lines.emplace_back("}");
    return lines;
  }

 private:
  using Role = ops::Function::Role;
  using Is = ops::Function::Argument::Is;

  std::string operand(size_t i) const {
    return i < stage_.operands.size() ? operand_text(op_, stage_.operands[i], names_) : "cv::noArray()";
  }
  std::string result(size_t i) const {
    return i < names_.results.size() ? names_.results[i] : "cv::noArray()";
  }
  std::string param(size_t i) const { return param_text(op_.params[i], stage_.values[i], names_); }
  std::string all_results() const { return "&" + join(names_.results, ", &"); }

  /// Those that no argument of `function` names.
  std::string other_operands(const ops::Function* function) const {
    Names texts;
    for (size_t i = 0; i < stage_.operands.size(); ++i) {
      const auto names_it = [&](const ops::Function::Argument& a) {
        return a.is == Is::kOperand && a.index == i;
      };
      if (function == nullptr ||
          std::none_of(function->arguments.begin(), function->arguments.end(), names_it))
        texts.push_back(operand(i));
    }
    return join(texts, ", ");
  }

  std::string argument_text(const ops::Function& function, const ops::Function::Argument& argument) const {
    const size_t i = argument.index;
    if (argument.is == Is::kOperands) return "list_of({" + other_operands(&function) + "})";
    if (argument.is == Is::kResults) return "several({" + all_results() + "}).array()";
    if (argument.is == Is::kResult) return result(i);
    if (argument.is == Is::kOperand) {
      const int buffer = i < stage_.operands.size() ? stage_.operands[i].buffer : 0;
      const bool is_contours =
          buffer < 0 ? !op_.takes_scalars : names_.holds(buffer) == ops::Holds::kContours;
      return is_contours && argument.type == "InputArray" ? "only_contour(" + operand(i) + ")" : operand(i);
    }
    if (op_.params[i].kind == ops::Kind::kList)
      return (argument.type.find("<int>") != std::string::npos ? "as<int>(" : "as<float>(") + param(i) + ")";
    return argument.type == "float" ? "float(" + param(i) + ")" : param(i);
  }

  std::string called(const ops::Function& function) const {
    Names arguments;
    for (const ops::Function::Argument& argument : function.arguments)
      arguments.push_back(argument_text(function, argument));
    // std has a min and a max of three arguments, which would win over OpenCV's.
    if (function.name == "cv::min" || function.name == "cv::max")
      arguments[0] = "cv::_InputArray(" + arguments[0] + ")";
    return function.name + "(" + join(arguments, ", ") + ")";
  }

  Names object_lines() const {
    Names lines = {"if (!" + names_.kept + ") {"};
    for (const ops::Function* function : op_.functions_to_make_object(stage_.values)) {
      lines.push_back(function->role == Role::kFactory ? fmt::format("  const std::shared_ptr<{}> made = {};",
                                                                     function->owner, called(*function))
                                                       : "  made->" + called(*function) + ";");
    }
    lines.insert(lines.end(), {"  " + names_.kept + " = made;", "}"});
    for (const ops::Function* setter : op_.setters_for_each_call(stage_.values, !stage_.object.empty()))
      lines.push_back(
          fmt::format("static_cast<{}*>({}.get())->{};", setter->owner, names_.kept, called(*setter)));
    return lines;
  }

  std::string filled_in() const {
    std::map<std::string, std::string> parts = {
        {"kept", names_.kept}, {"ins", other_operands(nullptr)}, {"outs", all_results()}};
    for (size_t i = 0; i < op_.operands.size(); ++i) parts[op_.operands[i]] = operand(i);
    for (size_t i = 0; i < op_.results.size(); ++i) parts[op_.results[i]] = result(i);
    for (size_t i = 0; i < op_.params.size(); ++i) parts[op_.params[i].name] = param(i);
    std::string text;
    for (size_t at = 0; at < op_.cpp.size(); ++at) {
      const size_t end = op_.cpp.find('}', at);
      const auto part = op_.cpp[at] == '{' ? parts.find(op_.cpp.substr(at + 1, end - at - 1)) : parts.end();
      text += part != parts.end() ? part->second : op_.cpp.substr(at, 1);
      if (part != parts.end()) at = end;
    }
    return text;
  }

  const spec::Stage& stage_;
  const ops::Op& op_;
  const CallNames& names_;
};

}  // namespace

std::string formula_text(const ops::Formula& formula, const CallNames& names) {
  using Does = ops::Term::Does;
  const auto leaf = [&](const ops::Term& term) {
    if (term.does == Does::kSide) return fmt::format("sides[{}]", term.element);
    if (term.buffer < 0) return "double(" + double_text(term.number) + ")";
    return fmt::format("{}({}, {})", term.does == Does::kElement ? "element_of" : "channel_of",
                       names.read(term.buffer, false), term.element);
  };
  const auto function = [](Does does) {
    if (does == Does::kRound) return std::string("std::nearbyint");
    return (does == Does::kMin || does == Does::kMax ? "std::f" : "std::") + ops::sign_of(does);
  };
  return ops::formula_text(formula, leaf, function);
}

Names call_lines(const spec::Stage& stage, const CallNames& names) {
  const CallWriter writer(stage, names);
  return stage.op->skips_empty ? writer.guarded(writer.write()) : writer.write();
}

}  // namespace tapibench::exporter
