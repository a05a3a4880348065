#pragma once

// What the runtime needs of OpenCL or of CUDA, where OpenCV is at hand. With either, an image on the device
// is a UMat, and each thread has a queue that its work goes to.

#include <memory>
#include <opencv2/core.hpp>

#include "runtime/executor.hpp"

namespace tapibench {
namespace runtime {

class Backend;

// The backend that this thread uses; null until one is chosen.
inline Backend*& chosen_backend() {
  static thread_local Backend* chosen = nullptr;
  return chosen;
}
inline Backend& backend() {
  CV_Assert(chosen_backend() != nullptr);
  return *chosen_backend();
}

// A context of a device, with one of its queues.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual Backend& its_backend() const = 0;
  // Makes it the calling thread's, with its backend.
  virtual void bind() const = 0;
  virtual void finish() const = 0;
  // A new one, in the same context.
  virtual std::shared_ptr<const Queue> sibling() const = 0;
  // Null if there is no device.
  virtual const void* context() const = 0;
};
using SharedQueue = std::shared_ptr<const Queue>;

// It is built when it is first needed, and is launched on the calling thread's queue.
class BackendKernel {
 public:
  using Images = std::vector<ImageArgument<cv::UMat>>;
  using Numbers = std::vector<NumberArgument>;

  virtual ~BackendKernel() = default;
  virtual void build(Binaries binaries) = 0;
  // It holds no reference to the images, so the caller keeps them until the queue has run it.
  virtual void launch(size_t groups, const Images& images, const Numbers& numbers) = 0;
};

// Host memory that the device reaches at its full rate. Any thread may destroy it.
class PinnedBuffer {
 public:
  virtual ~PinnedBuffer() = default;
  virtual uchar* address() const = 0;
  // Where memory is shared, kernels use the buffer itself. It is theirs from `unmap` until `map`, which says
  // whether the memory lies where it did.
  virtual const cv::UMat& on_device() const = 0;
  virtual void unmap() = 0;
  virtual bool map() = 0;
};

enum class Direction { kUp, kDown };

// Its functions work on the calling thread's context and queue. A failure is a cv::Exception.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual bool is_cuda() const = 0;
  // Why generated kernels cannot run, and what to do; empty if they can.
  virtual std::string problem(bool needs_doubles) = 0;
  virtual SharedQueue queue() = 0;
  // These two ids are only for comparing.
  virtual const void* context_id() = 0;
  virtual const void* queue_id() = 0;
  virtual size_t memory_bytes() = 0;
  // Whether the host and the device have one memory, and OpenCV has not been told to ignore that.
  virtual bool shares_memory() = 0;
  // Whether the host can reach a UMat's pixels where they lie, by getMat.
  virtual bool maps_images() = 0;

  // What a UMat needs to get its pixels on the device.
  virtual cv::MatAllocator* allocator() = 0;
  // Where a UMat's storage starts, if other UMats may have the same memory; else 0.
  virtual uintptr_t address_of(const cv::UMat& image) = 0;
  virtual std::unique_ptr<PinnedBuffer> pin(cv::Size size, int type) = 0;
  virtual std::unique_ptr<BackendKernel> kernel(const std::string& name, const std::string& source,
                                                int group_size) = 0;

  virtual void zero(cv::UMat& image) = 0;
  // Both images have the same shape. Unless it `blocks`, the caller finishes the queue.
  virtual void transfer(const cv::UMat& image, const cv::Mat& pinned, Direction direction, bool blocks) = 0;
  // Starts the launches that it has held back.
  virtual void flush() = 0;
  virtual void finish() = 0;
};

// The address of the Mat's memory that a UMat from getUMat stands for; 0 for any other UMat.
inline uintptr_t borrowed_address(const cv::UMat& image) {
  return image.u != nullptr && image.u->tempUMat() ? reinterpret_cast<uintptr_t>(image.u->origdata) : 0;
}

// Sets a UMat's allocator, so that its next create() takes the device's memory. Returns that UMat.
inline cv::UMat& on_device(cv::UMat& image) {
  image.allocator = backend().allocator();
  return image;
}
inline cv::UMat device_image(cv::Size size, int type) {
  cv::UMat image;
  on_device(image).create(size, type);
  return image;
}

// Lends the calling thread a queue.
class BorrowedQueue {
 public:
  explicit BorrowedQueue(const Queue& queue) : chosen_(chosen_backend()), own_(queue.its_backend().queue()) {
    queue.bind();
  }
  BorrowedQueue(const BorrowedQueue&) = delete;
  BorrowedQueue& operator=(const BorrowedQueue&) = delete;
  ~BorrowedQueue() {
    own_->bind();
    chosen_backend() = chosen_;
  }

 private:
  Backend* chosen_;
  SharedQueue own_;
};

}  // namespace runtime
}  // namespace tapibench
