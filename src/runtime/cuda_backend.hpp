#pragma once

// The Backend for CUDA. A UMat is only a handle here: an allocator of its own gives it CUDA's memory, and
// makes its copies. So this needs no OpenCL in OpenCV, and no CUDA module.

#include "runtime/backend.hpp"
#include "runtime/cuda_stream.hpp"

namespace tapibench {
namespace runtime {

inline Backend& cuda_backend();

template <class Work>
auto with_opencv_errors(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const cuda::Error& error) {
    CV_Error(cv::Error::GpuApiCallError, error.what());
  }
}

class CudaQueue : public Queue {
 public:
  using SharedStream = std::shared_ptr<cuda::Stream>;

  // Without a stream, it stands for a thread that has no context.
  explicit CudaQueue(SharedStream stream) : stream_(std::move(stream)) {}

  // The calling thread's. Unless it has bound a queue in its present context, that is the default stream.
  static const SharedStream& current() {
    const cuda::Handle context = cuda::current_context();
    if (context == nullptr) bound().reset();
    if (context != nullptr && (!bound() || bound()->context() != context))
      bound() = std::make_shared<cuda::Stream>(cuda::Stream::Kind::kDefault);
    return bound();
  }
  static cuda::Stream& current_stream() {
    const SharedStream& stream = current();
    if (!stream) throw cuda::Error("this thread has no CUDA context");
    return *stream;
  }
  static void finish_bound() { CudaQueue(bound()).finish(); }
  static SharedQueue in_context(cuda::Handle context) {
    return with_opencv_errors([&] {
      const cuda::InContext scope(context);
      return std::make_shared<CudaQueue>(std::make_shared<cuda::Stream>(cuda::Stream::Kind::kOwn));
    });
  }

  Backend& its_backend() const override { return cuda_backend(); }
  void bind() const override {
    chosen_backend() = &cuda_backend();
    const cuda::Handle wanted = stream_ ? stream_->context() : nullptr;
    if (cuda::current_context() != wanted) cuda::driver().set_context(wanted);
    bound() = stream_;
  }
  // Destructors call this, so a failure is left for the next call, which the driver fails alike.
  void finish() const override {
    try {
      if (stream_) stream_->finish();
    } catch (const cuda::Error&) {
    }
  }
  SharedQueue sibling() const override { return in_context(stream_->context()); }
  const void* context() const override { return stream_ ? stream_->context() : nullptr; }

 private:
  static SharedStream& bound() {
    static thread_local SharedStream stream;
    return stream;
  }

  SharedStream stream_;
};

// A UMatData's `handle` is the address. Its `userdata` is the cuda::Memory, unless that is a caller's.
class CudaAllocator : public cv::MatAllocator {
 public:
  static CudaAllocator& instance() {
    static CudaAllocator* const made = new CudaAllocator();
    return *made;
  }
  static bool has_made(const cv::UMat& image) {
    return image.u != nullptr && image.u->currAllocator == &instance();
  }

  // Where an allocator throws, OpenCV takes ordinary memory in silence. So this may be the first to know.
  static char* memory_of(const cv::UMat& image) {
    if (!has_made(image)) CV_Error(cv::Error::StsNoMem, "the CUDA device has no memory for an image");
    return static_cast<char*>(image.u->handle);
  }

  // A UMat of memory that stays its owner's.
  static cv::UMat borrow(void* start, cv::Size size, int type, size_t step) {
    const size_t row_bytes = size.width * static_cast<size_t>(CV_ELEM_SIZE(type));
    // OpenCV has no constructor for this.
    cv::UMat image(0, 0, type);
    image.flags = cv::Mat(size, type, start, size.height > 1 ? step : row_bytes).flags;
    image.dims = 2;
    image.rows = image.size[0] = size.height;
    image.cols = image.size[1] = size.width;
    image.step[0] = size.height > 1 ? step : row_bytes;
    image.step[1] = CV_ELEM_SIZE(type);
    image.allocator = &instance();
    image.u = instance().data_at(start, image.step[0] * (size.height - 1) + row_bytes);
    image.u->flags = cv::UMatData::USER_ALLOCATED;
    image.addref();
    return image;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* /*data*/, size_t* step,
                         cv::AccessFlag /*flags*/, cv::UMatUsageFlags /*usage*/) const override {
    size_t bytes = CV_ELEM_SIZE(type);
    for (int axis = dims - 1; axis >= 0; --axis) {
      step[axis] = bytes;
      bytes *= sizes[axis];
    }
    cuda::Memory* const memory =
        with_opencv_errors([&] { return new cuda::Memory(bytes, cuda::Side::kDevice); });
    cv::UMatData* const data = data_at(memory->start(), bytes);
    data->userdata = memory;
    return data;
  }
  bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                cv::UMatUsageFlags /*usage*/) const override {
    return true;
  }
  void deallocate(cv::UMatData* data) const override {
    if (data->userdata != nullptr) CudaQueue::finish_bound();  // It may be holding launches back.
    delete static_cast<cuda::Memory*>(data->userdata);
    delete data;
  }
  void map(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/) const override {
    CV_Error(cv::Error::StsNotImplemented, "an image in CUDA's memory cannot be mapped");
  }

  void upload(cv::UMatData* to, const void* from, int dims, const size_t* sizes, const size_t* offsets,
              const size_t* steps, const size_t* from_steps) const override {
    move(rows_in(to, dims, offsets, steps),
         {static_cast<char*>(const_cast<void*>(from)), from_steps[0], cuda::Side::kHost}, sizes, true);
  }
  void download(cv::UMatData* from, void* to, int dims, const size_t* sizes, const size_t* offsets,
                const size_t* steps, const size_t* to_steps) const override {
    move({static_cast<char*>(to), to_steps[0], cuda::Side::kHost}, rows_in(from, dims, offsets, steps), sizes,
         true);
  }
  void copy(cv::UMatData* from, cv::UMatData* to, int dims, const size_t* sizes, const size_t* from_offsets,
            const size_t* from_steps, const size_t* to_offsets, const size_t* to_steps,
            bool waits) const override {
    move(rows_in(to, dims, to_offsets, to_steps), rows_in(from, dims, from_offsets, from_steps), sizes,
         waits);
  }

 private:
  cv::UMatData* data_at(void* start, size_t bytes) const {
    cv::UMatData* const data = new cv::UMatData(this);
    data->handle = start;
    data->size = bytes;
    return data;
  }
  // OpenCV gives the last axis in bytes.
  static cuda::Rows rows_in(const cv::UMatData* data, int dims, const size_t* offsets, const size_t* steps) {
    CV_Assert(dims == 2);
    return {static_cast<char*>(data->handle) + offsets[0] * steps[0] + offsets[1], steps[0],
            cuda::Side::kDevice};
  }
  static void move(const cuda::Rows& to, const cuda::Rows& from, const size_t* sizes, bool waits) {
    with_opencv_errors([&] {
      CudaQueue::current_stream().copy(to, from, sizes[1], sizes[0]);
      if (waits) CudaQueue::current_stream().finish();
    });
  }
};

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
    const cuda::Rows on_host = {reinterpret_cast<char*>(pinned.data), pinned.step[0], cuda::Side::kHost};
    const bool is_up = direction == Direction::kUp;
    with_opencv_errors([&] {
      stream().copy(is_up ? rows_of(image) : on_host, is_up ? on_host : rows_of(image),
                    image.cols * image.elemSize(), image.rows);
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
    return {CudaAllocator::memory_of(image) + image.offset, image.step[0], cuda::Side::kDevice};
  }
};

// It is never destroyed, since a static Mat may outlive any static object.
inline Backend& cuda_backend() {
  static Backend* const made = new CudaBackend();
  return *made;
}

}  // namespace runtime
}  // namespace tapibench
