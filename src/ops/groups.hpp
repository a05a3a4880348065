#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "tapibench/ops/call.hpp"

/// An entry of an EnumSet, named as in OpenCV's headers.
#define TAPIBENCH_ENUM(name) \
  { #name, cv::name }

namespace tapibench::ops {

std::vector<Op> layout_ops();
std::vector<Op> arithmetic_ops();
std::vector<Op> filter_ops();
std::vector<Op> geometry_ops();
std::vector<Op> analysis_ops();
std::vector<Op> statistics_ops();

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

Param norm_type(const char* name);
inline Param real(const char* name, const char* default_value = "") {
  return {name, Kind::kReal, default_value};
}
Param border_type(const char* default_value = "BORDER_DEFAULT");
inline Param anchor() { return Param("anchor", Kind::kPoint, "[-1, -1]").within(-1); }
inline Param mask() { return {"mask", Kind::kMask, "none"}; }
inline Param depth(const char* name) { return {name, Kind::kDepth, "-1"}; }

}  // namespace tapibench::ops
