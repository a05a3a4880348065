#pragma once

// The Backend for CUDA.

#include "runtime/cuda_allocator.hpp"

namespace tapibench {
namespace runtime {

class CudaKernel : public BackendKernel {
 public:
  CudaKernel(const std::string& name, const std::string& source, int group_size)
      : name_(name), source_(source), group_size_(group_size) {}

  void build(Binaries binaries) override {
    try {
      if (!function_)
        function_ =
            std::make_shared<const cuda::Function>(name_, source_, group_size_, binaries == Binaries::kKept);
    } catch (const cuda::Error& error) {
      CV_Error(cv::Error::GpuApiCallError,
               "the generated kernel " + name_ + " did not build: " + error.what());
    }
  }
  void launch(size_t groups, const Images& images, const Numbers& numbers) override {
    build(Binaries::kKept);
    arguments_.clear();
    for (const ImageArgument<cv::UMat>& argument : images) {
      const cv::UMat& image = *argument.image;
      arguments_.add_image(CudaAllocator::memory_of(image), argument.has_place, image.step[0], image.offset);
    }
    arguments_.add_numbers(numbers);
    with_opencv_errors([&] { CudaQueue::current_stream().launch(function_, groups, arguments_); });
  }

 private:
  std::string name_;
  std::string source_;
  int group_size_;
  std::shared_ptr<const cuda::Function> function_;
  cuda::Arguments arguments_;
};

// The host and the kernels know it by one address, so nothing is ever mapped.
class CudaPinnedBuffer : public PinnedBuffer {
 public:
  CudaPinnedBuffer(cv::Size size, int type)
      : memory_(static_cast<size_t>(size.width) * size.height * CV_ELEM_SIZE(type), cuda::Side::kHost),
        image_(CudaAllocator::borrow(memory_.start(), size, type,
                                     size.width * static_cast<size_t>(CV_ELEM_SIZE(type)))) {}

  uchar* address() const override { return reinterpret_cast<uchar*>(memory_.start()); }
  const cv::UMat& on_device() const override { return image_; }
  void unmap() override {}
  bool map() override { return true; }

 private:
  cuda::Memory memory_;
  cv::UMat image_;
};

class CudaBackend : public Backend {
 public:
  bool is_cuda() const override { return true; }
  // A thread without a context gets the first device's, as it would from CUDA's runtime.
  std::string problem(bool /*needs_doubles*/) override {
    try {
      cuda::nvrtc();
      if (cuda::current_context() == nullptr) cuda::driver().set_context(cuda::primary_context(0));
    } catch (const cuda::Error& error) {
      return std::string(error.what()) + ". Or call reference() to run on the CPU";
    }
    return "";
  }
  SharedQueue queue() override {
    return with_opencv_errors([] { return std::make_shared<CudaQueue>(CudaQueue::current()); });
  }
  const void* context_id() override { return cuda::current_context(); }
  const void* queue_id() override { return &stream(); }
  size_t memory_bytes() override {
    return with_opencv_errors([] { return cuda::memory_bytes_of(stream().device()); });
  }
  bool shares_memory() override { return stream().shares_memory(); }
  bool maps_images() override { return false; }

  cv::MatAllocator* allocator() override { return &CudaAllocator::instance(); }
  uintptr_t address_of(const cv::UMat& image) override {
    return CudaAllocator::has_made(image) ? reinterpret_cast<uintptr_t>(image.u->handle)
                                          : borrowed_address(image);
  }
  std::unique_ptr<PinnedBuffer> pin(cv::Size size, int type) override {
    return with_opencv_errors(
        [&] { return std::unique_ptr<PinnedBuffer>(new CudaPinnedBuffer(size, type)); });
  }
  std::unique_ptr<BackendKernel> kernel(const std::string& name, const std::string& source,
                                        int group_size) override {
    return std::unique_ptr<BackendKernel>(new CudaKernel(name, source, group_size));
  }

  void zero(cv::UMat& image) override {
    with_opencv_errors([&] { stream().zero(rows_of(image), image.cols * image.elemSize(), image.rows); });
  }
  void transfer(const cv::UMat& image, const cv::Mat& pinned, Direction direction, bool blocks) override {
    const cuda::Rows on_host = {reinterpret_cast<char*>(pinned.data), pinned.step[0]};
    with_opencv_errors([&] {
      stream().transfer(rows_of(image), on_host, direction == Direction::kUp, image.cols * image.elemSize(),
                        image.rows);
    });
    if (blocks) finish();
  }
  void flush() override {
    with_opencv_errors([] { stream().flush(); });
  }
  void finish() override {
    with_opencv_errors([] { stream().finish(); });
  }

 private:
  static cuda::Stream& stream() {
    return *with_opencv_errors([] { return &CudaQueue::current_stream(); });
  }
  static cuda::Rows rows_of(const cv::UMat& image) {
    return {CudaAllocator::memory_of(image) + image.offset, image.step[0]};
  }
};

// It is never destroyed, since a static Mat may outlive any static object.
inline Backend& cuda_backend() {
  static Backend* const made = new CudaBackend();
  return *made;
}

}  // namespace runtime
}  // namespace tapibench
