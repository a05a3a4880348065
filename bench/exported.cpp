// Times exported headers as `tapibench run` times the fused lane: resident, with a finish after each call.
//
//   tapibench-exported NAME IMAGE    prints the median in milliseconds
#include <algorithm>
#include <chrono>
#include <iostream>
#include <opencv2/imgcodecs.hpp>

#include "camera_to_network.hpp"
#include "canny.hpp"
#include "document.hpp"
#include "motion.hpp"

namespace {

/// With `new_frames`, each call follows an upload, as in a pipeline that has several frames.
double median_ms(const cv::Mat& pixels, bool new_frames, const std::function<void(const cv::UMat&)>& call) {
  constexpr int kWarmUp = 50;
  std::vector<double> samples;
  cv::UMat frame;
  cv::Mat read;
  for (int i = 0; i < 450; ++i) {
    if (i == 0 || new_frames) {
      pixels.copyTo(read);
      read.copyTo(frame);
    }
    cv::ocl::finish();
    const auto start = std::chrono::steady_clock::now();
    call(frame);
    cv::ocl::finish();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    if (i >= kWarmUp) samples.push_back(took.count());
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  const cv::Mat pixels = cv::imread(argv[2], cv::IMREAD_UNCHANGED);
  cv::UMat a;
  cv::UMat b;
  cv::UMat c;
  int count = 0;
  CameraToNetwork camera;
  Canny canny;
  Document document;
  Motion motion;
  std::cout << (name == "canny" ? median_ms(pixels, false, [&](const cv::UMat& frame) { canny(frame, a); })
                : name == "document"
                    ? median_ms(pixels, false, [&](const cv::UMat& frame) { document(frame, a); })
                : name == "motion"
                    ? median_ms(pixels, true, [&](const cv::UMat& frame) { motion(frame, count); })
                    : median_ms(pixels, true, [&](const cv::UMat& frame) { camera(frame, a, b, c); }))
            << "\n";
}
