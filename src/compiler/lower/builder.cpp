#include "compiler/lower/builder.hpp"

#include <algorithm>
#include <climits>
#include <opencv2/core.hpp>

namespace tapibench::compiler {

namespace {

int smallest_depth(const Pixel& pixel) {
  for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32S}) {
    const Range range = range_of_depth(depth);
    const auto fits = [&](const Expr& value) {
      return !value.is_float() && value.range().within(range.low, range.high);
    };
    if (std::all_of(pixel.begin(), pixel.end(), fits)) return depth;
  }
  return CV_32F;
}

bool is_linear(const std::vector<int>& column) {
  for (size_t i = 2; i < column.size(); ++i) {
    if (int64_t{column[i]} - column[i - 1] != int64_t{column[1]} - column[0]) return false;
  }
  return true;
}

bool rounds_floats(const Func& func) {
  for (int id = 0; func.is_generated() && id < func.graph->size(); ++id) {
    const Node& node = (*func.graph)[id];
    const Opcode code = node.code == Opcode::kWindow ? static_cast<Opcode>(node.with[2]) : node.code;
    const bool computes =
        (code >= Opcode::kAdd && code <= Opcode::kDivide) || (code >= Opcode::kFma && code <= Opcode::kPow);
    if (computes && node.type == Type::kFloat) return true;
  }
  return false;
}

bool adds_up_floats(const Func& func) { return func.kind == Func::Kind::kSums && func.depth() == CV_32F; }

Pixel each_channel(int channels, const std::function<Expr(int)>& value) {
  Pixel pixel;
  for (int channel = 0; channel < channels; ++channel) pixel.push_back(value(channel));
  return pixel;
}

}  // namespace

Image Builder::add(Func func) {
  // Kernels address memory with 32 bits, and rows may be padded.
  cover(!func.is_generated() || (func.size.width + 64.0) * func.size.height * func.pixel_bytes() < INT_MAX,
        "an image of 2 GB or more");
  func.stage = stage_;
  ir_.funcs.push_back(std::move(func));
  return {ir_.size() - 1, {{}, ir_.funcs.back().size}};
}

Func Builder::trace(const std::string& name, cv::Size size, const Body& body) {
  Func func{name, Func::Kind::kPixels};
  func.size = size;
  func.graph = std::make_shared<Graph>();
  graph_ = func.graph.get();
  func.pixel =
      body(graph_->variable(kX, {0, size.width - 1.0}), graph_->variable(kY, {0, size.height - 1.0}));
  const std::vector<int> uses = graph_->use_counts(func.pixel);
  for (int id = 0; id < graph_->size(); ++id) {
    const Node& node = (*graph_)[id];
    const bool reads = uses[id] > 0 && (node.code == Opcode::kRead || node.code == Opcode::kWindow);
    if (reads && std::count(func.inputs.begin(), func.inputs.end(), node.with[0]) == 0)
      func.inputs.push_back(node.with[0]);
  }
  return func;
}

Image Builder::define(const std::string& name, cv::Size size, int depth, const Body& body) {
  Func func = trace(name, size, [&](const Expr& x, const Expr& y) {
    Pixel pixel = body(x, y);
    if (depth == kAnyDepth) depth = smallest_depth(pixel);
    for (Expr& value : pixel) value = saturate(value, depth);
    return pixel;
  });
  func.type = CV_MAKETYPE(depth, static_cast<int>(func.pixel.size()));
  for (const Expr& value : func.pixel) func.ranges.push_back(value.range());
  return add(std::move(func));
}

Image Builder::define_each(const std::string& name, cv::Size size, int depth, const Image& like,
                           const std::function<Expr(const Expr&, const Expr&, int)>& body) {
  return define(name, size, depth, [&](const Expr& x, const Expr& y) {
    return each_channel(channels(like), [&](int channel) { return body(x, y, channel); });
  });
}

Image Builder::reduce(const std::string& name, Func::Kind kind, cv::Size size, const Body& body) {
  Func func = trace(name, size, body);
  func.kind = kind;
  func.type = func.pixel[0].is_float() ? CV_32FC1 : CV_32SC1;
  return add(std::move(func));
}

Image Builder::declare(const std::string& name, Func::Kind kind, cv::Size size, int type,
                       std::vector<int> inputs) {
  Func func{name, kind};
  func.size = size;
  func.type = type;
  func.ranges.assign(func.channels(), range_of_depth(func.depth()));
  func.inputs = std::move(inputs);
  return add(std::move(func));
}

Image Builder::table(const cv::Mat& content) {
  const Image image = declare("table", Func::Kind::kGiven, content.size(), content.type());
  Func& func = edit(image);
  func.table = content;
  for (int channel = 0; channel < content.channels() && cv::checkRange(content); ++channel) {
    cv::Mat plane;
    cv::extractChannel(content, plane, channel);
    cv::minMaxLoc(plane, &func.ranges[channel].low, &func.ranges[channel].high);
  }
  return image;
}

Expr Builder::at(const Image& image, const Expr& x, const Expr& y, int channel) const {
  Node node{Opcode::kRead, depth(image) == CV_32F ? Type::kFloat : Type::kInt};
  node.with = {image.func, channel};
  node.range = func(image).ranges[channel];
  return graph_->add(node, {x + image.rect.x, y + image.rect.y});
}

Pixel Builder::at(const Image& image, const Expr& x, const Expr& y) const {
  return each_channel(channels(image), [&](int channel) { return at(image, x, y, channel); });
}

Expr Builder::window(Opcode code, const Image& image, const Expr& x, const Expr& y, int channel, int count,
                     cv::Point step) const {
  const Expr first = at(image, x, y, channel);
  if (count == 1) return first;
  Node node{Opcode::kWindow, first.type()};
  node.with = {image.func, channel, static_cast<int>(code), count, step.x, step.y};
  node.range = first.range();
  if (code == Opcode::kAdd)
    node.range =
        first.is_float() ? Range::all(Type::kFloat) : Range{node.range.low * count, node.range.high * count};
  return graph_->add(node, {x + image.rect.x, y + image.rect.y});
}

Pixel Builder::look_up(const std::vector<std::vector<int>>& columns, const Expr& index) {
  Pixel values;
  std::vector<cv::Mat> planes;
  std::vector<size_t> stored;
  for (const std::vector<int>& column : columns) {
    if (!is_linear(column)) {
      stored.push_back(values.size());
      planes.push_back(cv::Mat(column).reshape(1, 1));
    }
    values.push_back(index * (column.size() > 1 ? Expr(column[1]) - column[0] : 0) + column[0]);
  }
  if (stored.empty()) return values;
  if (planes.size() == 3) planes.push_back(planes.back());  // Four entries are one aligned load.
  cv::Mat content;
  cv::merge(planes, content);
  if (cv::checkRange(content, true, nullptr, SHRT_MIN, SHRT_MAX)) content.convertTo(content, CV_16S);
  const Image entries = table(content);
  for (size_t i = 0; i < stored.size(); ++i) values[stored[i]] = at(entries, index, 0, static_cast<int>(i));
  return values;
}

Image Builder::pad(const Image& image, cv::Size before, cv::Size after, const Border& border) {
  const Image whole = border.is_isolated() ? image : Image{image.func, {{}, func(image).size}};
  const cv::Rect wanted(image.rect.tl() - whole.rect.tl() - cv::Point(before), image.size() + before + after);
  if ((wanted & cv::Rect({}, whole.size())) == wanted) return whole.crop(wanted);
  const auto folded = [&](const Expr& index, int size, int origin) {
    if (index.is_constant()) return fold(index, size, border.mode()) + origin;
    if (index.range().within(0, size - 1)) return index + origin;
    Node node{Opcode::kFold};
    node.with = {border.mode(), size};
    node.range = {0, size - 1.0};
    return graph_->add(node, {index}) + origin;
  };
  const Image parent{image.func, {}};
  const Image padded = define_each(
      "border", wanted.size(), depth(image), image, [&](const Expr& x, const Expr& y, int channel) {
        const Expr column = x + wanted.x;
        const Expr row = y + wanted.y;
        if (border.mode() != cv::BORDER_CONSTANT)
          return at(parent, folded(column, whole.rect.width, whole.rect.x),
                    folded(row, whole.rect.height, whole.rect.y), channel);
        return select(inside(column, whole.rect.width) & inside(row, whole.rect.height),
                      at(whole, column, row, channel), saturate(real(border.value[channel]), depth(image)));
      });
  edit(padded).is_border = true;
  return padded;
}

Image Builder::paste(const Image& whole, const Image& part) {
  const cv::Rect rect = whole.rect;
  const Image pasted = define_each(
      "pasted", func(whole).size, depth(whole), whole, [&](const Expr& x, const Expr& y, int channel) {
        return select(inside(x - rect.x, rect.width) & inside(y - rect.y, rect.height),
                      at(part, x - rect.x, y - rect.y, channel), at({whole.func, {}}, x, y, channel));
      });
  return {pasted.func, rect};
}

Image StageBuilder::image(size_t operand) const {
  cover(is_image(operand), "a number in the place of this image");
  return buffers.at(declared.operands[operand].buffer);
}

cv::Scalar StageBuilder::scalar(size_t operand) const {
  cv::Scalar value;
  const std::vector<double>& numbers = declared.operands[operand].numbers;
  std::copy(numbers.begin(), numbers.end(), value.val);
  return value;
}

cv::Mat StageBuilder::matrix(const char* param) const {
  const int index = declared.op->find(param);
  const ops::Value& value = declared.values[index];
  if (value.buffer < 0) return value.is_none() ? cv::Mat() : ops::literal(declared.op->params[index], value);
  if (constants.count(value.buffer) == 0)
    throw Uncovered{std::string("a ") + param + " that is not written in the pipeline"};
  return constants.at(value.buffer);
}

std::optional<Image> StageBuilder::mask() {
  const int index = declared.op->find("mask");
  if (index < 0 || declared.values[index].is_none()) return std::nullopt;
  const int buffer = declared.values[index].buffer;
  return buffer >= 0 ? buffers.at(buffer) : table(matrix("mask"));
}

void StageBuilder::give(const Body& body) {
  const Shape& shape = shapes[results.size()];
  results.push_back(define("result", {shape.cols, shape.rows}, CV_MAT_DEPTH(shape.type), body));
}

void StageBuilder::give_each(const std::function<Expr(const Expr&, const Expr&, int)>& body) {
  give([&](const Expr& x, const Expr& y) {
    return each_channel(result_channels(), [&](int channel) { return body(x, y, channel); });
  });
}

void StageBuilder::give(const Image& image) {
  give([&](const Expr& x, const Expr& y) { return at(image, x, y); });
}

StageFacts StageBuilder::facts() const {
  const auto any = [&](bool (*holds)(const Func&)) {
    return std::any_of(ir().funcs.begin() + first_func_, ir().funcs.end(), holds);
  };
  StageFacts found;
  found.reorders = any(adds_up_floats);
  found.exact = exact.value_or(!any(rounds_floats) && !found.reorders);
  return found;
}

}  // namespace tapibench::compiler
