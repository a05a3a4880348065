#pragma once

// What the rules share that resize an image. OpenCV places the samples in double precision, so each column's
// and each row's are tabulated.

#include <cfloat>

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

struct ResizeAxis {
  Expr from;
  Expr to;
  Expr growth;  ///< A double, as is the step.

  Expr step() const { return float64(1) / growth; }
  /// Where the centre of a pixel of the result lies in the source.
  Expr place_of(const Expr& index) const { return (to_double(index) + float64(0.5)) * step() - float64(0.5); }
  Expr whole_step() const { return make(Opcode::kRound, step()); }
  Expr is_whole() const { return abs(step() - to_double(whole_step())) < float64(DBL_EPSILON); }
  Expr halves() const { return is_whole() & equal(whole_step(), 2); }
  Expr bounded(const Expr& source) const { return clamp(source, 0, from - 1); }
};

/// Across, and down.
using ResizeAxes = std::array<ResizeAxis, 2>;

struct Resizing {
  Image src;
  ResizeAxes axes;
  bool is_by_factors = false;

  static Resizing to_size(const Image& src, const Extent& size);
  /// `size` is what the factors, which are doubles, come to.
  static Resizing by_factors(const Image& src, const Extent& size, const Expr& fx, const Expr& fy);

  Expr halves() const { return axes[kX].halves() & axes[kY].halves(); }
};

/// One pixel of INTER_LINEAR, or with `by_area` of an INTER_AREA that enlarges. 16-bit values are not yet
/// rounded.
Pixel linear_sample(Builder& builder, const Resizing& resizing, bool by_area, const Expr& x, const Expr& y);

// These give a call of resize its result.
/// INTER_CUBIC with 4 taps, and INTER_LANCZOS4 with 8.
void resize_by_taps(CallBuilder& s, const Resizing& resizing, int taps);
void resize_linear_exact(CallBuilder& s, const Resizing& resizing);
void resize_nearest_exact(CallBuilder& s, const Resizing& resizing);

}  // namespace tapibench::compiler
