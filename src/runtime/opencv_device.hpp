#pragma once

// The executor's Device for OpenCL, through OpenCV's public headers. Its images are UMats.

#include "runtime/held_images.hpp"
#include "runtime/opencv_kernel.hpp"
#include "runtime/transfers.hpp"

namespace tapibench {
namespace runtime {

inline PixelType pixel_type(int opencv_type) {
  PixelType pixel;
  pixel.depth = CV_MAT_DEPTH(opencv_type);
  pixel.channels = CV_MAT_CN(opencv_type);
  pixel.element_bytes = CV_ELEM_SIZE1(opencv_type);
  return pixel;
}
inline int opencv_type(const PixelType& pixel) { return CV_MAKETYPE(pixel.depth, pixel.channels); }

// The address of the Mat's memory that a UMat from getUMat stands for; 0 for any other UMat.
inline uintptr_t borrowed_address(const cv::UMat& image) {
  return image.u != nullptr && image.u->tempUMat() ? reinterpret_cast<uintptr_t>(image.u->origdata) : 0;
}

class OpenCvDevice {
 public:
  using Image = cv::UMat;
  using Kernel = OpenCvKernel;

  // `held` takes the images that are retired. Where all work is on one queue, none is needed.
  explicit OpenCvDevice(HeldImages* held = nullptr) : held_(held) {}

  Transfers transfers;

  static cv::UMat allocate(const Layout& layout) {
    return cv::UMat(layout.rows, layout.stored_cols(), opencv_type(layout.pixel)).colRange(0, layout.cols);
  }
  void retire(const cv::UMat& image) const {
    if (held_ != nullptr && borrowed_address(image) == 0) held_->hold(image);
  }
  static Layout shape_of(const cv::UMat& image) {
    Layout shape;
    if (image.empty()) return shape;
    shape.cols = image.cols;
    shape.rows = image.rows;
    shape.pixel = pixel_type(image.type());
    return shape;
  }
  static cv::UMat part_of(const cv::UMat& image, int x, int y, int cols, int rows) {
    return image(cv::Rect(x, y, cols, rows));
  }
  static bool is_same(const cv::UMat& a, const cv::UMat& b) {
    return a.u == b.u && a.offset == b.offset && a.rows == b.rows && a.cols == b.cols && a.type() == b.type();
  }
  static bool can_address(const cv::UMat& image, size_t alignment, bool must_be_whole) {
    return image.u->handle != nullptr && !(must_be_whole && image.isSubmatrix()) &&
           (borrowed_address(image) | image.step[0] | image.offset) % alignment == 0 &&
           image.offset + image.step[0] * image.rows < INT_MAX;
  }
  static void copy(const cv::UMat& from, cv::UMat& to) { from.copyTo(to); }
  static void zero(cv::UMat& image) {
    if (!image.empty()) image.setTo(0);
  }
  static void upload(const void* bytes, cv::UMat& image) {
    cv::Mat(image.size(), image.type(), const_cast<void*>(bytes)).copyTo(image);
  }
  const void* download(const cv::UMat& image) {
    downloaded_ = transfers.read(image);
    return downloaded_.data;
  }
  static void refuse(const std::string& message) { CV_Error(cv::Error::StsBadArg, message); }

 private:
  HeldImages* held_;
  cv::Mat downloaded_;
};

using OpenCvExecutor = Executor<OpenCvDevice>;

}  // namespace runtime
}  // namespace tapibench
