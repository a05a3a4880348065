#pragma once

// The weights of OpenCV's cubic and Lanczos interpolation, for resize and for the warps.

#include <opencv2/core/mat.hpp>

#include "compiler/graph/expr.hpp"

namespace tapibench::compiler {

constexpr int kCubicTaps = 4;
constexpr int kLanczosTaps = 8;

/// How many pixels along each axis one of OpenCV's INTER_ modes weighs in a warp. Throws Uncovered for the
/// EXACT ones.
int taps_of(int interpolation);
/// The weights, as floats, of a place that lies `share` of the way from the tap before the middle to the
/// next.
Pixel interpolation_weights(int taps, const Expr& share);

/// A warp places its samples in 32nds of a pixel.
constexpr int kFractionBits = 5;
constexpr int kFractions = 1 << kFractionBits;
constexpr int kWarpWeightBits = 15;
/// One row of 32FC4: the weights of each fraction in turn.
cv::Mat float_warp_weights(int taps);
/// One row of 16SC4, for 8-bit images: a square of weights for each fraction down, and within that for each
/// across.
cv::Mat fixed_warp_weights(int taps);

}  // namespace tapibench::compiler
