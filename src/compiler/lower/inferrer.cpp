#include "compiler/lower/inferrer.hpp"

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

namespace {

void infer_view(Inferrer& s) {
  const Shape parent = s.shape();
  const Box rect(s.call.whole_number("rect", 0), s.call.whole_number("rect", 1),
                 {s.call.whole_number("rect", 2), s.call.whole_number("rect", 3)});
  const auto fits = [&](int axis) {
    const Expr& length = rect.size.along(axis);
    return (rect.start(axis) >= 0) & (length > 0) & (rect.start(axis) + length <= parent.size.along(axis));
  };
  s.require(fits(kX) & fits(kY), "a rect, [X, Y, W, H], that lies inside the image and is not empty");
  s.give(rect.size, s.depth(), s.channels());
  s.found.view = Box(as_margin(rect.x), as_margin(rect.y), s.found.shapes[0].size);
}

void infer_by_rule(Inferrer& s) {
  const std::string& op = s.declared.op->name;
  if (!has_rule(op)) throw Uncovered{"the op " + op};
  for (size_t i = 0; i < s.declared.operands.size(); ++i) {
    if (s.is_image(i)) cover_shape(s.shape(i), rule_for(op).takes_words);
  }
  if (s.call.has("mask") && s.call["mask"].is_image()) cover_shape(s.shape_of(s.call["mask"].image));
  rule_for(op).infer(s);
}

}  // namespace

void cover_bytes(const Extent& size, int pixel_bytes) {
  constexpr double kRoomForPadding = 64;
  const cv::Size typical = size.typical();
  cover((typical.width + kRoomForPadding) * typical.height * pixel_bytes < INT_MAX,
        "an image of 2 GB or more");
}

void cover_shape(const Shape& shape, bool takes_words) {
  cover(shape.holds == ops::Holds::kImage, "an operand that an earlier stage computes on the host");
  cover(!shape.is_open(), "an image whose size depends on the pixels");
  cover_bytes(shape.size, CV_ELEM_SIZE(shape.type));
  const int depth = CV_MAT_DEPTH(shape.type);
  if (takes_words && depth == CV_32S && CV_MAT_CN(shape.type) <= 8) return;
  if ((depth != CV_8U && depth != CV_16U && depth != CV_16S && depth != CV_32F) || CV_MAT_CN(shape.type) > 4)
    throw Uncovered{"the type " + ops::type_name(shape.type)};
}

Shape Inferrer::shape(size_t operand) const {
  cover(is_image(operand), "a number in the place of this image");
  return shape_of(declared.operands[operand].image);
}

Shape Inferrer::changed_shape(size_t result) {
  const View& earlier = declared.results[result].earlier;
  require(earlier.value >= 0, "an image to change");
  cover_shape(shape_of(earlier));
  return shape_of(earlier);
}

int Inferrer::depth_from(const char* param, int otherwise) const {
  return call.has(param) && call.integer(param) >= 0 ? call.integer(param) : otherwise;
}

Extent Inferrer::matrix_size(const char* param) const {
  const Argument& matrix = call[param];
  if (matrix.is_image()) return matrix.image.box.size;
  return {matrix.rows > 0 ? static_cast<int>(matrix.numbers.size()) / matrix.rows : 0, matrix.rows};
}

void Inferrer::require(const Expr& holds, const std::string& need) {
  if (holds.is(0)) throw Refused{need};
  if (!holds.is(1)) found.requirements.push_back({holds, "the stage " + declared.name + " needs " + need});
}

void Inferrer::require_depth(std::initializer_list<int> depths, const std::string& need) {
  require(std::count(depths.begin(), depths.end(), depth()) > 0, need);
}

void Inferrer::require_mask(const Extent& size, int channels) {
  if (!call.has("mask") || call["mask"].is_none()) return;
  const int type = call["mask"].is_image() ? shape_of(call["mask"].image).type : CV_8UC1;
  require(type == CV_8UC1 || type == CV_8UC(channels), "an 8-bit mask");
  require(equal(matrix_size("mask"), size), "a mask of the image's size");
}

void Inferrer::give(const Extent& size, int depth, int channels) {
  const auto bounded = [&](const Expr& side) {
    // A sum of a few sides is still far from overflowing, and is left as it is, so that equal sizes stay one
    // node.
    constexpr int kMostSides = 16;
    require(side > 0, "a result of at least one pixel");
    if (side.is_constant() || side.range().within(1, kMostSides * runtime::kLargestSide)) return side;
    require(side <= runtime::kLargestSide,
            "a result with no side over " + std::to_string(runtime::kLargestSide));
    return clamp(side, 1, runtime::kLargestSide);
  };
  found.shapes.push_back({{bounded(size.width), bounded(size.height)}, CV_MAKETYPE(depth, channels)});
}

Inference infer(const Graph& graph, const Call& call) {
  Inferrer inferrer(graph, call);
  try {
    if (call.op->yields == ops::Yields::kView) {
      cover(!inferrer.shape().is_open(), "an image whose size depends on the pixels");
      infer_view(inferrer);
    } else {
      infer_by_rule(inferrer);
    }
  } catch (const Refused& refused) {
    return {Inference::Verdict::kRefused, "a call without " + refused.need};
  } catch (const Uncovered& uncovered) {
    return {Inference::Verdict::kUnknown, uncovered.what};
  }
  return std::move(inferrer.found);
}

}  // namespace tapibench::compiler
