#pragma once

// Frames in flight. Each passes three threads in turn, which upload it, run it and download it. Each thread
// has a queue of its own, so the three overlap for different frames, and each takes its frames in the order
// they were submitted.

#include <array>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <future>
#include <queue>

#include "runtime/frame.hpp"

namespace tapibench {
namespace runtime {

// A caller's image, kept alive while its frame is in flight.
class HeldInput {
 public:
  explicit HeldInput(cv::InputArray given) {
    if (given.isUMat()) {
      on_device_ = given.getUMat();
    } else {
      on_host_ = given.isMat() ? given.getMat() : given.getMat().clone();
    }
  }
  cv::_InputArray array() const {
    return on_device_.empty() ? cv::_InputArray(on_host_) : cv::_InputArray(on_device_);
  }
  const cv::Mat& on_host() const { return on_host_; }

 private:
  cv::Mat on_host_;
  cv::UMat on_device_;
};

// The same for an output. The frame writes its pixels, but only `deliver` touches the caller's own Mat or
// UMat, and only if the frame had to give it another shape.
class HeldOutput {
 public:
  explicit HeldOutput(cv::OutputArray wanted) : wanted_(wanted) {
    if (wanted.isUMat()) on_device_ = device_before_ = wanted.getUMatRef();
    if (wanted.isMat()) on_host_ = host_before_ = wanted.getMatRef();
    if (!wanted.isUMat() && !wanted.isMat() && wanted.needed()) on_host_ = wanted.getMat().clone();
  }
  cv::_OutputArray array() {
    if (wanted_.isUMat()) return {wanted_.getFlags(), &on_device_};
    if (wanted_.isMat()) return {wanted_.getFlags(), &on_host_};
    return wanted_.needed() ? cv::_OutputArray(on_host_) : cv::_OutputArray();
  }
  void deliver() const {
    if (wanted_.isUMat()) {
      if (on_device_.u != device_before_.u || on_device_.dims != device_before_.dims)
        wanted_.getUMatRef() = on_device_;
    } else if (wanted_.isMat()) {
      if (on_host_.data != host_before_.data || on_host_.dims != host_before_.dims)
        wanted_.getMatRef() = on_host_;
    } else if (wanted_.needed()) {
      on_host_.copyTo(wanted_);
    }
  }

 private:
  cv::_OutputArray wanted_;
  cv::Mat on_host_;
  cv::Mat host_before_;
  cv::UMat on_device_;
  cv::UMat device_before_;
};

// The images of one submitted frame. Each function gives what the frame is to be called with in the caller's
// place.
class HeldCall {
 public:
  cv::_InputArray input(size_t index, cv::InputArray given) {
    // The frame runs on another queue than the one that may still be writing this.
    if (given.isUMat()) cv::ocl::finish();
    return inputs_.emplace(index, HeldInput(given)).first->second.array();
  }
  // A matrix argument is copied, as the other arguments are.
  cv::_InputArray matrix(cv::InputArray given) {
    matrices_.push_back(given.getMat().clone());
    return matrices_.back();
  }
  cv::_OutputArray output(cv::OutputArray wanted) {
    if (wanted.isUMat()) cv::ocl::finish();
    outputs_.emplace_back(wanted);
    return outputs_.back().array();
  }

  const std::map<size_t, HeldInput>& inputs() const { return inputs_; }
  void deliver() const {
    for (const HeldOutput& output : outputs_) output.deliver();
  }

 private:
  std::map<size_t, HeldInput> inputs_;
  std::deque<cv::Mat> matrices_;
  std::deque<HeldOutput> outputs_;
};

// A frame that was submitted. It may outlive the object that it was submitted to.
class Job {
 public:
  Job() = default;
  Job(std::unique_ptr<HeldCall> call, std::shared_future<void> done)
      : call_(std::move(call)), done_(std::move(done)) {}
  Job(Job&&) = default;
  Job& operator=(Job&& other) noexcept {
    finish();
    call_ = std::move(other.call_);
    done_ = std::move(other.done_);
    return *this;
  }
  ~Job() { finish(); }

  // Returns once the outputs are there. The first time, it throws what the frame has thrown.
  void wait() {
    const std::unique_ptr<HeldCall> call = std::move(call_);
    if (!call) return;
    done_.get();
    call->deliver();
  }

 private:
  // A destructor cannot throw, and an error must not pass in silence.
  void finish() noexcept {
    try {
      wait();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "A frame failed, and its job was dropped without a wait(): %s\n", error.what());
    }
  }

  std::unique_ptr<HeldCall> call_;
  std::shared_future<void> done_;
};

// Runs tasks in their order, on a new queue of the OpenCL context that it was made in.
class QueueThread {
 public:
  QueueThread()
      : thread_(&QueueThread::work, this, cv::ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue()) {
  }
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
  void work(const cv::ocl::OpenCLExecutionContext& context) {
    context.bind();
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

  // `run` makes the frame's call, on the images of `call`. This blocks while the most frames are in flight.
  Job submit(const Session& session, std::unique_ptr<HeldCall> call, Run run) {
    session.require_own_context();
    Flight& flight = flights_[next_];
    if (flight.done.valid()) flight.done.wait();
    next_ = (next_ + 1) % kMostInFlight;
    flight.run = std::move(run);
    flight.failure = nullptr;
    const auto promise = std::make_shared<std::promise<void>>();
    flight.done = promise->get_future();
    for (const auto& input : call->inputs()) {
      if (is_uploaded_ahead(input.second.on_host(), input.first, session.first_program()))
        flight.images.inputs[input.first].on_host = input.second.on_host();
    }
    uploader_.post([this, &flight, promise] { upload(flight, promise); });
    return {std::move(call), flight.done};
  }

  // Until no frame is in flight.
  void wait() const {
    for (const Flight& flight : flights_) {
      if (flight.done.valid()) flight.done.wait();
    }
  }

 private:
  struct Flight {
    StagedImages images;
    Run run;
    std::exception_ptr failure;
    std::shared_future<void> done;
  };
  using Promise = std::shared_ptr<std::promise<void>>;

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
    } catch (...) {
      flight.failure = std::current_exception();
    }
    cv::ocl::finish();
  }

  void upload(Flight& flight, const Promise& promise) {
    attempt(flight, [&] {
      for (auto& input : flight.images.inputs) {
        if (!input.second.on_host.empty()) uploads_.upload(input.second.on_host, input.second.on_device);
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
          downloads_.download(output.second.on_device, output.second.on_host);
      }
    });
    for (auto& input : flight.images.inputs) input.second.on_host.release();
    for (auto& output : flight.images.outputs) output.second.on_host.release();
    flight.run = nullptr;
    flight.failure ? promise->set_exception(flight.failure) : promise->set_value();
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
