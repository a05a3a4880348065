#pragma once

// Moves pixels between the host and an OpenCL device.

#include <algorithm>
#include <memory>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

namespace tapibench {
namespace runtime {

// Host memory that the device copies from and to at its full rate.
class PinnedMemory {
 public:
  explicit PinnedMemory(size_t bytes)
      : owner_(static_cast<int>(bytes / 4096 + 1), 4096, CV_8U, cv::USAGE_ALLOCATE_HOST_MEMORY) {
    owner_.u->flags &=
        ~cv::UMatData::COPY_ON_MAP;  // Else OpenCV would copy it to ordinary memory, and not map it.
    mapped_ = owner_.getMat(cv::ACCESS_RW);
  }
  cv::Mat as_image(cv::Size size, int type) const { return cv::Mat(size, type, mapped_.data); }
  size_t bytes() const { return mapped_.total(); }

 private:
  cv::UMat owner_;
  cv::Mat mapped_;
};

// Copies frames between ordinary memory and the device. A discrete GPU's driver would pass them through
// pinned memory with one thread, which takes longer than the bus does; here several threads share that.
class Transfers {
 public:
  // Makes room for a frame of this size, if staging it would pay.
  void reserve(size_t frame_bytes) {
    if (stripes(frame_bytes) >= kFewestStripes) grow_to(frame_bytes);
  }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }

  void upload(const cv::Mat& from, cv::UMat& to) const {
    if (!is_staged(from.total() * from.elemSize())) return from.copyTo(to);
    const cv::Mat staged = pinned_->as_image(from.size(), from.type());
    copy(from, staged);
    staged.copyTo(to);
  }
  void download(const cv::UMat& from, cv::OutputArray to) const {
    if (!to.isMat() && !to.isUMat()) {  // UMat::copyTo overruns a std::vector.
      cv::Mat pixels;
      from.copyTo(pixels);
      return pixels.copyTo(to);
    }
    if (from.empty() || !to.isMat() || !is_staged(from.total() * from.elemSize())) return from.copyTo(to);
    const cv::Mat staged = pinned_->as_image(from.size(), from.type());
    from.copyTo(staged);
    to.create(from.size(), from.type());
    copy(staged, to.getMat());
  }

  // Of a small image. It waits for the device, and the result is good until the next transfer.
  cv::Mat read(const cv::UMat& from) {
    grow_to(from.total() * from.elemSize());
    cv::Mat pixels = pinned_ ? pinned_->as_image(from.size(), from.type()) : cv::Mat();
    from.copyTo(pixels);
    return pixels;
  }

 private:
  // A stripe is a megabyte. Below four, waking the threads costs what they save. Eight fill the memory's
  // bandwidth.
  enum { kFewestStripes = 4, kMostStripes = 8 };
  static int stripes(size_t bytes) {
    return static_cast<int>(std::min<size_t>(bytes >> 20, std::min<int>(cv::getNumThreads(), kMostStripes)));
  }
  bool is_staged(size_t bytes) const { return bytes <= pinned_bytes() && stripes(bytes) >= kFewestStripes; }
  void grow_to(size_t bytes) {
    if (bytes > pinned_bytes() && !cv::ocl::Device::getDefault().hostUnifiedMemory())
      pinned_ = std::make_shared<PinnedMemory>(bytes);
  }
  static void copy(const cv::Mat& from, const cv::Mat& to) {
    cv::parallel_for_(
        cv::Range(0, from.rows),
        [&](const cv::Range& rows) { from.rowRange(rows).copyTo(to.rowRange(rows)); },
        stripes(from.total() * from.elemSize()));
  }

  std::shared_ptr<PinnedMemory> pinned_;
};

}  // namespace runtime
}  // namespace tapibench
