// A motion detector as people write them, on a clip whose first frames are alike. It prints a number for each
// frame. With -DEXPORTED it uses the class of its own recording instead.
//
//   watcher mat|umat SEED
#include <iostream>
#include <opencv2/imgproc.hpp>
#ifdef EXPORTED
#include "watcher.hpp"
#endif

namespace {

constexpr int kFrames = 16;
constexpr int kStillFrames = 7;

cv::Mat camera(int seed, int number) {
  cv::Mat frame(48, 64, CV_8UC3);
  cv::RNG random(seed * kFrames + std::max(number, kStillFrames));
  for (uchar& level : cv::Mat_<uchar>(frame.reshape(1))) level = static_cast<uchar>(random.next());
  return frame;
}

int level_at(int number) { return 20 + 2 * number; }

template <class Image>
void watch(int seed) {
  Image frame, before, moved, watched, green(48, 64, CV_8U);
  for (int number = 0; number < kFrames; ++number) {
    if constexpr (std::is_same_v<Image, cv::Mat>) {
      frame = camera(seed, number);
    } else {
      camera(seed, number).copyTo(frame);
    }
    const int from_to[] = {1, 0};
    cv::mixChannels(frame, green, from_to, 1);
    if (before.empty()) green.copyTo(before);
    cv::absdiff(green, before, moved);
    cv::threshold(moved, moved, level_at(number), 255, cv::THRESH_BINARY);
    cv::Mat zone = cv::Mat::zeros(green.size(), CV_8U);
    const cv::Point corners[] = {{0, 47}, {32, 5}, {63, 47}};
    const cv::Point* polygons[] = {corners};
    const int counts[] = {2};
    cv::fillPoly(zone, polygons, counts, 1, 255);
    cv::fillConvexPoly(zone, corners, 3, 255);
    cv::bitwise_and(moved, zone, watched);
    green.copyTo(before);
    std::cout << cv::countNonZero(watched) << "\n";
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  const int seed = std::stoi(words[2]);
#ifdef EXPORTED
  Watcher watcher;
  for (int number = 0, count = 0; number < kFrames; ++number) {
    watcher(camera(seed, number), level_at(number), count);
    std::cout << count << "\n";
  }
#else
  words[1] == std::string("umat") ? watch<cv::UMat>(seed) : watch<cv::Mat>(seed);
#endif
}
