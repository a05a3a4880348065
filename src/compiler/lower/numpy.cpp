// Rules for what NumPy does and OpenCV does not: integers that wrap, and slices with steps.
#include "compiler/lower/rules.hpp"
#include "pipeline/ops/numpy_helpers.hpp"

namespace tapibench::compiler {

namespace {

namespace numpy = ops::helpers;

/// The low bits of an integer, as a number of this depth.
Expr wrap(const Expr& value, int depth) {
  const Range range = range_of_depth(depth);
  if (depth == CV_32F || value.range().within(range.low, range.high)) return value;
  const int low = static_cast<int>(range.low);
  return ((value - low) & static_cast<int>(range.high - range.low)) + low;
}

/// Rounded down, and 0 where `b` is 0. The device divides only numbers that are not negative.
Expr floor_quotient(const Expr& a, const Expr& b) {
  // A negative number stands as -1 - itself, which cannot overflow.
  const auto quotient = [](const Expr& dividend, const Expr& divisor) {
    return select(dividend < 0, -1 - max(-1 - dividend, 0) / divisor, max(dividend, 0) / divisor);
  };
  const Expr by_positive = quotient(a, max(b, 1));
  if (b.range().low >= 0) return select(equal(b, 0), 0, by_positive);
  cover(b.range().low > INT_MIN, "a division by 32-bit integers that may be negative");
  const Expr magnitude = max(-b, 1);
  const Expr mirrored = quotient(a, magnitude);
  const Expr by_negative = select(equal(mirrored * magnitude, a), -mirrored, -1 - mirrored);
  return select(equal(b, 0), 0, select(b < 0, by_negative, by_positive));
}

Expr ufunc_value(CallBuilder& s, int function, const Expr& a, const Expr& b) {
  const auto as_number = [](const Expr& holds) { return select(holds, 1, 0); };
  const Expr a_is_nan = !equal(a, a);
  // OpenCL need not round a quotient or a root of floats correctly, but those of doubles round to the right
  // float.
  const auto precise = s.has_doubles() ? to_double : to_float;
  if (function == numpy::UFUNC_DIVIDE || function == numpy::UFUNC_SQRT) s.exact = s.has_doubles();
  switch (function) {
    case numpy::UFUNC_ABSOLUTE:
      return a.is_float() ? abs(a) : select(a < 0, -a, a);
    case numpy::UFUNC_NEGATIVE:
      return -a;
    case numpy::UFUNC_FLOOR:
      return floor(a);
    case numpy::UFUNC_CEIL:
      return ceil(a);
    case numpy::UFUNC_RINT:
      return make(Opcode::kNearest, a);
    case numpy::UFUNC_SQRT:
      return sqrt(precise(a));
    case numpy::UFUNC_ADD:
      return a + b;
    case numpy::UFUNC_SUBTRACT:
      return a - b;
    case numpy::UFUNC_MULTIPLY:
      return a * b;
    case numpy::UFUNC_DIVIDE:
      return precise(a) / precise(b);
    case numpy::UFUNC_FLOOR_DIVIDE:
      return floor_quotient(a, b);
    case numpy::UFUNC_REMAINDER:
      return select(equal(b, 0), 0, a - b * floor_quotient(a, b));
    case numpy::UFUNC_BITWISE_AND:
      return a & b;
    case numpy::UFUNC_BITWISE_OR:
      return a | b;
    case numpy::UFUNC_BITWISE_XOR:
      return a ^ b;
    case numpy::UFUNC_MINIMUM:
      return a.is_float() ? select((a < b) | a_is_nan, a, b) : min(a, b);
    case numpy::UFUNC_MAXIMUM:
      return a.is_float() ? select((a > b) | a_is_nan, a, b) : max(a, b);
    case numpy::UFUNC_LESS:
      return as_number(a < b);
    case numpy::UFUNC_LESS_EQUAL:
      return as_number(a <= b);
    case numpy::UFUNC_EQUAL:
      return as_number(equal(a, b));
    default:
      return as_number(!equal(a, b));
  }
}

void require_one_shape(Inferrer& s) {
  for (size_t i = 1; s.is_image(i); ++i)
    s.require(equal(s.size(i), s.size()) & truth(s.channels(i) == s.channels()), "images of one shape");
}

void infer_ufunc(Inferrer& s) {
  const int function = s.call.integer("function");
  s.require(numpy::is_unary(function) ? !s.is_image(1) : s.is_image(1) && s.depth(1) == s.depth(),
            "as many images of one depth as its function takes");
  s.require(numpy::takes_depth(function, s.depth()), "a depth that its function takes");
  require_one_shape(s);
  s.give(s.size(), numpy::is_comparison(function) ? CV_8U : s.depth(), s.channels());
}

void apply_ufunc(CallBuilder& s) {
  s.exact = true;  // It rounds once.
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr a = s.at(s.image(), x, y, c);
    const Expr b = s.is_image(1) ? s.at(s.image(1), x, y, c) : a;
    return wrap(ufunc_value(s, s.call.integer("function"), a, b), s.result_depth());
  });
}

void infer_cast(Inferrer& s) {
  s.require(numpy::is_numpy_depth(s.call.integer("ddepth")), "a ddepth of 8U, 16U, 16S, 32S or 32F");
  s.give(s.size(), s.call.integer("ddepth"), s.channels());
}

void cast_elements(CallBuilder& s) {
  s.exact = true;
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const Expr value = s.at(s.image(), x, y, c);
    if (s.result_depth() == CV_32F || !value.is_float()) return wrap(value, s.result_depth());
    return wrap(rounded_or_least(select(value < real(0), ceil(value), floor(value))), s.result_depth());
  });
}

void infer_choice(Inferrer& s) {
  s.require(s.depth() == CV_8U && s.depth(1) == s.depth(2),
            "an 8-bit condition, and two images of one depth");
  require_one_shape(s);
  s.give_like(1);
}

void choose_elements(CallBuilder& s) {
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    return select(equal(s.at(s.image(), x, y, c), 0), s.at(s.image(2), x, y, c), s.at(s.image(1), x, y, c));
  });
}

void infer_full(Inferrer& s) {
  s.require(numpy::is_numpy_depth(s.call.integer("ddepth")), "a ddepth of 8U, 16U, 16S, 32S or 32F");
  s.give(s.call.extent("size"), s.call.integer("ddepth"), 1);
}

void fill_image(CallBuilder& s) {
  s.give([&](const Expr& /*x*/, const Expr& /*y*/) { return Pixel{s.call.number("value")}; });
}

/// A slice along one axis of an image.
struct SliceAxis {
  Expr length;
  Expr start;
  int step;

  SliceAxis(const Parameters& call, const Extent& image, int axis)
      : length(image.along(axis)),
        start(call.whole_number("start", axis)),
        step(static_cast<int>(call.list("step").at(axis))) {
    start = select(start < 0, start + length, start);
  }

  Expr all_that_fit() const { return max(step > 0 ? length - 1 - start : start, 0) / std::abs(step) + 1; }
  Expr holds(const Expr& count) const {
    return inside(start, length) & (step == 0 ? truth(true) : count <= all_that_fit());
  }
};

void infer_slice(Inferrer& s) {
  const auto count_along = [&](int axis) {
    const SliceAxis slice(s.call, s.size(), axis);
    const Expr given = s.call.whole_number("count", axis);
    const Expr count = slice.step == 0 ? given : select(equal(given, 0), slice.all_that_fit(), given);
    s.require(slice.holds(count), "a slice that lies inside the image");
    return count;
  };
  s.give({count_along(kX), count_along(kY)}, s.depth(), s.channels());
}

void take_slice(CallBuilder& s) {
  const SliceAxis across(s.call, s.image().size(), kX);
  const SliceAxis down(s.call, s.image().size(), kY);
  s.give([&](const Expr& x, const Expr& y) {
    return s.at(s.image(), x * across.step + as_margin(across.start), y * down.step + as_margin(down.start));
  });
}

void infer_set_slice(Inferrer& s) {
  s.require(s.type(1) == s.type(), "two images of one type");
  for (const int axis : {kX, kY}) {
    const SliceAxis slice(s.call, s.size(), axis);
    s.require(slice.step != 0, "steps other than 0");
    s.require(slice.holds(s.size(1).along(axis)), "a slice that lies inside the image");
  }
  s.give_like();
}

void set_slice(CallBuilder& s) {
  const Image part = s.image(1);
  // Whether the slice has this place, and which of the part's that then is.
  const auto locate = [&](int axis, const Expr& place) {
    const SliceAxis slice(s.call, s.image().size(), axis);
    const Expr distance = slice.step > 0 ? place - as_margin(slice.start) : as_margin(slice.start) - place;
    const int stride = std::abs(slice.step);
    if (stride == 1) return std::pair(inside(distance, part.size().along(axis)), distance);
    const Expr index = max(distance, 0) / stride;
    return std::pair(equal(index * stride, distance) & (index < part.size().along(axis)), index);
  };
  s.give_each([&](const Expr& x, const Expr& y, int c) {
    const auto [has_column, column] = locate(kX, x);
    const auto [has_row, row] = locate(kY, y);
    return select(has_column & has_row, s.at(part, column, row, c), s.at(s.image(), x, y, c));
  });
}

}  // namespace

Rules numpy_rules() {
  return {{"ufunc", rule_for_words(infer_ufunc, apply_ufunc)},
          {"astype", rule_for_words(infer_cast, cast_elements)},
          {"where", rule_for_words(infer_choice, choose_elements)},
          {"full", rule_for_words(infer_full, fill_image)},
          {"slice", rule_for_words(infer_slice, take_slice)},
          {"setSlice", rule_for_words(infer_set_slice, set_slice)}};
}

}  // namespace tapibench::compiler
