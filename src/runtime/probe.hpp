#pragma once

// OpenCV's arithmetic differs between releases, builds and CPUs. A probe is one call on a tiny image, whose
// result shows whether a stage's kernels fit the OpenCV in use. The compiler picks its rules by probes, and
// each exported header repeats them, so this keeps to C++11.

#include <cmath>
#include <opencv2/core.hpp>
#include <vector>

namespace tapibench {
namespace runtime {

// Uniform noise from `low` to `high`. RNG::fill is not used, since its output varies between releases.
inline cv::Mat noise(int rows, int cols, int type, int seed, double low, double high) {
  const double steps = 1 << 24;
  cv::RNG random(seed + 1);
  cv::Mat_<double> values(rows, cols * CV_MAT_CN(type));
  for (double& value : values) value = low + (high - low) * (random.next() >> 8) / steps;
  cv::Mat image;
  cv::Mat(values).reshape(CV_MAT_CN(type)).convertTo(image, CV_MAT_DEPTH(type));
  return image;
}

// One in `sparsity` of the elements, drawn at random: even steps could fall in with a pattern of the probe's.
inline std::vector<double> samples_of(const cv::Mat& image, int sparsity) {
  cv::Mat_<double> all;
  image.clone().reshape(1, 1).convertTo(all, CV_64F);
  cv::RNG random(1);
  std::vector<double> samples;
  for (const double value : all) {
    if (random.next() % sparsity == 0) samples.push_back(value);
  }
  return samples;
}

// How many of two equally long lists' values are further apart than `allowed`. NaN equals NaN.
inline int count_apart(const std::vector<double>& a, const std::vector<double>& b, double allowed) {
  int count = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const bool same = a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]));
    if (!same && !(std::abs(a[i] - b[i]) <= allowed)) ++count;
  }
  return count;
}

// `expected` are the samples that the stage's kernels give.
inline void require_fit(const char* stage, const cv::Mat& result, int sparsity, double allowed,
                        const std::vector<double>& expected) {
  const std::vector<double> samples = samples_of(result, sparsity);
  if (samples.size() == expected.size() && count_apart(samples, expected, allowed) == 0) return;
  CV_Error(
      cv::Error::StsNotImplemented,
      cv::format("OpenCV %s, on this CPU, computes the stage %s otherwise than the one that this header was "
                 "exported with. Run `tapibench export` again, with this OpenCV and on this machine",
                 cv::getVersionString().c_str(), stage));
}

}  // namespace runtime
}  // namespace tapibench
