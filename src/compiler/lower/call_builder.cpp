#include "compiler/lower/call_builder.hpp"

#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

namespace {

bool computes_any(const Func& func, bool (*is_it)(const Node&)) {
  const auto is_uniform = [](const Expr& value) { return value.is_uniform(); };
  const std::vector<Expr> nodes = func.is_generated() ? nodes_under(func.pixel, is_uniform) : Pixel{};
  return std::any_of(nodes.begin(), nodes.end(),
                     [&](const Expr& value) { return !value.is_uniform() && is_it(value.node()); });
}

bool rounds_float(const Node& node) {
  const Opcode code = node.code == Opcode::kWindow ? node.as<Read>().combine : node.code;
  const auto rounding = {Opcode::kAdd, Opcode::kSubtract, Opcode::kMultiply, Opcode::kDivide,
                         Opcode::kFma, Opcode::kSqrt,     Opcode::kPow};
  return node.type == Type::kFloat && std::count(rounding.begin(), rounding.end(), code) > 0;
}

bool orders_float(const Node& node) {
  const Opcode code = node.code == Opcode::kWindow ? node.as<Read>().combine : node.code;
  return node.type == Type::kFloat && (code == Opcode::kMin || code == Opcode::kMax);
}

}  // namespace

Image CallBuilder::image(size_t operand) const {
  cover(is_image(operand), "a number in the place of this image");
  return images_(declared.operands[operand].image);
}

Pixel CallBuilder::all_channels_at(const Expr& x, const Expr& y) const {
  Pixel pixel;
  for (size_t i = 0; is_image(i); ++i) {
    for (const Expr& value : at(image(i), x, y)) pixel.push_back(value);
  }
  return pixel;
}

Matrix CallBuilder::matrix(const char* param) {
  constexpr int kMostElements = 1024;
  const Argument& given = call[param];
  if (!given.numbers.empty())
    return {given.numbers, {static_cast<int>(given.numbers.size()) / given.rows, given.rows}};
  const Image image = images_(given.image);
  const cv::Size size = image.size().typical();
  cover((func(image).type == CV_32FC1 || func(image).type == CV_64FC1) && !size.empty() &&
            size.area() <= kMostElements,
        "a computed matrix that is large, or not of floats");
  const bool is_steady = ir().graph->values[given.image.value].is_steady;
  return {read_back(image, runtime::ReadBack::Way::kElements, size.area(), is_steady), size};
}

cv::Mat CallBuilder::known_matrix(const char* param) const {
  const std::vector<double> numbers = call.list(param);
  cv::Mat matrix;
  if (!numbers.empty()) cv::Mat(numbers).reshape(1, call[param].rows).convertTo(matrix, call[param].depth);
  return matrix;
}

std::optional<Image> CallBuilder::mask() {
  if (!call.has("mask") || call["mask"].is_none()) return std::nullopt;
  return call["mask"].is_image() ? images_(call["mask"].image) : table(known_matrix("mask"));
}

void CallBuilder::give(const Body& body) {
  const Shape& shape = shapes[results.size()];
  results.push_back(define("result", shape.size, CV_MAT_DEPTH(shape.type), body));
}

void CallBuilder::give_each(const ChannelBody& body) {
  give([&](const Expr& x, const Expr& y) {
    return each_channel(result_channels(), [&](int channel) { return body(x, y, channel); });
  });
}

void CallBuilder::give(const Image& image) {
  give([&](const Expr& x, const Expr& y) { return at(image, x, y); });
}

void CallBuilder::give_numbers(const Pixel& on_host, const Pixel& on_device) {
  const Shape& shape = shapes[results.size()];
  const Image numbers = declare("numbers", Func::Kind::kNumbers, shape.size, shape.type);
  edit(numbers).holds = shape.holds;
  edit(numbers).pixel = on_host;
  for (int element = 0; element < static_cast<int>(on_device.size()); ++element)
    numbers_on_device[{results.size(), element}] = on_device[element];
  results.push_back(numbers);
}

CallFacts CallBuilder::facts() const {
  CallFacts found;
  found.orders_floats = orders_floats;
  bool rounds = false;
  for (int id = first_func_; id < ir().size(); ++id) {
    const Func& func = ir()[id];
    found.reorders = found.reorders || (func.kind == Func::Kind::kSums && func.depth() == CV_32F);
    rounds = rounds || computes_any(func, rounds_float);
    const bool sorts = func.kind == Func::Kind::kLeast || func.kind == Func::Kind::kHistogram;
    const auto is_of_floats = [&](int input) { return ir()[input].depth() == CV_32F; };
    found.orders_floats = found.orders_floats || computes_any(func, orders_float) ||
                          (sorts && std::any_of(func.inputs.begin(), func.inputs.end(), is_of_floats));
  }
  found.exact = exact.value_or(!rounds && !found.reorders);
  return found;
}

void CallBuilder::split_fmas() {
  std::optional<Copier> copy;
  const auto parted = [&](const Expr& value) -> std::optional<Expr> {
    if (value.is_uniform()) return value;
    if (!value.has(Opcode::kFma)) return std::nullopt;
    return (*copy)(value.operand(0)) * (*copy)(value.operand(1)) + (*copy)(value.operand(2));
  };
  copy.emplace(*ir().pool, parted);
  for (int id = first_func_; id < ir().size(); ++id) {
    if (!ir()[id].is_generated()) continue;
    for (Expr& value : edit({id}).pixel) value = (*copy)(value);
  }
}

bool CallBuilder::uses_doubles() const {
  return std::any_of(ir().funcs.begin() + first_func_, ir().funcs.end(), [](const Func& func) {
    return computes_any(func, [](const Node& node) { return node.type == Type::kDouble; });
  });
}

}  // namespace tapibench::compiler
