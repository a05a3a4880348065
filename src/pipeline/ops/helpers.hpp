#pragma once

// What ops call beside OpenCV's own functions. It is copied into each exported header, so it keeps to C++11.

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "pipeline/ops/lists.hpp"

namespace tapibench {
namespace ops {
namespace helpers {

inline cv::Mat matrix(int rows, int type, const std::vector<double>& values) {
  cv::Mat made;
  cv::Mat(values).reshape(CV_MAT_CN(type), rows).convertTo(made, CV_MAT_DEPTH(type));
  return made;
}

// A large matrix, from its bytes as pairs of hexadecimal digits. As numbers, it would take minutes to
// compile.
inline cv::Mat matrix_of_bytes(int rows, int cols, int type, std::initializer_list<const char*> pieces) {
  const auto value_of = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  cv::Mat made(rows, cols, type);
  uchar* byte = made.data;
  for (const char* piece : pieces) {
    for (; *piece != '\0'; piece += 2)
      *byte++ = static_cast<uchar>(16 * value_of(piece[0]) + value_of(piece[1]));
  }
  return made;
}

inline cv::Mat copy_of(cv::InputArray image) {
  cv::Mat copy;
  image.copyTo(copy);
  return copy;
}

template <class Number>
std::vector<Number> as(const std::vector<double>& values) {
  return std::vector<Number>(values.begin(), values.end());
}

template <class Image>
std::vector<Image> list_of(std::initializer_list<Image> images) {
  return images;
}

// Stands for several images as one output array, until the end of the statement.
template <class Image>
struct Several {
  std::vector<Image*> places;
  std::vector<Image> images;

  cv::_InputOutputArray array() {
    for (Image* place : places) images.push_back(*place);
    return cv::_InputOutputArray(images);
  }
  ~Several() {
    for (size_t i = 0; i < std::min(places.size(), images.size()); ++i) *places[i] = images[i];
  }
};

template <class Image>
Several<Image> several(std::initializer_list<Image*> places) {
  return {places, {}};
}

// What a call returns, as a list of numbers.
inline std::vector<double> numbers_of(double one) { return std::vector<double>(1, one); }
inline std::vector<double> numbers_of(const std::vector<double>& all) { return all; }
inline std::vector<double> numbers_of(const cv::Scalar& scalar, int count = 4) {
  return std::vector<double>(scalar.val, scalar.val + count);
}
inline std::vector<double> numbers_of(const cv::Point& point) { return {1.0 * point.x, 1.0 * point.y}; }
inline std::vector<double> numbers_of(const cv::Rect& r) {
  return {1.0 * r.x, 1.0 * r.y, 1.0 * r.width, 1.0 * r.height};
}
inline std::vector<double> numbers_of(const cv::RotatedRect& r) {
  return {r.center.x, r.center.y, r.size.width, r.size.height, r.angle};
}
inline std::vector<double> numbers_of(const cv::Moments& m) {
  return {m.m00,  m.m10,  m.m01,  m.m20,  m.m11,  m.m02,  m.m30,  m.m21,  m.m12,  m.m03,  m.mu20, m.mu11,
          m.mu02, m.mu30, m.mu21, m.mu12, m.mu03, m.nu20, m.nu11, m.nu02, m.nu30, m.nu21, m.nu12, m.nu03};
}

inline cv::Scalar scalar_of(std::vector<double> numbers) {
  numbers.resize(4);
  return cv::Scalar(numbers[0], numbers[1], numbers[2], numbers[3]);
}

inline std::vector<double> part_of(const std::vector<double>& numbers, int first, int count) {
  return std::vector<double>(numbers.begin() + first, numbers.begin() + first + count);
}

// An index of -1 asks for the only one.
inline double element_of(const std::vector<double>& numbers, int index) {
  const int count = static_cast<int>(numbers.size());
  if (index < 0 ? count != 1 : index >= count)
    CV_Error(cv::Error::StsOutOfRange,
             cv::format("a formula must name one of its buffer's %d numbers, from NAME.0 to NAME.%d", count,
                        count - 1));
  return numbers[std::max(index, 0)];
}

inline double channel_of(const std::vector<double>& numbers, int channel) {
  return numbers.size() == 1 ? numbers[0] : channel < static_cast<int>(numbers.size()) ? numbers[channel] : 0;
}

// The centre of nothing is 0 / 0, which must still be a place.
inline int whole(double number) {
  return std::isnan(number) ? 0 : cvRound(std::min(std::max(number, -1e9), 1e9));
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

inline std::vector<double> range_of(cv::InputArray image, cv::InputArray mask) {
  std::vector<double> range(2);
  cv::minMaxIdx(image, &range.front(), &range.back(), nullptr, nullptr, mask);
  return range;
}

inline cv::Scalar mean_by_sum(cv::InputArray image) {
  return cv::sum(image) / static_cast<double>(image.total());
}

// A single output that is still empty is made, with as many channels as `from_to` names.
inline void mix_channels(cv::InputArrayOfArrays from, cv::InputOutputArrayOfArrays to,
                         const std::vector<int>& from_to) {
  if (to.total() == 1 && to.total(0) == 0) {
    int channels = 1;
    for (size_t i = 1; i < from_to.size(); i += 2) channels = std::max(channels, from_to[i] + 1);
    const cv::_OutputArray made =
        to.isUMatVector() ? cv::_OutputArray(to.getUMatRef(0)) : cv::_OutputArray(to.getMatRef(0));
    made.create(from.size(0), CV_MAKETYPE(from.depth(0), channels));
    made.setTo(cv::Scalar());
  }
  cv::mixChannels(from, to, from_to);
}

inline void paste(cv::InputArray source, cv::InputOutputArray target, cv::Point corner) {
  CV_Assert(source.type() == target.type());
  const cv::Rect rect(corner, source.size());
  if (target.isUMat()) return source.copyTo(target.getUMatRef()(rect));
  source.copyTo(target.getMatRef()(rect));
}

// Level 0 is the source itself, and is left out.
template <class Image>
void build_levels(cv::InputArray source, std::vector<Image>& levels, int count, int border) {
  levels.insert(levels.begin(), Image());
  cv::buildPyramid(source, levels, count, border);
  levels.erase(levels.begin());
}
inline void build_pyramid(cv::InputArray source, cv::OutputArrayOfArrays levels, int count, int border) {
  if (levels.isUMatVector())
    return build_levels(source, *static_cast<std::vector<cv::UMat>*>(levels.getObj()), count, border);
  build_levels(source, *static_cast<std::vector<cv::Mat>*>(levels.getObj()), count, border);
}

inline std::vector<cv::Point> only_contour(const Contours& contours) {
  if (contours.size() > 1)
    CV_Error(cv::Error::StsBadArg,
             "it takes one contour, and these are several; add largestContour before it");
  return contours.empty() ? std::vector<cv::Point>() : contours[0];
}

inline void box_contour(cv::Point2f centre, cv::Point2f size, float angle, Contours& box) {
  cv::Point2f corners[4];
  cv::RotatedRect(centre, cv::Size2f(size.x, size.y), angle).points(corners);
  box.assign(1, std::vector<cv::Point>());
  for (const cv::Point2f& corner : corners) box[0].push_back(cv::Point(whole(corner.x), whole(corner.y)));
}

inline void points_of(const std::vector<cv::KeyPoint>& key_points, cv::OutputArray points) {
  std::vector<cv::Point2f> places;
  cv::KeyPoint::convert(key_points, places);
  cv::Mat(places).copyTo(points);
}

// A row of floats for each entry of a list.
inline cv::Mat_<float> entries_of(cv::InputArray list, int least_numbers) {
  cv::Mat entries;
  if (list.empty()) return entries;
  if (list.channels() < least_numbers)
    CV_Error(cv::Error::StsBadArg, cv::format("each entry of the list needs %d channels", least_numbers));
  copy_of(list).reshape(1, static_cast<int>(list.total())).convertTo(entries, CV_32F);
  return entries;
}

inline void draw_rectangles(cv::InputOutputArray image, const std::vector<cv::Rect>& rects,
                            const cv::Scalar& colour, int thickness, int line_type, int shift) {
  for (const cv::Rect& rect : rects) cv::rectangle(image, rect, colour, thickness, line_type, shift);
}

inline void draw_lines(cv::InputOutputArray image, cv::InputArray lines, const cv::Scalar& colour,
                       int thickness, int line_type, int shift) {
  const cv::Mat_<float> ends = entries_of(lines, 4);
  for (int i = 0; i < ends.rows; ++i)
    cv::line(image, {whole(ends(i, 0)), whole(ends(i, 1))}, {whole(ends(i, 2)), whole(ends(i, 3))}, colour,
             thickness, line_type, shift);
}

// An entry's third number, as HoughCircles gives, is its radius.
inline void draw_circles(cv::InputOutputArray image, cv::InputArray centres, int radius,
                         const cv::Scalar& colour, int thickness, int line_type, int shift) {
  const cv::Mat_<float> all = entries_of(centres, 2);
  for (int i = 0; i < all.rows; ++i)
    cv::circle(image, {whole(all(i, 0)), whole(all(i, 1))}, all.cols > 2 ? whole(all(i, 2)) : radius, colour,
               thickness, line_type, shift);
}

// These are templates so that only a program that uses them needs objdetect.
template <class Classifier>
cv::Ptr<Classifier> loaded(const std::string& file) {
  cv::Ptr<Classifier> classifier = cv::makePtr<Classifier>();
  if (!classifier->load(file))
    CV_Error(cv::Error::StsBadArg, file + " holds no classifier that OpenCV can load");
  return classifier;
}

template <class Hog>
cv::Ptr<Hog> people_detector() {
  cv::Ptr<Hog> hog = cv::makePtr<Hog>();
  hog->setSVMDetector(Hog::getDefaultPeopleDetector());
  return hog;
}

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
