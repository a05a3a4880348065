// The loops that users reported as slow, written as they wrote them, for bench/accelerate.py.
//
//   loops NAME SECONDS
//
// It prints the median time of a frame in the last third of the run, in milliseconds.
#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Frame = std::function<void()>;

/// Overlapping discs, with about as many edges as a photograph.
cv::Mat scene(cv::Size size, int type) {
  constexpr int kPixelsForDisc = 2000;
  cv::RNG random(1);
  cv::Mat image(size, type, cv::Scalar::all(128));
  for (int disc = 0; disc < size.area() / kPixelsForDisc; ++disc) {
    const cv::Point centre(random.uniform(0, size.width), random.uniform(0, size.height));
    cv::circle(image, centre, random.uniform(4, 50), cv::Scalar(random(256), random(256), random(256)),
               cv::FILLED);
  }
  return image;
}

template <class Image>
Image scene_as(cv::Size size, int type) {
  Image image;
  scene(size, type).copyTo(image);
  return image;
}

template <class Image>
Frame canny() {
  return [frame = scene_as<Image>({2560, 1440}, CV_8UC3), gray = Image()]() mutable {
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, gray, {7, 7}, 1.5);
    cv::Canny(gray, gray, 0, 50);
  };
}

Frame multiply() {
  static const cv::Mat ones(4000, 5000, CV_8U, cv::Scalar(1));
  return [x = scene_as<cv::UMat>(ones.size(), CV_8U), y = ones.getUMat(cv::ACCESS_READ)]() mutable {
    x = x.mul(y);
  };
}

Frame sobel_mean_sum() {
  return [image = scene_as<cv::UMat>({5000, 5000}, CV_8U), edges = cv::UMat()]() mutable {
    cv::Sobel(image, edges, -1, 1, 0);
    cv::mean(image);
    cv::sum(image);
  };
}

Frame box() {
  return [image = scene_as<cv::UMat>({5471, 1000}, CV_8U), blurred = cv::UMat()]() mutable {
    cv::blur(image, blurred, {131, 31});
  };
}

Frame lines() {
  return [frame = scene_as<cv::UMat>({1920, 1080}, CV_8UC3)]() mutable {
    for (int line = 0; line < 20; ++line)
      cv::line(frame, {90 * line, 700}, {90 * line + 60, 900}, {0, 0, 255}, 3);
  };
}

/// A thousand calls that are never swapped, so that a millisecond of a frame is a microsecond of a call.
Frame short_calls() {
  return [image = cv::Mat(40, 40, CV_8U, cv::Scalar(1))]() mutable {
    for (int call = 0; call < 1000; ++call) cv::threshold(image, image, 0, 1, cv::THRESH_BINARY);
  };
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, Frame (*)()> loops = {{"canny", canny<cv::UMat>},
                                                    {"canny_on_mat", canny<cv::Mat>},
                                                    {"multiply", multiply},
                                                    {"sobel_mean_sum", sobel_mean_sum},
                                                    {"box", box},
                                                    {"lines", lines},
                                                    {"short_calls", short_calls}};
  if (count != 3 || loops.count(arguments[1]) == 0) {
    std::cerr << "usage: loops NAME SECONDS\n";
    return 2;
  }
  constexpr size_t kFewestFrames = 15;
  const Frame frame = loops.at(arguments[1])();
  const auto end = Clock::now() + std::chrono::duration<double>(std::stod(arguments[2]));
  std::vector<double> times;
  while (times.size() < kFewestFrames || Clock::now() < end) {
    const Clock::time_point start = Clock::now();
    frame();
    cv::ocl::finish();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  times.erase(times.begin(), times.end() - static_cast<int>(times.size() / 3));
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] << "\n";
}
