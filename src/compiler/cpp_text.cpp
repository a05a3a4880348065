#include "cpp_text.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "tapibench/ops/call.hpp"

namespace tapibench::compiler {

namespace {

std::string double_text(double value) {
  if (std::isfinite(value)) return std::abs(value) < 1e9 ? number_text(value) : fmt::format("{:.17e}", value);
  return std::isnan(value) ? "std::nan(\"\")" : value > 0 ? "HUGE_VAL" : "-HUGE_VAL";
}

std::string list_text(const std::vector<double>& values) {
  constexpr size_t kLineLength = 100;
  std::string text;
  size_t line_start = 0;
  for (const double value : values) {
    if (!text.empty()) text += text.size() - line_start > kLineLength ? ",\n      " : ", ";
    if (text.size() - line_start > kLineLength + 2) line_start = text.size();
    text += double_text(value);
  }
  return text;
}

std::string constant_names(const ops::EnumSet& set, int value) {
  Names parts;
  for (const ops::EnumSet::Entry& flag : set.flags) {
    if ((value & flag.value) != 0) parts.push_back("cv::" + flag.name);
    value &= ~flag.value;
  }
  const auto is_it = [&](const ops::EnumSet::Entry& entry) {
    return entry.value == value && entry.name != "0";
  };
  const auto choice = std::find_if(set.choices.begin(), set.choices.end(), is_it);
  parts.insert(parts.begin(), choice != set.choices.end() ? "cv::" + choice->name : std::to_string(value));
  return join(parts, " | ");
}

std::string param_text(const ops::Param& param, const ops::Value& value, const CallNames& names) {
  using ops::Kind;
  if (value.buffer >= 0) return names.read(value.buffer, param.kind != Kind::kMask);
  if (value.is_none()) return param.is_array() ? "cv::noArray()" : "cv::morphologyDefaultBorderValue()";
  if (param.is_array()) return matrix_text(ops::literal(param, value));
  const std::string numbers = list_text(value.numbers);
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
    case Kind::kInt:
      return std::to_string(whole());
    default:
      return numbers;
  }
}

std::string operand_text(const spec::Case& pipeline, const ops::Value& value, const CallNames& names) {
  if (value.buffer < 0) return "cv::Scalar(" + list_text(value.numbers) + ")";
  const std::string name = names.read(value.buffer, false);
  if (pipeline.buffers[value.buffer].holds != spec::Buffer::Holds::kScalars) return name;
  return names.is_one_number(value.buffer) ? "cv::Scalar::all(" + name + "[0])" : "scalar_of(" + name + ")";
}

}  // namespace

std::string identifier(const std::string& text) {
  std::string name;
  for (const char letter : text) {
    const bool plain = static_cast<unsigned char>(letter) < 128 && std::isalnum(letter) != 0;
    if (plain || (!name.empty() && name.back() != '_')) name += plain ? letter : '_';
  }
  if (!name.empty() && name.back() == '_') name.pop_back();
  return name.empty() ? "unnamed" : std::isdigit(name[0]) != 0 ? "n" + name : name;
}

std::string comment(const std::string& text) {
  std::string safe = text;
  // A backslash would join the next line, and so would the trigraph ??/ for one.
  for (char& letter : safe)
    letter = letter < ' ' || letter > '~' || letter == '\\' || letter == '?' ? '_' : letter;
  return safe;
}

std::string type_text(int type) {
  return CV_MAT_CN(type) <= 4
             ? "CV_" + ops::type_name(type)
             : fmt::format("CV_{}C({})", ops::depth_name(CV_MAT_DEPTH(type)), CV_MAT_CN(type));
}

std::string matrix_text(const cv::Mat& content) {
  cv::Mat_<double> values;
  content.clone().reshape(1, 1).convertTo(values, CV_64F);
  const std::vector<double> all(values.begin(), values.end());
  const auto channels = static_cast<size_t>(content.channels());
  if (channels <= 4 && std::equal(all.begin() + static_cast<long>(channels), all.end(), all.begin())) {
    return fmt::format("cv::Mat({}, {}, {}, cv::Scalar({}))", content.rows, content.cols,
                       type_text(content.type()),
                       list_text({all.begin(), all.begin() + static_cast<long>(channels)}));
  }
  return fmt::format("matrix({}, {}, {{{}}})", content.rows, type_text(content.type()), list_text(all));
}

std::string string_text(const std::string& source) {
  constexpr size_t kLongestPiece = 12000;
  std::string text = "std::string()";
  for (size_t start = 0, end = 0; start < source.size(); start = end) {
    end = std::min(source.find('\n', start + kLongestPiece), source.size() - 1) + 1;
    text += " + R\"opencl(" + source.substr(start, end - start) + ")opencl\"";
  }
  return text;
}

std::string call_text(const spec::Case& pipeline, const spec::Stage& stage, const CallNames& names) {
  const ops::Op& op = *stage.op;
  std::map<std::string, std::string> parts = {{"kept", names.kept}};
  Names arguments;
  const auto add = [&](const std::string& key, const std::string& text) {
    arguments.push_back(parts[key] = text);
  };
  for (size_t i = 0; i < op.operands.size(); ++i)
    add(op.operands[i],
        i < stage.operands.size() ? operand_text(pipeline, stage.operands[i], names) : "cv::noArray()");
  parts["ins"] =
      join({arguments.begin(), arguments.begin() + static_cast<long>(stage.operands.size())}, ", ");
  for (size_t i = 0; i < op.results.size(); ++i)
    add(op.results[i], i < names.results.size() ? names.results[i] : "cv::noArray()");
  parts["outs"] = "&" + join(names.results, ", &");
  for (size_t i = 0; i < op.params.size(); ++i)
    add(op.params[i].name, param_text(op.params[i], stage.values[i], names));
  if (op.cpp.empty()) return "cv::" + op.name + "(" + join(arguments, ", ") + ")";
  std::string text;
  for (size_t at = 0; at < op.cpp.size(); ++at) {
    const size_t end = op.cpp.find('}', at);
    const auto part = op.cpp[at] == '{' ? parts.find(op.cpp.substr(at + 1, end - at - 1)) : parts.end();
    text += part != parts.end() ? part->second : op.cpp.substr(at, 1);
    if (part != parts.end()) at = end;
  }
  return text;
}

}  // namespace tapibench::compiler
