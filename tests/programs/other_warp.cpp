// Runs an exported warpAffine twice: with OpenCV's own, and with one that samples as another release does.
#include <iostream>
#include <opencv2/imgproc.hpp>

namespace cv {

bool is_another_release = false;

/// For the header's probe, whose matrix leads to the source and whose border is 0.
template <class... Rest>
void switchedWarp(InputArray src, OutputArray dst, InputArray to_source, Size size, Rest... rest) {
  if (!is_another_release) return warpAffine(src, dst, to_source, size, rest...);
  const double steps_in_a_pixel = CV_VERSION_MAJOR < 5 ? 1e6 : 32;
  const Matx23d matrix = to_source.getMat();
  const Mat_<double> source = src.getMat();
  const auto at = [&](int x, int y) {
    return Rect({}, source.size()).contains(Point(x, y)) ? source(y, x) : 0;
  };
  Mat_<double> result(size);
  for (int i = 0; i < size.area(); ++i) {
    const int row = i / size.width;
    const Vec2d place =
        Vec2d(Vec2i(matrix * Vec3d(i % size.width, row, 1) * steps_in_a_pixel)) / steps_in_a_pixel;
    const int left = cvFloor(place[0]);
    const int top = cvFloor(place[1]);
    const auto along = [&](int y) {
      return at(left, y) + (place[0] - left) * (at(left + 1, y) - at(left, y));
    };
    result(i) = along(top) + (place[1] - top) * (along(top + 1) - along(top));
  }
  result.convertTo(dst, src.type());
}

}  // namespace cv

#define warpAffine switchedWarp
#include "warp.hpp"

#ifndef IMAGE_TYPE
#define IMAGE_TYPE CV_8U
#endif

int main() {
  cv::Mat out;
  for (const bool is_another : {false, true}) {
    cv::is_another_release = is_another;
    try {
      Warp()(cv::Mat::zeros(120, 160, IMAGE_TYPE), out);
      std::cout << "it runs\n";
    } catch (const cv::Exception& error) {
      std::cout << error.err;
    }
  }
}
