#include "pipeline/spec/number_text.hpp"

#include <opencv2/core/cvdef.h>

#include <cctype>

#include "core/base/text.hpp"

namespace tapibench::spec {
namespace {

std::optional<Numbers> all_numbers(const Names& parts) {
  Numbers numbers;
  for (const std::string& part : parts) {
    const auto number = arithmetic(part);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::string without_namespace(std::string text) {
  for (const char* prefix : {"cv::", "cv2.", "cv."}) strip_prefix(text, prefix);
  return text;
}

std::optional<Numbers> call_arguments(const std::string& written) {
  std::string text = without_namespace(trim(written));
  const bool all = strip_prefix(text, "Scalar::all");
  const bool rgb = strip_prefix(text, "CV_RGB");
  for (const char* type : {"Size", "Point2f", "Point", "Rect", "Scalar"}) {
    if (strip_prefix(text, type)) break;
  }
  text = trim(text);
  if (text.size() < 2 || text.front() != '(' || text.back() != ')') return std::nullopt;
  if (text == "()") return Numbers{0, 0};
  auto numbers = all_numbers(split(text.substr(1, text.size() - 2), ','));
  if (all && numbers)
    return numbers->size() == 1 ? std::optional(Numbers(4, numbers->front())) : std::nullopt;
  if (rgb && numbers)
    return numbers->size() == 3 ? std::optional(Numbers(numbers->rbegin(), numbers->rend())) : std::nullopt;
  return numbers;
}

Names parts_around_x(const std::string& written) {
  std::string text = lower(written);
  const std::string times = "\xC3\x97";
  if (const size_t at = text.find(times); at != std::string::npos) text.replace(at, times.size(), "x");
  for (size_t at = 0; (at = text.find("max", at)) != std::string::npos;)
    text[at + 2] = 'X';  // That x parts nothing.
  return split(text, 'x');
}

std::optional<Numbers> width_by_height(const std::string& written) {
  const Names parts = parts_around_x(written);
  return parts.size() == 2 ? all_numbers(parts) : std::nullopt;
}

std::optional<std::string> size_text(const std::string& text) {
  auto sides = width_by_height(text);
  if (!sides && lower(text).find("size") != std::string::npos) sides = call_arguments(text);
  if (!sides || sides->size() != 2) return std::nullopt;
  return number_text((*sides)[0]) + "x" + number_text((*sides)[1]);
}

}  // namespace tapibench::spec
