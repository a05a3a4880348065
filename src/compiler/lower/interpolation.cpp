#include "compiler/lower/interpolation.hpp"

#include <opencv2/imgproc.hpp>

#include "compiler/lower/parameters.hpp"
#include "compiler/lower/series.hpp"

namespace tapibench::compiler {

namespace {

/// Keys' kernel, with OpenCV's parameter and its order of operations.
Pixel cubic_weights(const Expr& share) {
  constexpr float kA = -0.75F;
  const auto inner = [](const Expr& distance) {
    return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1.F;
  };
  const Expr distance = share + 1.F;
  const Expr first = ((kA * distance - 5 * kA) * distance + 8 * kA) * distance - 4 * kA;
  return {first, inner(share), inner(1.F - share), 1.F - first - inner(share) - inner(1.F - share)};
}

/// Each weight is sin(d pi / 4) / d^2 at its distance d, with signs that alternate, and then all are scaled
/// to a total of 1. The taps' angles are eighths of a turn apart, so one sine and one cosine give them all.
Pixel lanczos_weights(const Expr& share) {
  constexpr float kNoDistance = 1e-6F;
  constexpr float kAllTheWeight = 1e30F;
  const Expr to_first = share + 3.F;
  const Expr angle = (float64(4) - to_double(to_first)) * float64(CV_PI / 4);
  Pixel weights;
  Expr total = 0.F;
  for (int k = 0; k < kLanczosTaps; ++k) {
    const Expr distance = to_first - real(k);
    const Expr radians = to_double(distance) * float64(CV_PI / 4);
    const double turned = k * CV_PI / 4 + (k + 1) * CV_PI;
    const Expr sine =
        small_sine(angle) * float64(std::cos(turned)) + small_cosine(angle) * float64(std::sin(turned));
    weights.push_back(
        select(abs(distance) < kNoDistance, kAllTheWeight, to_float(sine / (radians * radians))));
    total = total + weights.back();
  }
  for (Expr& weight : weights) weight = weight * (1.F / total);
  return weights;
}

/// Makes a square of rounded weights add up to 1. OpenCV gives what is missing to the greatest of the four
/// from the middle on, and takes what is too much from the least of them.
void even_out(cv::Mat_<short> square) {
  const int excess = static_cast<int>(cv::sum(square)[0]) - (1 << kWarpWeightBits);
  cv::Mat_<short> middle = square({square.cols / 2, square.rows / 2, 2, 2});
  short& changed = excess < 0 ? *std::max_element(middle.begin(), middle.end())
                              : *std::min_element(middle.begin(), middle.end());
  changed = static_cast<short>(changed - excess);
}

}  // namespace

int taps_of(int interpolation) {
  switch (interpolation) {
    case cv::INTER_NEAREST:
      return 1;
    case cv::INTER_LINEAR:
    case cv::INTER_AREA:
      return 2;
    case cv::INTER_CUBIC:
      return kCubicTaps;
    case cv::INTER_LANCZOS4:
      return kLanczosTaps;
    default:
      throw Uncovered{"this interpolation"};
  }
}

Pixel interpolation_weights(int taps, const Expr& share) {
  return taps == kCubicTaps ? cubic_weights(share) : lanczos_weights(share);
}

cv::Mat float_warp_weights(int taps) {
  cv::Mat_<float> weights;
  for (int fraction = 0; fraction < kFractions; ++fraction) {
    for (const Expr& weight : interpolation_weights(taps, real(1.0 * fraction / kFractions)))
      weights.push_back(static_cast<float>(weight.constant()));
  }
  return cv::Mat(weights).reshape(4, 1);
}

cv::Mat fixed_warp_weights(int taps) {
  const cv::Mat_<float> lines = float_warp_weights(taps).reshape(1, kFractions);
  cv::Mat squares;
  for (int fractions = 0; fractions < kFractions * kFractions; ++fractions) {
    cv::Mat_<short> square(taps, taps);
    for (int k = 0; k < taps * taps; ++k) {
      const float weight = lines(fractions / kFractions, k / taps) * lines(fractions % kFractions, k % taps);
      square(k / taps, k % taps) = cv::saturate_cast<short>(weight * (1 << kWarpWeightBits));
    }
    even_out(square);
    squares.push_back(square);
  }
  return squares.reshape(4, 1);
}

}  // namespace tapibench::compiler
