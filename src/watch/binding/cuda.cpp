// A Context on CUDA. The program's threads keep the contexts that they have.
#include "runtime/cuda_stream.hpp"
#include "watch/binding/context.hpp"

namespace tapibench::binding {

namespace {

namespace cuda = runtime::cuda;

cuda::Rows cuda_rows_of(const BufferRows& image) {
  return {static_cast<char*>(image.buffer) + image.offset, image.step};
}

class CudaKernel : public Kernel {
 public:
  CudaKernel(cuda::Stream& stream, std::shared_ptr<const cuda::Function> function)
      : stream_(stream), function_(std::move(function)) {}

  void launch(size_t groups, const std::vector<KernelImage>& images,
              const std::vector<runtime::NumberArgument>& numbers) override {
    arguments_.clear();
    for (const KernelImage& image : images)
      arguments_.add_image(image.rows.buffer, image.has_place, image.rows.step, image.rows.offset);
    arguments_.add_numbers(numbers);
    stream_.launch(function_, groups, arguments_);
  }

 private:
  cuda::Stream& stream_;
  std::shared_ptr<const cuda::Function> function_;
  cuda::Arguments arguments_;
};

class CudaQueue : public Queue {
 public:
  std::unique_ptr<Kernel> build(const std::string& name, const std::string& source, int group_size) override {
    const cuda::InContext scope(stream_.context());
    return std::make_unique<CudaKernel>(
        stream_, std::make_shared<const cuda::Function>(name, source, group_size, true));
  }
  void transfer(const BufferRows& image, const runtime::Layout& shape, char* on_host, size_t step,
                bool is_upload) override {
    stream_.transfer(cuda_rows_of(image), {on_host, step}, is_upload, shape.row_bytes(), shape.rows);
  }
  void copy(const BufferRows& from, const BufferRows& to, const runtime::Layout& shape) override {
    stream_.copy(cuda_rows_of(to), cuda_rows_of(from), shape.row_bytes(), shape.rows);
  }
  void finish() override { stream_.finish(); }
  void begin(std::optional<void*> stream) override {
    stream ? stream_.use_callers_stream(*stream) : stream_.use_own_stream();
    is_on_callers_stream_ = stream.has_value();
  }
  void end() override { is_on_callers_stream_ ? stream_.leave_stream() : stream_.flush(); }

 private:
  cuda::Stream stream_{cuda::Stream::Kind::kOwn};
  bool is_on_callers_stream_ = false;
};

class CudaContext : public Context {
 public:
  explicit CudaContext(int device) : device_(device), context_(cuda::primary_context(device)) {}

  std::unique_ptr<Queue> make_queue() override {
    const cuda::InContext scope(context_);
    return std::make_unique<CudaQueue>();
  }
  std::shared_ptr<void> allocate(size_t bytes) override { return memory(bytes, cuda::Side::kDevice); }
  std::shared_ptr<void> pin(size_t bytes) override { return memory(bytes, cuda::Side::kHost); }
  size_t memory_bytes() const override { return cuda::memory_bytes_of(device_); }
  bool keeps_denormals() const override { return true; }
  bool shares_memory() const override { return shares_memory_; }
  bool is_cuda() const override { return true; }
  void finish_all() override {
    const cuda::InContext scope(context_);
    cuda::require(cuda::driver().finish_context(), "finish its work");
  }

 private:
  std::shared_ptr<void> memory(size_t bytes, cuda::Side side) const {
    const cuda::InContext scope(context_);
    const auto owner = std::make_shared<cuda::Memory>(bytes, side);
    return {owner, owner->start()};
  }

  int device_;
  cuda::Handle context_;
  bool shares_memory_ = cuda::shares_memory(device_);
};

}  // namespace

std::unique_ptr<Context> open_cuda(int index, const std::string& name) {
  if (cuda::name_of_device(index) != name)
    throw std::runtime_error("this process does not find the device " + name);
  return std::make_unique<CudaContext>(index);
}

}  // namespace tapibench::binding
