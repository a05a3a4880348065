#pragma once

// A CUDA stream as the Queue of a thread.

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
  // Destructors call this, so it ignores an error. CUDA reports that again in the next call.
  void finish() const override {
    try {
      if (stream_) stream_->finish();
    } catch (const cuda::Error&) {
    }
  }
  SharedQueue sibling() const override { return in_context(stream_->context()); }
  const void* context() const override { return stream_ ? stream_->context() : nullptr; }

 private:
  // A static pipeline is destroyed after the main thread's own objects, and still comes here. So this is a
  // plain pointer, which is valid until the process ends.
  static SharedStream& bound() {
    static thread_local SharedStream* stream = nullptr;
    struct Deleter {
      ~Deleter() {
        delete stream;
        stream = nullptr;
      }
    };
    static thread_local const Deleter at_thread_exit{};
    if (stream == nullptr) stream = new SharedStream();
    return *stream;
  }

  SharedStream stream_;
};

}  // namespace runtime
}  // namespace tapibench
