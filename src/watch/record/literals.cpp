#include "watch/record/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <opencv2/imgproc.hpp>

#include "core/base/files.hpp"
#include "pipeline/ops/helpers.hpp"
#include "pipeline/spec/load.hpp"

namespace tapibench::watch {

namespace {

using spec::Node;

/// 0.1f as 0.1, which gives the same float back.
double shortest(double number) {
  return parse_number(fmt::format("{}", static_cast<float>(number))).value_or(number);
}

bool is_float_argument(const ops::Op& op, const std::string& name) {
  return std::any_of(op.functions.begin(), op.functions.end(), [&](const ops::Function& function) {
    return std::any_of(function.arguments.begin(), function.arguments.end(), [&](const auto& argument) {
      return argument.name == name &&
             contains({"float", "Point2f", "const std::vector<float>&"}, argument.type);
    });
  });
}

std::vector<double> numbers_in(const cv::Mat& array) {
  cv::Mat numbers;
  array.convertTo(numbers, CV_64F);
  return numbers.empty() ? std::vector<double>{} : std::vector<double>(numbers.reshape(1, 1));
}

bool is_uniform(const cv::Mat& pixels) {
  const size_t one = pixels.elemSize();
  return pixels.empty() || std::memcmp(pixels.data, pixels.data + one, (pixels.total() - 1) * one) == 0;
}

Node rows_of(const cv::Mat& matrix, bool is_read_as_float) {
  Node rows = Node::list();
  for (int y = 0; y < matrix.rows; ++y) {
    std::vector<double> row = numbers_in(matrix.row(y));
    if (is_read_as_float && matrix.depth() == CV_32F)
      std::transform(row.begin(), row.end(), row.begin(), shortest);
    rows.items.push_back(Node::of(row));
  }
  return rows;
}

}  // namespace

Node size_node(cv::Size size) { return Node::of(fmt::format("{}x{}", size.width, size.height)); }

Node rect_node(cv::Rect rect) { return Node::of(ops::helpers::numbers_of(rect)); }

Node stage_of(const std::string& op) {
  Node stage = Node::map();
  stage.set("op", Node::of(op));
  return stage;
}

Node copy_stage(const std::string& from, const std::string& to) {
  Node stage = stage_of("copyTo");
  stage.set("in", Node::of(from));
  stage.set("out", Node::of(to));
  return stage;
}

Node literal_text(const std::string& text) { return Node::of(spec::escape_dollars(text)); }

std::string plain_comment(const std::string& text) {
  std::string plain = printable(text);
  std::replace_if(
      plain.begin(), plain.end(), [](char c) { return static_cast<unsigned char>(c) > 127; }, '?');
  return plain;
}

std::optional<Node> literal_param(const ops::Op& op, const ops::Param& param, const Value& value) {
  if (value.form == Value::Form::kText)
    return literal_text(param.kind == ops::Kind::kFile ? resolve_path(".", value.text) : value.text);
  std::vector<double> numbers = value.numbers;
  if (numbers.empty() || numbers[0] == DBL_MAX)
    return std::nullopt;  // The latter is morphology's default border.
  if (is_float_argument(op, param.name))
    std::transform(numbers.begin(), numbers.end(), numbers.begin(), shortest);
  if (param.kind == ops::Kind::kDepth && numbers[0] >= 0)
    numbers[0] = CV_MAT_DEPTH(static_cast<int>(numbers[0]));
  if (!param.required() && spec::parse_value(param, param.default_value).numbers == numbers)
    return std::nullopt;
  if (param.is_constant) throw Inexpressible("a pipeline cannot set its " + param.name);
  while (param.kind == ops::Kind::kScalar && numbers.size() > 1 && numbers.back() == 0) numbers.pop_back();
  return spec::spell_value(param, numbers);
}

std::optional<Node> literal_matrix(const cv::Mat& matrix, ops::Kind kind) {
  constexpr size_t kMostNumbers = 121;
  for (const auto& [name, shape] :
       {std::pair("RECT", cv::MORPH_RECT), std::pair("ELLIPSE", cv::MORPH_ELLIPSE),
        std::pair("CROSS", cv::MORPH_CROSS)}) {
    if (kind != ops::Kind::kElement || matrix.type() != CV_8U ||
        cv::norm(matrix, cv::getStructuringElement(shape, matrix.size())) != 0)
      continue;
    Node element = Node::map();
    element.set("shape", Node::of(name));
    element.set("ksize", size_node(matrix.size()));
    return element;
  }
  // Rows are read as floats, or for a transform as doubles, so another depth must be an input's.
  const bool keeps_depth =
      kind == ops::Kind::kElement ||
      (kind == ops::Kind::kTransform ? ops::is_float(matrix.depth()) : matrix.depth() == CV_32F);
  if (matrix.channels() > 1 || matrix.total() > kMostNumbers || !keeps_depth) return std::nullopt;
  return rows_of(matrix, kind != ops::Kind::kTransform);
}

Node literal_scalar(std::vector<double> numbers) {
  if (numbers.size() == 1) return Node::of(numbers[0]);
  while (numbers.size() > 1 && numbers.back() == 0) numbers.pop_back();
  return Node::of(numbers);
}

Node literal_polygons(const cv::Mat& corners) {
  const bool is_one = corners.checkVector(2, CV_32S) > 0;
  if (!is_one && corners.type() != CV_32SC3) throw Inexpressible("its corners are not whole numbers");
  Node polygons = Node::list();
  for (const std::vector<cv::Point>& contour : is_one
                                                   ? ops::helpers::Contours{corners.reshape(2, 1)}
                                                   : ops::as_lists(corners, ops::Holds::kContours).contours)
    polygons.items.push_back(rows_of(cv::Mat(contour).reshape(1, static_cast<int>(contour.size())), false));
  return polygons;
}

std::optional<Node> literal_input(const cv::Mat& pixels) {
  constexpr size_t kMostValues = 64;
  Node input = Node::map();
  if (is_uniform(pixels) && pixels.channels() <= 4) {
    const std::vector<double> numbers = numbers_in(pixels(cv::Rect(0, 0, 1, 1)));
    input.set("fill", numbers.size() == 1 ? Node::of(numbers[0]) : Node::of(numbers));
    input.set("size", size_node(pixels.size()));
  } else if (pixels.total() <= kMostValues && pixels.channels() == 1) {
    input.set("values", rows_of(pixels, true));
  } else {
    return std::nullopt;
  }
  input.set("type", Node::of(ops::type_name(pixels.type())));
  return input;
}

}  // namespace tapibench::watch
