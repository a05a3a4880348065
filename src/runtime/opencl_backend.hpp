#pragma once

// The Backend for OpenCL. It is OpenCV's own, through the public headers, so it shares the program's UMats,
// contexts and queues.

#include "runtime/opencl_bus.hpp"
#include "runtime/opencl_kernel.hpp"
#include "runtime/staging.hpp"

namespace tapibench {
namespace runtime {

inline Backend& opencl_backend();

class OpenClQueue : public Queue {
 public:
  explicit OpenClQueue(cv::ocl::OpenCLExecutionContext context) : context_(std::move(context)) {}

  Backend& its_backend() const override { return opencl_backend(); }
  void bind() const override {
    chosen_backend() = &opencl_backend();
    if (!context_.empty()) context_.bind();
  }
  void finish() const override {
    if (!context_.empty()) cv::ocl::Queue(context_.getQueue()).finish();
  }
  SharedQueue sibling() const override { return std::make_shared<OpenClQueue>(context_.cloneWithNewQueue()); }
  const void* context() const override { return context_.empty() ? nullptr : context_.getContext().ptr(); }

 private:
  cv::ocl::OpenCLExecutionContext context_;
};

// A buffer that is mapped to the host.
class OpenClPinnedBuffer : public PinnedBuffer {
 public:
  OpenClPinnedBuffer(cv::Size size, int type)
      : queue_(cv::ocl::OpenCLExecutionContext::getCurrent()),
        buffer_(size, type, cv::USAGE_ALLOCATE_HOST_MEMORY) {
    // Else OpenCV would copy it to ordinary memory, and not map it.
    buffer_.u->flags &= ~cv::UMatData::COPY_ON_MAP;
    mapped_ = buffer_.getMat(cv::ACCESS_RW);
    address_ = mapped_.data;
  }
  ~OpenClPinnedBuffer() override {
    const BorrowedQueue scope(queue_);
    mapped_.release();
    buffer_.release();
  }

  uchar* address() const override { return address_; }
  const cv::UMat& on_device() const override { return buffer_; }
  void unmap() override { mapped_.release(); }
  bool map() override {
    mapped_ = buffer_.getMat(cv::ACCESS_RW);
    return mapped_.data == address_;
  }

 private:
  OpenClQueue queue_;
  cv::UMat buffer_;
  cv::Mat mapped_;
  uchar* address_ = nullptr;
};

class OpenClBackend : public Backend {
 public:
  bool is_cuda() const override { return false; }
  std::string problem(bool needs_doubles) override {
    if (!cv::ocl::useOpenCL())
      return "OpenCV is using no OpenCL device. Install a driver, name a device that is no GPU in "
             "OPENCV_OPENCL_DEVICE (such as :CPU:), or call reference() to run on the CPU";
    if (!cv::ocl::Device::getDefault().endianLittle())
      return "the kernels need a little-endian device; call reference() to run on the CPU";
    if (needs_doubles && !cv::ocl::Device::getDefault().isExtensionSupported("cl_khr_fp64"))
      return "this pipeline was exported on a device with double precision, which this one lacks. Run "
             "`tapibench export` again on this device, or with --device cpu";
    return "";
  }
  SharedQueue queue() override {
    return std::make_shared<OpenClQueue>(cv::ocl::OpenCLExecutionContext::getCurrent());
  }
  const void* context_id() override { return cv::ocl::Context::getDefault().ptr(); }
  const void* queue_id() override { return cv::ocl::Queue::getDefault().ptr(); }
  size_t memory_bytes() override { return cv::ocl::Device::getDefault().globalMemSize(); }
  bool shares_memory() override {
    return cv::ocl::Device::getDefault().hostUnifiedMemory() && !is_copying_forced();
  }
  bool maps_images() override { return shares_memory(); }

  cv::MatAllocator* allocator() override { return nullptr; }
  uintptr_t address_of(const cv::UMat& image) override { return borrowed_address(image); }
  std::unique_ptr<PinnedBuffer> pin(cv::Size size, int type) override {
    return std::unique_ptr<PinnedBuffer>(new OpenClPinnedBuffer(size, type));
  }
  std::unique_ptr<BackendKernel> kernel(const std::string& name, const std::string& source,
                                        int group_size) override {
    return std::unique_ptr<BackendKernel>(new OpenClKernel(name, source, group_size));
  }

  void zero(cv::UMat& image) override { image.setTo(0); }
  void transfer(const cv::UMat& image, const cv::Mat& pinned, Direction direction, bool blocks) override {
    if (queue_transfer(image, pinned, direction == Direction::kUp, blocks)) return;
    if (direction == Direction::kUp) return pinned.copyTo(image);
    image.copyTo(pinned);
  }
  void flush() override {}
  void finish() override { cv::ocl::finish(); }
};

// It is never destroyed, since a static Mat may outlive any static object.
inline Backend& opencl_backend() {
  static Backend* const made = new OpenClBackend();
  return *made;
}

}  // namespace runtime
}  // namespace tapibench
