// For the programs that test_export.py writes: it compares a class's outputs with those of its reference.
#pragma once

#include <iostream>
#include <opencv2/imgproc.hpp>
#include <vector>

inline cv::Mat picture(int rows, int cols, int type) {
  cv::Mat image(rows, cols, type);
  cv::RNG(rows + type).fill(image, cv::RNG::UNIFORM, 1, CV_MAT_DEPTH(type) == CV_32F ? 50 : 256);
  return image;
}

struct Tolerance {
  double steps;          // On integers.
  double share;          // On floats.
  bool of_each_element;  // Else of the largest.
};

inline bool same(const cv::Mat& a, const cv::Mat& b, Tolerance tolerance) {
  if (b.empty() || a.size() != b.size() || a.type() != b.type()) return false;
  cv::Mat_<double> got;
  cv::Mat_<double> expected;
  a.clone().reshape(1, 1).convertTo(got, CV_64F);
  b.clone().reshape(1, 1).convertTo(expected, CV_64F);
  const double largest = cv::norm(expected, cv::NORM_INF);
  const bool floats = b.depth() == CV_32F || b.depth() == CV_64F;
  return std::equal(got.begin(), got.end(), expected.begin(), [&](double x, double y) {
    const double scale = tolerance.of_each_element ? std::abs(y) : largest;
    return x == y || std::abs(x - y) <= (floats ? tolerance.share * scale : tolerance.steps);
  });
}

inline cv::Mat numbers_of(const cv::Mat& image) { return image; }
inline cv::Mat numbers_of(double number) { return cv::Mat(1, 1, CV_64F, number); }
inline cv::Mat numbers_of(const cv::Point& point) { return cv::Mat(cv::Vec2i(point), true); }
inline cv::Mat numbers_of(const cv::Rect& rect) {
  return cv::Mat(cv::Vec4i(rect.x, rect.y, rect.width, rect.height), true);
}
inline cv::Mat numbers_of(const cv::KeyPoint& key) {
  return cv::Mat(cv::Vec6d(key.pt.x, key.pt.y, key.size, key.angle, key.response, key.octave), true);
}
inline cv::Mat numbers_of(const cv::DMatch& match) {
  return cv::Mat(cv::Vec3d(match.queryIdx, match.trainIdx, match.distance), true);
}
template <class Entry>
cv::Mat numbers_of(const std::vector<Entry>& list) {
  cv::Mat all;
  for (const Entry& entry : list) all.push_back(numbers_of(entry));
  return all;
}

template <class Output>
void agree(const char* name, const Output& a, const Output& b, Tolerance tolerance) {
  const bool empty = numbers_of(a).empty() && numbers_of(b).empty();
  const bool agrees = same(numbers_of(a), numbers_of(b), tolerance);
  std::cout << (empty ? "\nempty: " : agrees ? "\nagrees: " : "\ndiffers: ") << name << "\n";
}
