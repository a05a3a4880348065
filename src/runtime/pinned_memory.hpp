#pragma once

// Host memory that a device reaches at its full rate, or with no copy; and Mats that own such memory.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <string>

#include "runtime/staging.hpp"

namespace tapibench {
namespace runtime {

// Whether the host and the device have one memory, and OpenCV has not been told to ignore that.
inline bool shares_memory() {
  return cv::ocl::Device::getDefault().hostUnifiedMemory() && !is_copying_forced();
}

// Lends the calling thread another context and queue. OpenCV's own scope would leave them with a thread that
// has had none yet.
class BorrowedContext {
 public:
  explicit BorrowedContext(const cv::ocl::OpenCLExecutionContext& context)
      : own_(cv::ocl::OpenCLExecutionContext::getCurrent()) {
    context.bind();
  }
  BorrowedContext(const BorrowedContext&) = delete;
  BorrowedContext& operator=(const BorrowedContext&) = delete;
  ~BorrowedContext() {
    if (!own_.empty()) own_.bind();
  }

 private:
  cv::ocl::OpenCLExecutionContext own_;
};

// A buffer of the calling thread's OpenCL context, mapped to the host. Any thread may destroy it.
class PinnedMemory {
 public:
  PinnedMemory(cv::Size size, int type)
      : context_(cv::ocl::OpenCLExecutionContext::getCurrent()),
        buffer_(size, type, cv::USAGE_ALLOCATE_HOST_MEMORY) {
    // Else OpenCV would copy it to ordinary memory, and not map it.
    buffer_.u->flags &= ~cv::UMatData::COPY_ON_MAP;
    mapped_ = buffer_.getMat(cv::ACCESS_RW);
    address_ = mapped_.data;
  }
  explicit PinnedMemory(size_t bytes)
      : PinnedMemory(cv::Size(kRowBytes, static_cast<int>(bytes / kRowBytes + 1)), CV_8U) {}
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() {
    const BorrowedContext scope(context_);
    mapped_.release();
    buffer_.release();
  }

  cv::Mat as_image(cv::Size size, int type) const { return cv::Mat(size, type, address_); }
  size_t bytes() const { return buffer_.total() * buffer_.elemSize(); }
  bool is_of_this_context() const {
    return context_.getContext().ptr() == cv::ocl::Context::getDefault().ptr();
  }

  // Where memory is shared, kernels use the buffer itself. It is theirs from `unmap` until each such call has
  // had its `map`, which waits for the queue, and says whether the memory lies where it did.
  void unmap() {
    const std::lock_guard<std::mutex> lock(mutex_);
    ++users_on_device_;
    mapped_.release();
  }
  bool map() {
    const std::lock_guard<std::mutex> lock(mutex_);
    cv::ocl::finish();
    if (--users_on_device_ > 0) return true;
    mapped_ = buffer_.getMat(cv::ACCESS_RW);
    return mapped_.data == address_;
  }
  // The part of the buffer that a Mat of this memory is; empty if the Mat has been reshaped.
  cv::UMat part_under(const cv::Mat& image) const {
    if (image.dims != 2 || image.type() != buffer_.type() || image.step[0] != buffer_.step[0])
      return cv::UMat();
    const size_t offset = image.data - address_;
    const cv::Point corner(static_cast<int>(offset % image.step[0] / image.elemSize()),
                           static_cast<int>(offset / image.step[0]));
    return buffer_(cv::Rect(corner, image.size()));
  }

 private:
  enum { kRowBytes = 4096 };

  cv::ocl::OpenCLExecutionContext context_;
  cv::UMat buffer_;
  cv::Mat mapped_;
  uchar* address_ = nullptr;
  std::mutex mutex_;
  int users_on_device_ = 0;
};

// An allocator of pinned memory leaves this in a Mat's UMatData::allocatorFlags_.
const int kPinnedMark = 0x70696e;
inline bool is_pinned(const cv::Mat& image) {
  return image.u != nullptr && image.u->allocatorFlags_ == kPinnedMark;
}

// Owns the pinned memory of the Mats that `allocate_frame` gives, and frees it with the last of them.
class PinnedFrames : public cv::MatAllocator {
 public:
  static cv::Mat adopt(std::unique_ptr<PinnedMemory> memory, cv::Size size, int type) {
    cv::Mat frame = memory->as_image(size, type);
    frame.u = new cv::UMatData(instance());
    frame.u->data = frame.u->origdata = frame.data;
    frame.u->size = memory->bytes();
    frame.u->refcount = 1;
    frame.u->allocatorFlags_ = kPinnedMark;
    frame.u->userdata = memory.release();
    return frame;
  }
  // Null for any other Mat, and for one of another OpenCL context than this thread's.
  static PinnedMemory* memory_of(const cv::Mat& image) {
    if (image.u == nullptr || image.u->currAllocator != instance()) return nullptr;
    PinnedMemory* const memory = static_cast<PinnedMemory*>(image.u->userdata);
    return memory->is_of_this_context() ? memory : nullptr;
  }

  cv::UMatData* allocate(int /*dims*/, const int* /*sizes*/, int /*type*/, void* /*data*/, size_t* /*step*/,
                         cv::AccessFlag /*flags*/, cv::UMatUsageFlags /*usage*/) const override {
    return nullptr;  // No Mat has this as its allocator.
  }
  bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                cv::UMatUsageFlags /*usage*/) const override {
    return true;
  }
  void deallocate(cv::UMatData* data) const override {
    delete static_cast<PinnedMemory*>(data->userdata);
    delete data;
  }

 private:
  // It is never destroyed, since a static Mat may outlive any static object.
  static const PinnedFrames* instance() {
    static const PinnedFrames* const frames = new PinnedFrames();
    return frames;
  }
};

// Some boards map memory past the CPU's caches, and a program would then crawl over its own frames.
inline bool is_slow_to_read(const PinnedMemory& memory) {
  const int most_bytes = 1 << 18;
  const int tolerated_slowdown = 4;
  const cv::Size size(static_cast<int>(std::min<size_t>(memory.bytes(), most_bytes)), 1);
  cv::Mat mapped = memory.as_image(size, CV_8U);
  mapped.setTo(0);
  const cv::Mat ordinary = mapped.clone();
  cv::Mat copy;
  const double of_ordinary = fewest_seconds([&] { ordinary.copyTo(copy); });
  const double clock_tick = 1e-6;
  return fewest_seconds([&] { mapped.copyTo(copy); }) > tolerated_slowdown * (of_ordinary + clock_tick);
}

// A Mat in pinned memory. It is an ordinary one where there is no device, or where such memory would do harm.
inline cv::Mat allocate_frame(cv::Size size, int type) {
  if (!cv::ocl::useOpenCL() || size.empty()) return cv::Mat(size, type);
  std::unique_ptr<PinnedMemory> memory(new PinnedMemory(size, type));
  memory->unmap();
  if (!memory->map() || is_slow_to_read(*memory)) return cv::Mat(size, type);
  return PinnedFrames::adopt(std::move(memory), size, type);
}

}  // namespace runtime
}  // namespace tapibench
