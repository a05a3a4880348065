#pragma once

// One pixel from B, G and R to another space, or back, in OpenCV's arithmetic. Integers are not yet
// saturated.

#include "compiler/lower/rules.hpp"

namespace tapibench::compiler {

Expr grey_of(const Pixel& bgr);

/// The weights of Y'CrCb or YUV. OpenCV's integer ones are these in 14 bits.
struct ChromaWeights {
  float from_red, from_blue, red, green_of_red, green_of_blue, blue;
  bool blue_first;
};
constexpr ChromaWeights kYCrCb{0.713F, 0.564F, 1.403F, -0.714F, -0.344F, 1.773F, false};
constexpr ChromaWeights kYuv{0.877F, 0.492F, 1.140F, -0.581F, -0.395F, 2.032F, true};
Pixel to_chroma(const Pixel& bgr, int depth, const ChromaWeights& weights);
Pixel from_chroma(const Pixel& pixel, int depth, const ChromaWeights& weights);

// `turn` is the hue of a full circle.
Pixel to_hsv(Builder& builder, const Pixel& bgr, int turn);
Pixel from_hsv(const Pixel& hsv, int turn);
Pixel to_hls(const Pixel& bgr, int turn);
Pixel from_hls(const Pixel& hls, int turn);

// BT.601 in video range, of 8 bits.
Pixel to_video(const Pixel& bgr);
Pixel from_video(const Expr& luma, const Expr& blue_chroma, const Expr& red_chroma);

// CIE L*a*b*. Unless it `is_linear`, the RGB side has the gamma of sRGB.
Pixel to_lab(Builder& builder, const Pixel& bgr, bool is_linear);
Pixel from_lab(Builder& builder, const Pixel& lab, bool is_linear);

}  // namespace tapibench::compiler
