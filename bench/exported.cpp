// Times exported headers as `tapibench run` times the fused lane: resident, with a finish after each call.
//
//   tapibench-exported NAME IMAGE    prints the median in milliseconds
#include <iostream>
#include <opencv2/imgcodecs.hpp>

#include "camera_to_network.hpp"
#include "canny.hpp"
#include "document.hpp"
#include "median_ms.hpp"
#include "motion.hpp"

namespace {

/// With `new_frames`, each call follows an upload, as in a pipeline that has several frames.
double resident_ms(const cv::Mat& pixels, bool new_frames, const std::function<void(const cv::UMat&)>& call) {
  cv::UMat frame;
  cv::Mat read;
  const auto prepare = [&] {
    if (frame.empty() || new_frames) {
      pixels.copyTo(read);
      read.copyTo(frame);
    }
    cv::ocl::finish();
  };
  return median_ms(prepare, [&] {
    call(frame);
    cv::ocl::finish();
  });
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
  std::cout << (name == "canny" ? resident_ms(pixels, false, [&](const cv::UMat& frame) { canny(frame, a); })
                : name == "document"
                    ? resident_ms(pixels, false, [&](const cv::UMat& frame) { document(frame, a); })
                : name == "motion"
                    ? resident_ms(pixels, true, [&](const cv::UMat& frame) { motion(frame, count); })
                    : resident_ms(pixels, true, [&](const cv::UMat& frame) { camera(frame, a, b, c); }))
            << "\n";
}
