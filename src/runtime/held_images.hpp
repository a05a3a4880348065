#pragma once

#include <algorithm>
#include <vector>

#include "runtime/backend.hpp"

namespace tapibench {
namespace runtime {

// Keeps images alive while queued work may still use them. Otherwise OpenCV's buffer pool could hand one that
// its owner has dropped to a thread with another queue. OpenCV's own way, a callback after each launch, takes
// longer than many kernels do. Here a caller who passes the same images again pays nothing.
class HeldImages {
 public:
  HeldImages() = default;
  HeldImages(const HeldImages&) = delete;
  HeldImages& operator=(const HeldImages&) = delete;
  ~HeldImages() { wait(); }

  // Before a call queues anything. It waits for the earlier calls if they were on another queue, or if much
  // memory is held that nobody else wants.
  void begin_call() {
    const size_t most_dropped_bytes = 32 << 20;
    const size_t most_images = 64;
    size_t dropped_bytes = 0;
    for (const cv::UMat& image : held_) dropped_bytes += image.u->urefcount == 1 ? image.u->size : 0;
    if (backend().queue_id() == queue_id_ && dropped_bytes <= most_dropped_bytes &&
        held_.size() <= most_images)
      return;
    wait();
    queue_ = backend().queue();
    queue_id_ = backend().queue_id();
  }

  void hold(const cv::UMat& image) {
    const auto is_it = [&](const cv::UMat& other) { return other.u == image.u; };
    // Holding does nothing for memory that stays its owner's.
    if (image.u == nullptr || (image.u->flags & cv::UMatData::USER_ALLOCATED) != 0) return;
    if (std::none_of(held_.begin(), held_.end(), is_it)) held_.push_back(image);
  }

  void wait() {
    if (queue_) queue_->finish();
    held_.clear();
  }

 private:
  std::vector<cv::UMat> held_;
  SharedQueue queue_;
  const void* queue_id_ = nullptr;
};

}  // namespace runtime
}  // namespace tapibench
