#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "pipeline/ops/bind.hpp"

/// An entry of an EnumSet, named as in OpenCV's headers.
#define TAPIBENCH_ENUM(name) \
  { #name, cv::name }

/// The same for a module's constant, whose value the plug-in's compiler checks.
#ifdef TAPIBENCH_DECLARE_ONLY
#define TAPIBENCH_MODULE_ENUM(scope, name, value) \
  { #name, value }
#else
#define TAPIBENCH_MODULE_ENUM(scope, name, value) \
  { #name, std::enable_if_t < scope::name == (value), int>(value) }
#endif

namespace tapibench::ops {

std::vector<Op> layout_ops();
std::vector<Op> arithmetic_ops();
std::vector<Op> filter_ops();
std::vector<Op> geometry_ops();
std::vector<Op> analysis_ops();
std::vector<Op> statistics_ops();
std::vector<Op> tone_ops();
std::vector<Op> matrix_ops();
std::vector<Op> shape_ops();
std::vector<Op> drawing_ops();
std::vector<Op> setup_ops();
std::vector<Op> numpy_ops();
Op own_kernel_op();
// Those of the optional modules.
std::vector<Op> video_ops();
std::vector<Op> features2d_ops();
std::vector<Op> objdetect_ops();
std::vector<Op> calib3d_ops();
std::vector<Op> dnn_ops();

/// A float has 1.2e-7 between neighbours, and OpenCL allows a division 2.5 such steps.
constexpr Tolerance kPointwise{1, 1e-6, Tolerance::Scale::kElement};
/// Weighted sums in float, added in another order or with fused multiply-adds.
constexpr Tolerance kWeightedSum{1, 1e-5, Tolerance::Scale::kData};
/// A few terms that may cancel, at a scale that need not be the input's.
constexpr Tolerance kScaled{1, 1e-6, Tolerance::Scale::kOutput};
/// The same, of very many terms.
constexpr Tolerance kLongSum{1, 1e-5, Tolerance::Scale::kOutput};

/// The most taps across a kernel. It is far above real use, and keeps one call from taking hours.
constexpr double kLargestKernel = 4095;

constexpr double kLargestSide = 1 << 28;

/// This share of the elements, or of a list's entries, may differ.
constexpr Tolerance all_but(double share, Tolerance others = {}) {
  others.share = share;
  return others;
}

/// Places or displacements may be this far from Mat's.
constexpr Tolerance in_pixels(double pixels) {
  Tolerance tolerance;
  tolerance.pixels = pixels;
  return tolerance;
}

Param border_type(const char* default_value = "BORDER_DEFAULT");
Param interpolation(const char* name, const char* default_value);
Param decomposition(const char* name);
Param colour_code();
inline Param real(const char* name, const char* default_value = "") {
  return {name, Kind::kReal, default_value};
}
inline Param integer(const char* name, const char* default_value = "") {
  return {name, Kind::kInt, default_value};
}
inline Param flag(const char* name, const char* default_value = "false") {
  return {name, Kind::kBool, default_value};
}
inline Param extent(const char* name, const char* default_value = "0x0") {
  return Param(name, Kind::kSize, default_value).within(0, kLargestSide);
}
inline Param anchor() { return Param("anchor", Kind::kPoint, "[-1, -1]").within(-1).in_pixels(false); }
inline Param mask() { return {"mask", Kind::kMask, "none"}; }
inline Param depth(const char* name) { return {name, Kind::kDepth, "-1"}; }

inline Param norm_type(const char* name) {
  static const EnumSet norms{
      {TAPIBENCH_ENUM(NORM_INF), TAPIBENCH_ENUM(NORM_L1), TAPIBENCH_ENUM(NORM_L2), TAPIBENCH_ENUM(NORM_L2SQR),
       TAPIBENCH_ENUM(NORM_HAMMING), TAPIBENCH_ENUM(NORM_HAMMING2), TAPIBENCH_ENUM(NORM_MINMAX)},
      {TAPIBENCH_ENUM(NORM_RELATIVE)}};
  return {name, norms, "NORM_L2"};
}

}  // namespace tapibench::ops
