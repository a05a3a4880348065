// A program as people write them: a night camera's edge finder, ported to UMat and slower for it.
//
//   app [FRAMES [WIDTH HEIGHT]]
#include <iostream>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

/// Stands in for a camera.
cv::Mat grab(cv::Size size, int number) {
  cv::Mat frame(size, CV_8UC3);
  for (int y = 0; y < size.height; ++y) {
    auto* row = frame.ptr<uchar>(y);
    for (int i = 0; i < 3 * size.width; ++i)
      row[i] = static_cast<uchar>(((i / 3 + 4 * number) / 40 + y / 30) % 2 * 60 + (i * 7 + y * 13) % 23);
  }
  return frame;
}

int main(int argc, char** argv) {
  const int frames = argc > 1 ? std::stoi(argv[1]) : 60;
  const cv::Size size = argc > 3 ? cv::Size(std::stoi(argv[2]), std::stoi(argv[3])) : cv::Size(1280, 720);
  std::vector<cv::Mat> clip(8);
  for (size_t i = 0; i < clip.size(); ++i) clip[i] = grab(size, static_cast<int>(i));
  const cv::Mat square = cv::getStructuringElement(cv::MORPH_RECT, {15, 15});
  cv::UMat frame, gray, smooth, background, detail, edges;
  cv::UMat average(size, CV_32F, cv::Scalar(0));
  cv::Mat shown;
  for (int number = 0; number < frames; ++number) {
    clip[number % clip.size()].copyTo(frame);
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, smooth, {7, 7}, 1.5);
    cv::morphologyEx(smooth, background, cv::MORPH_OPEN, square);
    cv::addWeighted(smooth, 3, background, -1, 0, detail);
    cv::accumulateWeighted(detail, average, 0.5);
    cv::convertScaleAbs(average, detail);
    cv::Canny(detail, edges, 40, 120);
    edges.copyTo(shown);
  }
  std::cout << cv::countNonZero(shown) << " edge pixels\n";
}
