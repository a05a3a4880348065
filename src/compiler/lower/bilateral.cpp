// bilateralFilter: a mean over a disc, in which a pixel weighs less the further it is from the centre, in
// place and in colour.
#include <cfloat>

#include "compiler/lower/probing.hpp"
#include "compiler/lower/series.hpp"

namespace tapibench::compiler {

namespace {

void infer_bilateral(Inferrer& s) {
  s.require((s.depth() == CV_8U || s.depth() == CV_32F) && (s.channels() == 1 || s.channels() == 3),
            "8 bits or floats, in 1 or 3 channels");
  s.give_like();
}

/// The factor of a squared distance in a Gaussian's exponent, as a double.
Expr falloff_of(const Expr& given_sigma) {
  const Expr sigma = select(given_sigma > float64(0), given_sigma, float64(1));
  return float64(-0.5) / (sigma * sigma);
}

Expr gaussian(const Expr& falloff, const Expr& squared_distance) {
  return exponential(to_float(falloff * squared_distance));
}

/// The weight of a difference in colour, which is the sum of the channels' own.
using ColourWeight = std::function<Expr(const Expr& difference)>;

ColourWeight weights_of_bytes(CallBuilder& s) {
  const Expr falloff = falloff_of(s.call.number("sigmaColor"));
  const Image table = s.table_of(256 * s.result_channels(), [&](const Expr& difference) {
    return bits_of(gaussian(falloff, to_double(difference * difference)));
  });
  return [&s, table](const Expr& difference) { return float_of_bits(s.at(table, difference, 0, 0)); };
}

/// OpenCV tabulates them in 4096 steps of the image's range for each channel, and interpolates.
ColourWeight weights_of_floats(CallBuilder& s) {
  constexpr int kStepsOfRange = 4096;
  const auto [least, most] = range_on_device(s);
  const Expr steps_in_unit = real(kStepsOfRange) / max(most - least, FLT_EPSILON);
  const Expr falloff = to_float(falloff_of(s.call.number("sigmaColor")));
  const Image table = s.define("weights", {kStepsOfRange * s.result_channels() + 1, 1}, CV_32F,
                               [&](const Expr& step, const Expr&) {
                                 const auto weight = [&](const Expr& index) {
                                   const Expr difference = to_float(index) / steps_in_unit;
                                   return exponential(falloff * difference * difference);
                                 };
                                 return Pixel{weight(step), weight(step + 1) - weight(step)};
                               });
  return [&s, table, steps_in_unit](const Expr& difference) {
    const Expr place = difference * steps_in_unit;
    const Pixel entry = s.at(table, make(Opcode::kRound, floor(place)), 0);
    return fma(place - floor(place), entry[1], entry[0]);
  };
}

void bilateral(CallBuilder& s) {
  constexpr int kLargestRadius = 10;
  constexpr double kRadiusInSigmas = 1.5;
  const auto by_sigma = [&] {
    const double sigma = s.call.real("sigmaSpace");
    return cvRound((sigma > 0 ? sigma : 1) * kRadiusInSigmas);
  };
  const int radius = std::max(s.call.integer("d") > 0 ? s.call.integer("d") / 2 : by_sigma(), 1);
  cover(radius <= kLargestRadius, "a disc of over 21 across");
  // OpenCV sizes its table of weights by the range within the ROI, and then looks up the parent's pixels too.
  cover(s.result_depth() == CV_8U || s.border().is_isolated() ||
            is_same(s.image().box, s.parent_of(s.image()).box),
        "floats in a part of an image");
  const ColourWeight colour_weight = s.result_depth() == CV_8U ? weights_of_bytes(s) : weights_of_floats(s);
  const Expr falloff = falloff_of(s.call.number("sigmaSpace"));
  const Image src = s.pad_as_copy(s.image(), {radius, radius}, {radius, radius}, s.border());
  s.give([&](const Expr& x, const Expr& y) {
    const Pixel centre = s.at(src, x + radius, y + radius);
    Pixel sums = each_channel(s.result_channels(), [&](int c) { return to_float(centre[c]); });
    Expr total = 1.F;
    const int side = 2 * radius + 1;
    for (int k = 0; k < side * side; ++k) {
      const cv::Point step(k % side - radius, k / side - radius);
      if (step.dot(step) == 0 || step.dot(step) > radius * radius) continue;
      const Pixel other = s.at(src, x + k % side, y + k / side);
      Expr difference = abs(other[0] - centre[0]);
      for (size_t c = 1; c < other.size(); ++c) difference = difference + abs(other[c] - centre[c]);
      const Expr weight = colour_weight(difference) * gaussian(falloff, float64(step.dot(step)));
      total = total + weight;
      for (size_t c = 0; c < other.size(); ++c) sums[c] = fma(to_float(other[c]), weight, sums[c]);
    }
    for (Expr& sum : sums) sum = sum * (1.F / total);
    return sums;
  });
}

/// The interpreter cannot find the range of floats.
std::vector<Probe> bilateral_probes(const CallBuilder& s) {
  return s.result_depth() == CV_8U ? default_probes(s) : no_probes(s);
}

}  // namespace

Rules bilateral_rules() { return {{"bilateralFilter", {infer_bilateral, bilateral, bilateral_probes}}}; }

}  // namespace tapibench::compiler
