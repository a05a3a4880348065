#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/base/files.hpp"
#include "pipeline/ops/call.hpp"
#include "pipeline/ops/helpers.hpp"
#include "pipeline/spec/load.hpp"
#include "pipeline/spec/params.hpp"
#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {
namespace {

using ops::Kind;

void check_bounds(const ops::Param& param, const Field& field, const ops::Value& value,
                  const Node& resolved) {
  const auto refuse = [&](const std::string& rule) {
    field.fail(fmt::format("must be {}, got {}", rule, to_flow_yaml(resolved)));
  };
  for (const double number : value.numbers) {
    if (std::isnan(number) && (std::isfinite(param.low) || std::isfinite(param.high))) refuse("a number");
    if (number < param.low) refuse("at least " + number_text(param.low));
    if (number > param.high) refuse("at most " + number_text(param.high));
    const bool automatic = param.parity == ops::Param::Parity::kOddOrAuto && number <= 0;
    if (param.parity != ops::Param::Parity::kAny && !automatic && std::fmod(number, 2) == 0) refuse("odd");
  }
}

/// {shape, ksize}: what cv::getStructuringElement makes of them.
ops::Value read_element(const Field& field, Node& resolved) {
  static const ops::EnumSet shapes{{{"MORPH_RECT", cv::MORPH_RECT},
                                    {"MORPH_CROSS", cv::MORPH_CROSS},
                                    {"MORPH_ELLIPSE", cv::MORPH_ELLIPSE}},
                                   {}};
  constexpr double kLargestElement = 1023;
  field.require_map({"shape", "ksize"});
  const Node* shape_node = field.node().find("shape");
  const Node* size_node = field.node().find("ksize");
  if (size_node == nullptr) field.fail("needs a ksize");
  const int shape = shape_node != nullptr ? field.with(*shape_node).enumeration(shapes) : cv::MORPH_RECT;
  const std::vector<double> size = field.with(*size_node).pair(true);
  if (std::min(size[0], size[1]) < 1 || std::max(size[0], size[1]) > kLargestElement) {
    field.with(*size_node).mismatch(fmt::format("from 1 to {} each way", kLargestElement));
  }
  const cv::Mat_<uchar> element =
      cv::getStructuringElement(shape, {static_cast<int>(size[0]), static_cast<int>(size[1])});
  resolved = Node::map();
  resolved.set("shape", Node::of(enum_text(shapes, shape)));
  resolved.set("ksize", Node::of(fmt::format("{}x{}", element.cols, element.rows)));
  return {std::vector<double>(element.begin(), element.end()), element.rows};
}

ops::Value read_array(const ops::Param& param, const Field& field, const Scope& scope, Node& resolved) {
  const Node& node = field.node();
  if (param.kind == Kind::kImage && (!node.is_scalar() || looks_numeric(node)))
    field.mismatch("a buffer's name");
  if (node.is_map() && !is_stored_matrix(node) && param.kind == Kind::kElement)
    return read_element(field, resolved);
  if (param.kind == Kind::kElement && node.is_scalar() && (size_text(node.text) || looks_numeric(node)) &&
      scope.find(node.text) < 0) {
    Node rectangle = Node::map();
    rectangle.set("ksize", node);
    return read_element(field.with(rectangle), resolved);
  }
  ops::Value value;
  if (node.is_scalar() && !looks_numeric(node)) {
    value.buffer = scope.require(field);
    if (is_on_host(scope[value.buffer].holds)) field.mismatch("a buffer that holds an image");
    resolved = Node::of(scope[value.buffer].name);
    return value;
  }
  if (!node.is_list() && !is_stored_matrix(node)) {
    field.mismatch(std::string("a buffer's name or rows of numbers") +
                   (param.kind == Kind::kElement ? ", or a size such as 5x5, or {shape, ksize}" : ""));
  }
  value = field.matrix();
  const auto is_byte = [](double number) {
    return number >= 0 && number <= 255 && number == std::floor(number);
  };
  const bool bytes = param.kind == Kind::kMask || param.kind == Kind::kElement;
  if (bytes && !std::all_of(value.numbers.begin(), value.numbers.end(), is_byte)) {
    field.mismatch("whole numbers from 0 to 255");
  }
  resolved = matrix_node(value);
  return value;
}

/// Beside the pipeline; or else, by its bare name, among the files that OpenCV installs.
std::string find_file(const Field& field, const Scope& scope) {
  const std::string name = field.text();
  Names places = {scope.path_of(name)};
  for (const std::string& prefix : Names{folder_of(program_folder()), "/usr/local", "/usr"}) {
    for (const char* folder : {"haarcascades", "lbpcascades"})
      places.push_back(fmt::format("{}/share/opencv{}/{}/{}", prefix, CV_VERSION_MAJOR, folder, name));
  }
  const auto found = std::find_if(places.begin(), places.end(), path_exists);
  if (found != places.end()) return *found;
  field.fail("names " + places[0] + ", which does not exist" +
             (name.find("cascade_") != std::string::npos
                  ? "; OpenCV's own cascades are in the package opencv-data"
                  : ""));
}

/// {count, epsilon}, or cv::TermCriteria's three arguments.
std::vector<double> read_criteria(const Field& field) {
  constexpr int kMostSteps = 1000;
  Node map = field.node();
  std::string text = without_namespace(trim(map.text));
  strip_prefix(text, "TermCriteria");
  Names parts = text.size() > 2 && text[0] == '(' ? split(text.substr(1, text.size() - 2), ',') : Names{};
  for (const Node& item : map.is_list() ? map.items : std::vector<Node>{}) parts.push_back(item.text);
  if (parts.size() == 3) {
    const std::string kind = lower(parts[0]);
    const auto bits = static_cast<int>(std::clamp(arithmetic(kind).value_or(0), 0.0, 3.0));
    const auto has = [&](const char* word) { return kind.find(word) != std::string::npos; };
    Node number = field.node();
    number.type = Node::Type::kScalar;
    map = Node::map();
    if ((bits & 1) != 0 || has("count") || has("iter")) map.set("count", number).text = parts[1];
    if ((bits & 2) != 0 || has("eps")) map.set("epsilon", number).text = parts[2];
  }
  if (!map.is_map() || map.keys.empty()) field.mismatch("like {count: 30, epsilon: 0.01}");
  field.with(map).require_map({"count", "epsilon"});
  const Node* count = map.find("count");
  const Node* epsilon = map.find("epsilon");
  return {(count != nullptr ? 1.0 : 0.0) + (epsilon != nullptr ? 2 : 0),
          count != nullptr ? 1.0 * field.with(*count).integer(0, kMostSteps) : 0,
          epsilon != nullptr ? field.with(*epsilon).real(0, HUGE_VAL) : 0};
}

std::vector<double> read_numbers(const ops::Param& param, const Field& field) {
  switch (param.kind) {
    case Kind::kInt:
      return {static_cast<double>(field.integer())};
    case Kind::kReal:
      return {field.real()};
    case Kind::kBool:
      return {field.boolean() ? 1.0 : 0.0};
    case Kind::kEnum:
      return {static_cast<double>(field.enumeration(*param.names))};
    case Kind::kDepth:
      return {static_cast<double>(field.depth())};
    case Kind::kType:
      if (arithmetic(field.node().text) == -1.0) return {-1};
      if (field.format().camera != PixelFormat::Camera::kNone) field.mismatch("an OpenCV type, such as 8UC3");
      return {static_cast<double>(field.format().type)};
    case Kind::kCriteria:
      return read_criteria(field);
    case Kind::kSize:
      return field.pair(true);
    case Kind::kPoint:
      return field.pair(false);
    default:
      break;
  }
  std::vector<double> numbers = field.numbers();
  const auto whole = [](double number) { return number == std::floor(number) && std::abs(number) < 1e9; };
  if (param.kind == Kind::kRect &&
      (numbers.size() != 4 || !std::all_of(numbers.begin(), numbers.end(), whole))) {
    field.mismatch("[X, Y, W, H] in whole numbers");
  }
  if (param.kind == Kind::kPlace && numbers.size() != 2) field.mismatch("a point, [X, Y]");
  if (param.kind == Kind::kScalar) {
    if (numbers.size() > 4) field.mismatch("a number, or a list of up to 4");
    const bool bare = field.node().is_scalar() && !call_arguments(field.node().text);
    numbers.resize(4, bare ? double{numbers[0]} : 0.0);
  }
  return numbers;
}

}  // namespace

Node spell_value(const ops::Param& param, const std::vector<double>& numbers) {
  switch (param.kind) {
    case Kind::kInt:
    case Kind::kReal:
      return Node::of(numbers[0]);
    case Kind::kBool:
      return Node::boolean(numbers[0] != 0);
    case Kind::kEnum:
      return Node::of(enum_text(*param.names, static_cast<int>(numbers[0])));
    case Kind::kDepth:
      return numbers[0] < 0 ? Node::of(-1) : Node::of(ops::depth_name(static_cast<int>(numbers[0])));
    case Kind::kType:
      return numbers[0] < 0 ? Node::of(-1) : Node::of(ops::type_name(static_cast<int>(numbers[0])));
    case Kind::kCriteria: {
      Node map = Node::map();
      if (numbers[0] != 2) map.set("count", Node::of(numbers[1]));
      if (numbers[0] != 1) map.set("epsilon", Node::of(numbers[2]));
      return map;
    }
    case Kind::kSize:
      return Node::of(number_text(numbers[0]) + "x" + number_text(numbers[1]));
    default:
      return Node::of(numbers);
  }
}

ops::Value read_polygons(const Field& field, Node& resolved) {
  const Node& node = field.node();
  if (!node.is_list() || (node.items[0].items.empty() && !call_arguments(node.items[0].text)))
    field.mismatch("corners, such as [[0, 0], [9, 0], [0, 9]]");
  const bool is_one = node.items[0].is_scalar() || arithmetic(node.items[0].items[0].text);
  ops::Value value;
  double number = 0;
  for (const Node& polygon : is_one ? std::vector{node} : node.items) {
    for (const Node& corner : polygon.each()) {
      const std::vector<double> place = field.with(corner).pair(false);
      value.numbers.insert(value.numbers.end(), {place[0], place[1], number});
    }
    ++number;
  }
  resolved = polygons_node(value);
  return value;
}

Node polygons_node(const ops::Value& polygons) {
  Node all = Node::list();
  for (const std::vector<cv::Point>& polygon : ops::literal_contours(polygons).contours) {
    Node& corners = all.items.emplace_back(Node::list());
    for (const cv::Point& corner : polygon)
      corners.items.push_back(Node::of(ops::helpers::numbers_of(corner)));
  }
  return all;
}

ops::Value read_param(const ops::Param& param, const Field& field, const Scope& scope, Node& resolved) {
  if (param.is_array()) return read_array(param, field, scope, resolved);
  if (param.kind == Kind::kKernelValues) return read_kernel_values(field, scope, resolved);
  if (param.kind == Kind::kText || param.kind == Kind::kFile) {
    ops::Value value;
    value.text = param.kind == Kind::kFile ? find_file(field, scope) : field.text();
    resolved = Node::of(escape_dollars(value.text));
    return value;
  }
  const bool has_words = param.kind == Kind::kEnum || param.kind == Kind::kBool ||
                         param.kind == Kind::kDepth || param.kind == Kind::kType;
  if (auto computed = has_words ? std::nullopt : read_computed(param, field, scope, resolved))
    return *computed;
  ops::Value value{read_numbers(param, field)};
  resolved = spell_value(param, value.numbers);
  check_bounds(param, field, value, resolved);
  return value;
}

}  // namespace tapibench::spec
