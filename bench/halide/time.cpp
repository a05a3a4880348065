// Times each tiling of one of generate.cpp's pipelines as `tapibench run` times a resident iteration, and
// checks its result against OpenCV's. HL_OCL_DEVICE_TYPE chooses the device.
//
//   tapibench-halide NAME IMAGE [TILING]
//
// prints, for each tiling or for that one, the median in milliseconds and the share of wrong values.
#include <HalideBuffer.h>

#include <array>
#include <deque>
#include <iostream>
#include <opencv2/imgcodecs.hpp>

#include "../median_ms.hpp"
#include "camera_to_network.hpp"
#include "core/os/interposing.hpp"
#include "document.hpp"
#include "motion.hpp"

namespace {

/// A Mat, and the same memory as Halide sees it.
struct Shared {
  explicit Shared(const cv::Mat& image)
      : mat(image),
        buffer(mat.depth() == CV_8U    ? halide_type_of<uchar>()
               : mat.depth() == CV_32F ? halide_type_of<float>()
                                       : halide_type_of<int>(),
               mat.data,
               mat.channels() > 1 ? std::vector{mat.channels(), mat.cols, mat.rows}
                                  : std::vector{mat.cols, mat.rows}) {
    buffer.set_host_dirty();
  }
  const cv::Mat& fetched() {
    if (buffer.copy_to_host() != 0) throw std::runtime_error("Halide could not copy to the host");
    return mat;
  }

  cv::Mat mat;
  Halide::Runtime::Buffer<> buffer;
};

/// The share of values that differ by more than floats round.
double wrong_share(const cv::Mat& got, const cv::Mat& expected) {
  cv::Mat difference;
  cv::absdiff(got, expected, difference);
  return cv::countNonZero(difference > 1e-4) / static_cast<double>(got.total());
}

void measure(const std::string& name, const cv::Mat& pixels, int (*function)(void**)) {
  std::deque<Shared> images = {Shared(pixels)};
  const auto add = [&](int count, cv::Size size, int type, double level = 0) {
    for (int i = 0; i < count; ++i) images.emplace_back(cv::Mat(size, type, cv::Scalar(level)));
  };
  if (name == "camera_to_network") add(3, {640, 640}, CV_32F);
  if (name == "document") add(6, pixels.size(), CV_8U);
  if (name == "motion") {
    add(2, pixels.size(), CV_32F, 128);
    add(1, pixels.size(), CV_8U);
    add(1, {pixels.cols / 64, pixels.rows / 8}, CV_32S);
  }
  std::vector<void*> arguments;
  for (Shared& image : images) arguments.push_back(image.buffer.raw_buffer());
  double count = 0;
  const auto call = [&] {
    if (function(arguments.data()) != 0) throw std::runtime_error("the Halide pipeline failed");
    if (name == "motion") count = cv::sum(images.back().fetched())[0];
    images.back().buffer.device_sync();
  };

  call();
  cv::Mat expected[3];
  double wrong = 0;
  if (name == "motion") {
    int expected_count = 0;
    Motion().reference(pixels, expected_count);
    wrong = std::abs(count - expected_count) / static_cast<double>(pixels.total());
  } else if (name == "document") {
    Document().reference(pixels, expected[0]);
    wrong = wrong_share(images.back().fetched(), expected[0]);
  } else {
    CameraToNetwork().reference(pixels, expected[0], expected[1], expected[2]);
    for (int i = 0; i < 3; ++i) wrong += wrong_share(images[i + 1].fetched(), expected[i]) / 3;
  }
  // As in tapibench, a pipeline with several frames has a new one read and uploaded before each iteration.
  // That empties the CPU's caches, which can double the cost of a launch.
  const std::array frames = {pixels.clone(), pixels.clone(), pixels.clone(), pixels.clone()};
  size_t iteration = 0;
  const auto prepare = [&] {
    Halide::Runtime::Buffer<>& frame = images[0].buffer;
    if (name != "document") {
      frames.at(iteration++ % frames.size()).copyTo(images[0].mat);
      frame.set_host_dirty();
    }
    frame.copy_to_device(frame.raw_buffer()->device_interface);
    frame.device_sync();
  };
  std::cout << median_ms(prepare, call) << " " << wrong << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) return 2;
  const std::string name = argv[1];
  const cv::Mat pixels = cv::imread(argv[2], cv::IMREAD_UNCHANGED);
  const auto measured = [&](const std::string& tiling) {
    void* const function = tapibench::os::first_symbol((name + "_" + tiling + "_argv").c_str());
    if (function != nullptr) measure(name, pixels, reinterpret_cast<int (*)(void**)>(function));
    return function != nullptr;
  };
  if (!measured(argc == 4 ? argv[3] : "0")) return 2;
  for (int tiling = 1; argc == 3 && measured(std::to_string(tiling));) ++tiling;
}
