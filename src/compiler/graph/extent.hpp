#pragma once

// Sizes and rectangles whose numbers need not be known when the kernels are built.

#include <opencv2/core/types.hpp>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

constexpr int kX = 0;  ///< The axes, and the ids of the variables in a func's expressions.
constexpr int kY = 1;

struct Extent {
  Expr width;
  Expr height;

  Extent() = default;
  Extent(const Expr& across, const Expr& down) : width(across), height(down) {}
  Extent(cv::Size size) : width(size.width), height(size.height) {}

  const Expr& along(int axis) const { return axis == kX ? width : height; }
  Expr area() const { return width * height; }
  bool is_constant() const { return width.is_constant() && height.is_constant(); }
  cv::Size typical() const { return {static_cast<int>(width.typical()), static_cast<int>(height.typical())}; }
};

inline Extent operator+(const Extent& a, const Extent& b) { return {a.width + b.width, a.height + b.height}; }
inline Extent operator-(const Extent& a, const Extent& b) { return {a.width - b.width, a.height - b.height}; }
inline Expr equal(const Extent& a, const Extent& b) {
  return equal(a.width, b.width) & equal(a.height, b.height);
}
inline bool is_same(const Extent& a, const Extent& b) {
  return is_same(a.width, b.width) && is_same(a.height, b.height);
}

struct Box {
  Expr x;
  Expr y;
  Extent size;

  Box() = default;
  Box(const Expr& left, const Expr& top, const Extent& extent) : x(left), y(top), size(extent) {}
  explicit Box(const Extent& extent) : size(extent) {}

  const Expr& start(int axis) const { return axis == kX ? x : y; }
  /// A box that is given within this one.
  Box part(const Box& inner) const { return {x + inner.x, y + inner.y, inner.size}; }
  std::vector<Expr> numbers() const { return {x, y, size.width, size.height}; }
};

inline bool is_same(const Box& a, const Box& b) {
  return is_same(a.x, b.x) && is_same(a.y, b.y) && is_same(a.size, b.size);
}

}  // namespace tapibench::compiler
