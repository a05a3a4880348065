// Cleans up a page with the exported class, and compares that with OpenCV's own calls.
#include <iostream>

#include "document.hpp"

#ifndef PAGE_SIZE_PIXELS
#define PAGE_SIZE_PIXELS 2480, 3508
#endif

int main() try {
  cv::Mat photo(cv::Size(PAGE_SIZE_PIXELS), CV_8UC3, cv::Scalar(190, 200, 210));
  for (int y = 30; y < photo.rows; y += 40)
    cv::putText(photo, "The quick brown fox", {10, y}, cv::FONT_HERSHEY_SIMPLEX, 1, cv::Scalar::all(40), 2);

  Document pipeline;
  cv::Mat page;
  pipeline(photo,
           page);  // The first call builds the kernels. With cv::UMat, the pixels would stay on the device.

  cv::TickMeter fused;
  fused.start();
  pipeline(photo, page);
  fused.stop();

  cv::Mat expected;
  cv::TickMeter plain;
  plain.start();
  pipeline.reference(photo, expected);
  plain.stop();

  const int different = cv::countNonZero(page != expected);
  std::cout << "One call took " << fused.getTimeMilli() << " ms, and the plain calls " << plain.getTimeMilli()
            << " ms; " << different << " pixels differ.\n";
  return different == 0 ? 0 : 1;
} catch (const cv::Exception& error) {
  std::cerr << error.err << "\n";
  return 2;
}
