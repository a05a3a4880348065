// Uses several exported headers in one program.
#include <iostream>
#include <opencv2/core/utils/allocator_stats.hpp>
#include <thread>

#include "awkward.hpp"
#include "camera_to_network.hpp"
#include "expect.hpp"
#include "motion.hpp"

namespace cv {
namespace ocl {
utils::AllocatorStatisticsInterface& getOpenCLAllocatorStatistics();
}
}  // namespace cv

namespace {

/// The same pixels, as a ROI at this place in a larger image.
cv::UMat as_roi(const cv::Mat& image, cv::Point place, int excess) {
  const cv::UMat parent = on_device(noise(image.cols + excess, image.rows + excess, image.type(), 99));
  image.copyTo(parent(cv::Rect(place, image.size())));
  return parent(cv::Rect(place, image.size()));
}

template <class Work>
bool throws(const char* text, Work work) {
  try {
    work();
  } catch (const cv::Exception& error) {
    return error.err.find(text) != std::string::npos;
  }
  return false;
}

void use_motion(int seed) {
  Motion pipeline;
  for (int i = 0; i < 4; ++i) {
    cv::Mat frame(120, 160, CV_8UC3, cv::Scalar::all(128));
    frame(cv::Rect(10 * i + seed, 20, 50, 60)) = cv::Scalar(255, 250, 240);
    int count = -1;
    cv::Scalar expected;
    pipeline(on_device(frame), count);
    pipeline.reference(frame, expected);
    EXPECT(count == expected[0] && count > 1000 && count < 10000);
  }
}

void use_camera() {
  const cv::Mat frame = noise(160, 180, CV_8UC1, 1);
  CameraToNetwork pipeline;
  cv::Mat expected[3];
  pipeline.reference(frame, expected[0], expected[1], expected[2]);
  cv::UMat tensor(3 * 640, 640, CV_32FC1);
  const auto plane = [&](int i) { return tensor.rowRange(640 * i, 640 * (i + 1)); };
  const cv::UMat inputs[] = {on_device(frame), as_roi(frame, {16, 3}, 32), as_roi(frame, {3, 1}, 7)};
  cv::UMat unaligned = on_device(cv::Mat::zeros(641, 641, CV_32FC1));
  pipeline(inputs[0], plane(0), plane(1), plane(2));
  const auto allocations = cv::ocl::getOpenCLAllocatorStatistics().getNumberOfAllocations();
  for (const cv::UMat& input : inputs) {
    tensor.setTo(9);
    pipeline(input, plane(0), plane(1), plane(2));
    for (int i = 0; i < 3; ++i) EXPECT(gap(plane(i), expected[i]) < 1e-5);
  }
  cv::Mat red;
  pipeline(frame, red, unaligned(cv::Rect(1, 1, 640, 640)), cv::noArray());
  EXPECT(cv::ocl::getOpenCLAllocatorStatistics().getNumberOfAllocations() == allocations);
  EXPECT(gap(red, expected[0]) < 1e-5 && gap(unaligned(cv::Rect(1, 1, 640, 640)), expected[1]) < 1e-5);
  EXPECT(gap(unaligned.col(0), cv::Mat::zeros(641, 1, CV_32FC1)) == 0);
  EXPECT(
      throws("exported for 160x180 CV_8UC1", [&] { pipeline(noise(160, 120, CV_8UC1, 1), red, red, red); }));
  cv::ocl::setUseOpenCL(false);
  EXPECT(throws("OPENCV_OPENCL_DEVICE", [&] { pipeline(frame, red, red, red); }));
  cv::ocl::setUseOpenCL(true);
}

void use_awkward() {
  XClass pipeline(noise(160, 120, CV_8UC1, 2) / 8);
  for (int i = 0; i < 2; ++i) {
    const cv::Mat frame = noise(160, 120, CV_8UC1, i);
    cv::UMat image = as_roi(frame, {16, 16}, 32);
    cv::UMat total;
    cv::UMat part;
    cv::Mat expected[3];
    double numbers[4] = {};
    pipeline(image, image, total, numbers[0], numbers[1], part);
    pipeline.reference(frame, expected[0], expected[1], numbers[2], numbers[3], expected[2]);
    EXPECT(gap(image, expected[0]) == 0 && gap(image, frame) > 0 && gap(part, expected[2]) == 0);
    EXPECT(gap(total, expected[1]) < 1e-3);
    EXPECT(numbers[0] == numbers[2] && std::abs(numbers[1] - numbers[3]) < 1e-9 && numbers[1] > 50);
  }
}

}  // namespace

int main() {
  use_camera();
  use_awkward();
  std::thread other(use_motion, 5);
  use_motion(0);
  other.join();
  std::cout << "done\n";
}
