#pragma once

// Host memory that a device reaches at its full rate, or with no copy; and Mats that own such memory.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/backend.hpp"
#include "runtime/staging.hpp"

namespace tapibench {
namespace runtime {

// Pinned memory of the calling thread's context. Any thread may destroy it.
class PinnedMemory {
 public:
  PinnedMemory(cv::Size size, int type)
      : context_(backend().context_id()), buffer_(backend().pin(size, type)) {}
  explicit PinnedMemory(size_t bytes)
      : PinnedMemory(cv::Size(kRowBytes, static_cast<int>(bytes / kRowBytes + 1)), CV_8U) {}

  cv::Mat as_image(cv::Size size, int type) const { return cv::Mat(size, type, buffer_->address()); }
  size_t bytes() const { return buffer_->on_device().total() * buffer_->on_device().elemSize(); }
  bool is_of_this_context() const { return context_ == backend().context_id(); }

  // Where memory is shared, kernels use the buffer itself. It is theirs from `unmap` until each such call has
  // had its `map`, which waits for the queue, and says whether the memory lies where it did.
  void unmap() {
    const std::lock_guard<std::mutex> lock(mutex_);
    ++users_on_device_;
    buffer_->unmap();
  }
  bool map() {
    const std::lock_guard<std::mutex> lock(mutex_);
    backend().finish();
    return --users_on_device_ > 0 || buffer_->map();
  }
  // The part of the buffer that a Mat of this memory is; empty if the Mat has been reshaped.
  cv::UMat part_under(const cv::Mat& image) const {
    const cv::UMat& whole = buffer_->on_device();
    if (image.dims != 2 || image.type() != whole.type() || image.step[0] != whole.step[0]) return cv::UMat();
    const size_t offset = image.data - buffer_->address();
    const cv::Point corner(static_cast<int>(offset % image.step[0] / image.elemSize()),
                           static_cast<int>(offset / image.step[0]));
    return whole(cv::Rect(corner, image.size()));
  }

 private:
  enum { kRowBytes = 4096 };

  const void* context_;
  std::unique_ptr<PinnedBuffer> buffer_;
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
  // Null for any other Mat, and for one of another context than this thread's.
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
  if (size.empty() || !backend().problem(false).empty()) return cv::Mat(size, type);
  std::unique_ptr<PinnedMemory> memory(new PinnedMemory(size, type));
  memory->unmap();
  if (!memory->map() || is_slow_to_read(*memory)) return cv::Mat(size, type);
  return PinnedFrames::adopt(std::move(memory), size, type);
}

}  // namespace runtime
}  // namespace tapibench
