#pragma once

#include <opencv2/core/mat.hpp>

#include "opencl.hpp"

namespace tapibench::native {

/// An image on the device, laid out as kernels/common.cl says, and its way to and from the host: a pinned
/// copy where the device has memory of its own, and else the buffer itself, mapped.
class Image {
 public:
  Image(const Device& device, cv::Size image_size, int image_type);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  /// Returns a Mat over host memory for this image. With `read`, it also queues a download, so the Mat
  /// holds the device's pixels after the next finish.
  cv::Mat to_host(bool read);
  /// Ends the host's use of that Mat. With `write`, its pixels are uploaded.
  void to_device(bool write);

  int cells_across() const { return (size.width + 15) / 16; }
  int cells() const { return cells_across() * size.height; }
  size_t pitch() const { return size_t{16} * cells_across() * CV_ELEM_SIZE(type); }
  size_t bytes() const { return pitch() * size.height; }
  size_t pinned_bytes() const { return pinned_ ? bytes() : 0; }
  bool is_shared() const { return shared_; }

  const cv::Size size;
  const int type;
  Memory memory;

 private:
  const Device& device_;
  bool shared_;
  Memory pinned_;
  std::shared_ptr<void> host_;  ///< A mapping.
};

}  // namespace tapibench::native
