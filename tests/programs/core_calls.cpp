// A program whose calls are mostly of core, and mostly no ops. Tests run it on imitations of other builds of
// OpenCV.
#include <iostream>
#include <opencv2/imgproc.hpp>

#ifdef NO_REGIONS
#include <opencv2/core/utils/trace.hpp>

// The program's own definition comes before any other, so that no region is ever opened.
cv::utils::trace::details::Region::Region(const LocationStaticStorage& /*location*/)
    : pImpl(nullptr), implFlags(0) {}
#endif

int main() {
  constexpr int kFrames = 6;
  cv::Mat frame(48, 64, CV_8UC3), gray, sorted, flat, sum, inverse;
  for (int number = 0; number < kFrames; ++number) {
    cv::randu(frame, 0, 256);
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    const cv::Mat copy = gray.clone();
    cv::sort(copy, sorted, cv::SORT_EVERY_ROW);
    sum = copy + sorted;
    cv::pyrMeanShiftFiltering(frame, flat, 2.5, 9.5, 0, {cv::TermCriteria::COUNT, 2, 0});
    cv::Rect filled;  // Its last arguments are passed on the stack.
    const int area = cv::floodFill(sorted, {3, 3}, {7}, &filled, {20}, {30}, 8);
    std::cout << area << filled << cv::trace(sum) << cv::sum(flat)
              << cv::determinant(cv::Mat(cv::Matx33d::eye() * 2.5)) << "\n";
    try {
      cv::invert(frame, inverse);
    } catch (const cv::Exception& error) {
      std::cout << error.code << "\n";
    }
  }
}
