// What the programs that use exported headers share. They print each expectation that fails.
#pragma once

#include <iostream>
#include <opencv2/core.hpp>

#define EXPECT(holds) \
  if (!(holds)) std::cout << "line " << __LINE__ << ": " #holds "\n"

inline cv::Mat noise(int cols, int rows, int type, int seed) {
  cv::Mat image(rows, cols, type);
  cv::RNG(seed).fill(image, cv::RNG::UNIFORM, 0, 256);
  return image;
}

inline cv::UMat on_device(const cv::Mat& image) {
  cv::UMat copy;
  image.copyTo(copy);
  return copy;
}

inline double gap(cv::InputArray a, cv::InputArray b) {
  return cv::norm(a.getMat(), b.getMat(), cv::NORM_INF);
}
