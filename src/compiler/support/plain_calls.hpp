#pragma once

// Copied into each exported header: what the ops' C++ text uses beside OpenCV's own functions.

#include <initializer_list>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace tapibench::compiler::runtime {

inline cv::Mat matrix(int rows, int type, const std::vector<double>& values) {
  cv::Mat made;
  cv::Mat(values).reshape(CV_MAT_CN(type), rows).convertTo(made, CV_MAT_DEPTH(type));
  return made;
}

inline cv::Mat copy_of(cv::InputArray image) {
  cv::Mat copy;
  image.copyTo(copy);
  return copy;
}

template <class Number>
std::vector<Number> as(const std::vector<double>& values) {
  std::vector<Number> converted;
  for (const double value : values) converted.push_back(static_cast<Number>(value));
  return converted;
}

template <class Image>
std::vector<Image> list_of(std::initializer_list<Image> images) {
  return images;
}

template <class Image>
void split_into(const Image& image, std::initializer_list<Image*> planes) {
  std::vector<Image> made;
  for (Image* plane : planes) made.push_back(*plane);
  made.resize(image.channels());
  cv::split(image, made);
  for (size_t i = 0; i < made.size(); ++i) *planes.begin()[i] = made[i];
}

inline cv::CLAHE& clahe(cv::Ptr<cv::Algorithm>& kept, double limit, cv::Size tiles) {
  if (!kept) kept = cv::createCLAHE(limit, tiles);
  return static_cast<cv::CLAHE&>(*kept);
}

inline std::vector<double> numbers_of(const cv::Scalar& scalar, int count) {
  return std::vector<double>(scalar.val, scalar.val + count);
}

inline cv::Scalar scalar_of(std::vector<double> numbers) {
  numbers.resize(4);
  return cv::Scalar(numbers[0], numbers[1], numbers[2], numbers[3]);
}

inline std::vector<double> part_of(const std::vector<double>& numbers, int first, int count) {
  return std::vector<double>(numbers.begin() + first, numbers.begin() + first + count);
}

// A single result holds both.
inline void mean_and_deviation(cv::InputArray image, cv::InputArray mask,
                               std::initializer_list<std::vector<double>*> results) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(image, mean, deviation, mask);
  std::vector<double>& last = **(results.end() - 1);
  last.clear();
  **results.begin() = numbers_of(mean, image.channels());
  last.insert(last.end(), deviation.val, deviation.val + image.channels());
}

// The minimum and the maximum; then, of one channel, the x and y of each.
inline std::vector<double> extremes_of(cv::InputArray image, cv::InputArray mask) {
  const bool places = image.channels() == 1;
  double least = 0;
  double most = 0;
  cv::Point low;
  cv::Point high;
  cv::minMaxLoc(image, &least, &most, places ? &low : nullptr, places ? &high : nullptr, mask);
  return part_of({least, most, 1.0 * low.x, 1.0 * low.y, 1.0 * high.x, 1.0 * high.y}, 0, places ? 6 : 2);
}

inline double norm_of(cv::InputArray image, cv::InputArray other, int type, cv::InputArray mask) {
  return other.empty() ? cv::norm(image, type, mask) : cv::norm(image, other, type, mask);
}

}  // namespace tapibench::compiler::runtime
