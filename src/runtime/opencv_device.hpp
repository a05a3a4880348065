#pragma once

// The executor's Device where OpenCV is at hand, on the calling thread's Backend. Its images are UMats, and
// Mats on the host.

#include "runtime/held_images.hpp"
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

class OpenCvKernel {
 public:
  using Images = BackendKernel::Images;
  using Numbers = BackendKernel::Numbers;

  OpenCvKernel(const std::string& name, const std::string& source, int group_size)
      : kernel_(backend().kernel(name, source, group_size)) {}

  void build(Binaries binaries = Binaries::kKept) { kernel_->build(binaries); }
  void launch(size_t groups, const Images& images = Images(), const Numbers& numbers = Numbers()) {
    kernel_->launch(groups, images, numbers);
  }

 private:
  std::unique_ptr<BackendKernel> kernel_;
};

class OpenCvDevice {
 public:
  using Image = cv::UMat;
  using HostImage = cv::Mat;
  using Kernel = OpenCvKernel;

  // `held` takes the images that are retired. Where all work is on one queue, none is needed.
  explicit OpenCvDevice(HeldImages* held = nullptr) : held_(held) {}

  Transfers transfers;

  static cv::UMat allocate(const Layout& layout) {
    return device_image(cv::Size(layout.stored_cols(), layout.rows), opencv_type(layout.pixel))
        .colRange(0, layout.cols);
  }
  static cv::Mat allocate_on_host(const Layout& layout) {
    return cv::Mat(layout.rows, layout.cols, opencv_type(layout.pixel));
  }
  void retire(const cv::UMat& image) const {
    if (held_ != nullptr && borrowed_address(image) == 0) held_->hold(image);
  }
  template <class AnyImage>
  static Layout shape_of(const AnyImage& image) {
    Layout shape;
    if (image.empty()) return shape;
    shape.cols = image.cols;
    shape.rows = image.rows;
    shape.pixel = pixel_type(image.type());
    return shape;
  }
  template <class AnyImage>
  static AnyImage part_of(const AnyImage& image, int x, int y, int cols, int rows) {
    return image(cv::Rect(x, y, cols, rows));
  }
  static bool is_same(const cv::UMat& a, const cv::UMat& b) {
    return a.u == b.u && a.offset == b.offset && a.rows == b.rows && a.cols == b.cols && a.type() == b.type();
  }
  static bool is_same(const cv::Mat& a, const cv::Mat& b) {
    return a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.type() == b.type();
  }
  static cv::Mat without_parent(cv::Mat image) {
    if (!image.isSubmatrix()) return image;
    image.flags &= ~cv::Mat::SUBMATRIX_FLAG;
    image.datastart = image.data;
    image.dataend = image.datalimit = image.ptr(image.rows - 1) + image.cols * image.elemSize();
    return image;
  }
  static bool can_address(const cv::UMat& image, size_t alignment, bool must_be_whole) {
    return image.u->handle != nullptr && !(must_be_whole && image.isSubmatrix()) &&
           (backend().address_of(image) | image.step[0] | image.offset) % alignment == 0 &&
           image.offset + image.step[0] * image.rows < INT_MAX;
  }
  static void copy(const cv::UMat& from, cv::UMat& to) { from.copyTo(on_device(to)); }
  static void copy(const cv::Mat& from, cv::Mat& to) { from.copyTo(to); }
  static void zero(cv::UMat& image) {
    if (!image.empty()) backend().zero(image);
  }
  static void zero(cv::Mat& image) {
    if (!image.empty()) image.setTo(0);
  }
  void upload(const cv::Mat& from, cv::UMat& to) {
    if (!shape_of(to).has_shape_of(shape_of(from))) retire(to);
    transfers.upload(from, to);
  }
  void download(const cv::UMat& from, cv::Mat& to) { transfers.download(from, to); }
  static void upload_bytes(const void* bytes, cv::UMat& image) {
    cv::Mat(image.size(), image.type(), const_cast<void*>(bytes)).copyTo(image);
  }
  const void* download_bytes(const cv::UMat& image) {
    downloaded_ = transfers.read(image);
    return downloaded_.data;
  }
  static void refuse(const std::string& message) { CV_Error(cv::Error::StsBadArg, message); }

 private:
  HeldImages* held_;
  cv::Mat downloaded_;
};

using OpenCvSlots = Slots<OpenCvDevice>;
using OpenCvExecutor = Executor<OpenCvDevice>;

}  // namespace runtime
}  // namespace tapibench
