#include "harness/export/cpp_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <cmath>

#include "pipeline/ops/call.hpp"

namespace tapibench::exporter {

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
  constexpr size_t kMostNumbers = 1 << 14;
  constexpr size_t kBytesInPiece = 4000;
  const cv::Mat whole = content.isContinuous() ? content : content.clone();
  const size_t bytes = whole.total() * whole.elemSize();
  const auto numbers_of = [](const cv::Mat& part) {
    cv::Mat_<double> values;
    part.reshape(1, 1).convertTo(values, CV_64F);
    return list_text({values.begin(), values.end()});
  };
  const std::string shape = fmt::format("{}, {}, {}", whole.rows, whole.cols, type_text(whole.type()));
  if (whole.channels() <= 4 && std::equal(whole.data + whole.elemSize(), whole.data + bytes, whole.data))
    return fmt::format("cv::Mat({}, cv::Scalar({}))", shape, numbers_of(whole(cv::Rect(0, 0, 1, 1))));
  if (whole.total() * whole.channels() <= kMostNumbers)
    return fmt::format("matrix({}, {}, {{{}}})", whole.rows, type_text(whole.type()), numbers_of(whole));
  Names pieces;
  for (size_t at = 0; at < bytes; at += kBytesInPiece)
    pieces.push_back(fmt::format(
        "\"{:02x}\"", fmt::join(whole.data + at, whole.data + std::min(at + kBytesInPiece, bytes), "")));
  return fmt::format("matrix_of_bytes({}, {{\n      {}}})", shape, join(pieces, ",\n      "));
}

std::string string_text(const std::string& source, const std::string& delimiter) {
  constexpr size_t kLongestPiece = 12000;
  std::string text = "std::string()";
  for (size_t start = 0, end = 0; start < source.size(); start = end) {
    end = std::min(source.find('\n', start + kLongestPiece), source.size() - 1) + 1;
    text += fmt::format(" + R\"{0}({1}){0}\"", delimiter, source.substr(start, end - start));
  }
  return text;
}

std::string list_member(ops::Holds holds) {
  return Names{
      "", "", "", "rects", "key_points", "matches", "contours", "neighbours"}[static_cast<size_t>(holds)];
}

std::string vector_type(ops::Holds holds) {
  const Names entries = {"",
                         "double",
                         "",
                         "cv::Rect",
                         "cv::KeyPoint",
                         "cv::DMatch",
                         "std::vector<cv::Point>",
                         "std::vector<cv::DMatch>"};
  return "std::vector<" + entries[static_cast<size_t>(holds)] + ">";
}

}  // namespace tapibench::exporter
