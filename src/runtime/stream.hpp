#pragma once

// Frames in flight. Each passes three threads in turn, which upload it, run it and download it. Each thread
// has a queue of its own, so the three overlap for different frames, and each takes its frames in the order
// they were submitted.

#include <array>
#include <condition_variable>
#include <queue>

#include "runtime/job.hpp"

namespace tapibench {
namespace runtime {

// Runs tasks in their order, on a new queue of the context that it was made in.
class QueueThread {
 public:
  QueueThread() : thread_(&QueueThread::work, this, backend().queue()->sibling()) {}
  QueueThread(const QueueThread&) = delete;
  QueueThread& operator=(const QueueThread&) = delete;
  ~QueueThread() {
    post(nullptr);
    thread_.join();
  }

  // A task must not throw. An empty one ends the thread.
  void post(std::function<void()> task) {
    const std::lock_guard<std::mutex> lock(mutex_);
    tasks_.push(std::move(task));
    has_task_.notify_one();
  }

 private:
  std::function<void()> next_task() {
    std::unique_lock<std::mutex> lock(mutex_);
    has_task_.wait(lock, [this] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop();
    return task;
  }
  void work(const SharedQueue& queue) {
    queue->bind();
    while (const std::function<void()> task = next_task()) task();
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::queue<std::function<void()>> tasks_;
  std::thread thread_;
};

class Stream {
 public:
  // One frame for each of the three threads, and one that waits, so that the first never runs dry.
  enum { kMostInFlight = 4 };
  using Run = std::function<void(StagedImages*)>;

  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { wait(); }

  // Before a call takes its images: a frame in flight may yet give one of these variables other pixels.
  void settle(std::initializer_list<cv::_InputArray> variables) const {
    for (size_t age = 0; age < kMostInFlight; ++age) {
      const Flight& flight = flights_[(next_ + age) % kMostInFlight];
      const std::shared_ptr<HeldCall> call = flight.call.lock();
      for (const cv::_InputArray& variable : variables) {
        if (call && call->delivers_to(variable)) land(flight);
      }
    }
  }

  // `run` makes the frame's call, on the images of `call`. This blocks while the most frames are in flight,
  // or one that writes any of those images.
  Job submit(const Session& session, const std::shared_ptr<HeldCall>& call, Run run) {
    session.require_own_context();
    for (const Flight& earlier : flights_) {
      if (call->touches(earlier.written)) earlier.done.wait();
    }
    Flight& flight = flights_[next_];
    land(flight);
    next_ = (next_ + 1) % kMostInFlight;
    flight.call = call;
    flight.run = std::move(run);
    flight.failure = nullptr;
    flight.written = call->written();
    const auto promise = std::make_shared<std::promise<void>>();
    flight.done = promise->get_future();
    for (const auto& input : call->inputs()) {
      if (is_uploaded_ahead(input.second.on_host(), input.first, session.first_program()))
        flight.images.inputs[input.first].on_host = input.second.on_host();
    }
    uploader_.post([this, &flight, promise] { upload(flight, promise); });
    return {call, flight.done};
  }

  // Until no frame is in flight.
  void wait() const {
    for (size_t age = 0; age < kMostInFlight; ++age) land(flights_[(next_ + age) % kMostInFlight]);
  }

 private:
  struct Flight {
    std::weak_ptr<HeldCall> call;  // Gone once its job has been waited for.
    StagedImages images;
    Run run;
    std::vector<Span> written;
    std::exception_ptr failure;
    std::shared_future<void> done;
  };
  using Promise = std::shared_ptr<std::promise<void>>;

  // Waits for a frame and delivers its outputs, so that an older frame never overwrites a later call's.
  static void land(const Flight& flight) {
    if (!flight.done.valid()) return;
    flight.done.wait();
    const std::shared_ptr<HeldCall> call = flight.call.lock();
    if (!call || flight.failure) return;
    try {
      call->deliver();
    } catch (const cv::Exception&) {  // Its job tries again, and throws.
    }
  }

  // How much of a ROI's parent is needed, only the frame's own call knows.
  static bool is_uploaded_ahead(const cv::Mat& image, size_t input, const Program& program) {
    return !image.empty() && image.dims == 2 && !image.isSubmatrix() && program.inputs[input].is_for_device &&
           memory_to_use_in_place(image, program) == nullptr;
  }

  // After a failure, a frame's later steps are left out. Each step ends with its queue idle.
  static void attempt(Flight& flight, const std::function<void()>& step) {
    if (flight.failure) return;
    try {
      step();
      backend().finish();
    } catch (...) {
      flight.failure = std::current_exception();
      backend().queue()->finish();
    }
  }

  void upload(Flight& flight, const Promise& promise) {
    attempt(flight, [&] {
      for (auto& input : flight.images.inputs) {
        if (!input.second.on_host.empty())
          uploads_.queue_upload(input.second.on_host, input.second.on_device);
      }
    });
    runner_.post([this, &flight, promise] {
      attempt(flight, [&] { flight.run(&flight.images); });
      downloader_.post([this, &flight, promise] { download(flight, promise); });
    });
  }

  void download(Flight& flight, const Promise& promise) {
    attempt(flight, [&] {
      for (auto& output : flight.images.outputs) {
        if (!output.second.on_host.empty())
          downloads_.queue_download(output.second.on_device, output.second.on_host);
      }
    });
    for (auto& input : flight.images.inputs) input.second.on_host.release();
    for (auto& output : flight.images.outputs) output.second.on_host.release();
    flight.run = nullptr;
    if (flight.failure) return promise->set_exception(flight.failure);
    promise->set_value();
  }

  std::array<Flight, kMostInFlight> flights_;
  size_t next_ = 0;
  Transfers uploads_;
  Transfers downloads_;
  // Each is stopped before the one that it posts to.
  QueueThread downloader_;
  QueueThread runner_;
  QueueThread uploader_;
};

// A class's stream, which is made at its first `submit`. Frames in flight use the class's other members, so
// this is the first of them, and waits for those frames before it is moved.
class StreamHandle {
 public:
  StreamHandle() = default;
  StreamHandle(StreamHandle&& other) noexcept { *this = std::move(other); }
  StreamHandle& operator=(StreamHandle&& other) noexcept {
    other.wait();
    stream_ = std::move(other.stream_);
    return *this;
  }

  Stream& get() {
    // NOLINTNEXTLINE(modernize-make-unique): this is C++11.
    if (!stream_) stream_.reset(new Stream());
    return *stream_;
  }
  void wait() const {
    if (stream_) stream_->wait();
  }

 private:
  std::unique_ptr<Stream> stream_;
};

}  // namespace runtime
}  // namespace tapibench
