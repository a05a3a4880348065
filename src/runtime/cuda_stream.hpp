#pragma once

// A CUDA stream. It holds launches back until other work follows, or until `flush`, so that they can go as
// one graph.

#include "runtime/cuda_graphs.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

inline bool shares_memory(int device) {
  return attribute_of(device, Attribute::kIsIntegrated) != 0 && !is_copying_forced();
}

// Rows of bytes, on either side.
struct Rows {
  char* start;
  size_t step;
};

// Several threads may queue work at once, but none while another changes the stream in use.
class Stream {
 public:
  enum class Kind { kOwn, kDefault };

  // Of the calling thread's context.
  explicit Stream(Kind kind)
      : context_(current_context()),
        device_(current_device()),
        shares_memory_(cuda::shares_memory(device_)),
        own_(kind == Kind::kOwn ? create_stream() : Owned(nullptr, driver().destroy_stream)),
        last_work_(create_event()),
        handle_(own_.get()) {}

  Handle context() const { return context_; }
  int device() const { return device_; }
  bool shares_memory() const { return shares_memory_; }

  // Further work goes to a caller's stream, and follows all that was queued before.
  void use_callers_stream(Handle stream) {
    const InContext scope(context_);
    int capture_status = 0;
    if (driver().is_capturing(stream, &capture_status) == 0 && capture_status != 0)
      throw Error(
          "a call cannot be captured in a CUDA graph, since the host chooses its buffers anew each time; "
          "make it outside the capture");
    use(stream);
  }
  void use_own_stream() {
    if (has_left_ || handle_ != own_.get()) use(own_.get());
  }
  // Starts the work that is held back. The caller may then destroy its stream, so only an event is kept.
  void leave_stream() {
    if (has_left_) return;
    has_left_ = true;
    flush();
    const InContext scope(context_);
    require(driver().record_event(last_work_.get(), handle_), "mark its work");
  }

  void launch(const std::shared_ptr<const Function>& function, size_t groups, const Arguments& arguments) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (groups == 0) return;
    // The entries are used again, so that a launch allocates nothing.
    if (waiting_ == launches_.size()) launches_.emplace_back();
    KernelLaunch& next = launches_[waiting_++];
    next.function = function;
    next.groups = static_cast<unsigned>(groups);
    next.arguments = arguments;
    if (driver().disables_batching) start_waiting_launches();
  }
  void flush() {
    const std::lock_guard<std::mutex> lock(mutex_);
    start_waiting_launches();
  }
  void finish() {
    flush();
    const InContext scope(context_);
    require(has_left_ ? driver().finish_event(last_work_.get()) : driver().finish_stream(handle_),
            "finish its work");
  }

  // Only pinned memory may still be in use when this returns.
  void copy(const Rows& to, const Rows& from, size_t row_bytes, size_t rows) {
    flush();
    if (row_bytes * rows == 0) return;
    const InContext scope(context_);
    if (rows == 1 || (to.step == row_bytes && from.step == row_bytes))
      return require(driver().copy(to.start, from.start, row_bytes * rows, handle_), "copy an image");
    const RowsCopy request = {{from.start, from.step}, {to.start, to.step}, row_bytes, rows};
    require(driver().copy_rows(&request, handle_), "copy an image");
  }
  void transfer(const Rows& on_device, const Rows& on_host, bool is_upload, size_t row_bytes, size_t rows) {
    if (is_upload) return copy(on_device, on_host, row_bytes, rows);
    copy(on_host, on_device, row_bytes, rows);
  }
  void zero(const Rows& image, size_t row_bytes, size_t rows) {
    flush();
    const InContext scope(context_);
    if (row_bytes * rows > 0)
      require(driver().fill_rows(image.start, image.step, 0, row_bytes, rows, handle_), "clear an image");
  }

 private:
  // Equal handles do not prove one stream: a destroyed stream's is used again, and cudaStreamPerThread is
  // each thread's.
  void use(Handle stream) {
    leave_stream();
    const InContext scope(context_);
    require(driver().queue_wait(stream, last_work_.get(), 0), "order its work");
    handle_ = stream;
    has_left_ = false;
  }

  void start_waiting_launches() {
    const size_t count = waiting_;
    waiting_ = 0;
    if (count == 0) return;
    const InContext scope(context_);
    if (Graph* const graph = graphs_.graph_for(launches_.data(), count))
      return graph->replay(launches_.data(), handle_);
    for (size_t i = 0; i < count; ++i) launches_[i].start(handle_);
  }

  Handle context_;
  int device_;
  bool shares_memory_;
  Owned own_;
  Owned last_work_;  // An event, at the end of what was queued on the stream that it has left.
  Handle handle_;
  bool has_left_ = false;
  std::mutex mutex_;
  std::vector<KernelLaunch> launches_;
  size_t waiting_ = 0;  // How many of those, from the first on, are yet to start.
  GraphCache graphs_;
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
