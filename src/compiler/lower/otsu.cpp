#include <cfloat>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "compiler/lower/probing.hpp"

namespace tapibench::compiler {

// Where two levels part a picture equally well, OpenCV's choice falls as its doubles round. So
// codegen/kernels/otsu.cl then repeats its steps, and the function here does the same for the probes.

namespace {

/// Whether OpenCV's compiler has fused products with sums, as those for Arm do.
constexpr std::array<bool, 2> kFusesOtsu = {false, true};

int level_in_doubles(const cv::Mat_<int>& counts, bool fused) {
  const auto multiply_add = [&](double a, double b, double c) {
    return fused ? std::fma(a, b, c) : a * b + c;
  };
  const double scale = 1 / cv::sum(counts)[0];
  double mean = 0;
  for (int level = 0; level < counts.cols; ++level) mean += 1.0 * level * counts(level);
  mean *= scale;
  double dark_share = 0;
  double dark_mean = 0;
  double greatest = 0;
  int best = 0;
  for (int level = 0; level < counts.cols; ++level) {
    const double share = counts(level) * scale;
    dark_mean *= dark_share;
    dark_share += share;
    const double light_share = 1 - dark_share;
    if (std::min(dark_share, light_share) < FLT_EPSILON ||
        std::max(dark_share, light_share) > 1.0 - FLT_EPSILON)
      continue;
    dark_mean = multiply_add(level, share, dark_mean) / dark_share;
    const double gap = dark_mean - multiply_add(-dark_share, dark_mean, mean) / light_share;
    const double variance = dark_share * light_share * gap * gap;
    if (variance > greatest) best = level;
    greatest = std::max(greatest, variance);
  }
  return best;
}

}  // namespace

Image otsu_level(CallBuilder& s, const Image& src) {
  const bool fused = s.choose(kFusesOtsu);
  const bool writes_level =
      (s.call.integer("type") & cv::THRESH_MASK) == cv::THRESH_TRUNC || s.shapes.size() > 1;
  LibraryCall library{{"doubles.cl", "otsu.cl"},
                      {{"FUSED", fused ? 1 : 0}, {"WRITES_LEVEL", writes_level ? 1 : 0}},
                      {{"histogram_otsu"}}};
  library.model = [fused](const cv::Mat& counts) {
    return cv::Mat(1, 1, CV_8UC1, cv::Scalar(level_in_doubles(counts, fused)));
  };
  return from_grey_levels(s, src, library, {{1, 1}, CV_8UC1});
}

/// Three levels at even steps tie. These six pictures tell apart the two variants, and IPP's Otsu from both.
std::vector<Probe> otsu_probes(const CallBuilder& s) {
  constexpr int kPictures = 6;
  std::vector<Probe> probes;
  for (int step = 1; step <= kPictures; ++step) {
    Probe& probe = probes.emplace_back(bare_probe(s));
    probe.is_whole = true;
    set_parameter(probe, s, "type", {cv::THRESH_TRUNC | cv::THRESH_OTSU});
    probe.operands[0] = {cv::Mat(cv::Matx<uchar, 1, 3>(128 - step, 128, 128 + step))};
  }
  return probes;
}

}  // namespace tapibench::compiler
