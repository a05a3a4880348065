// Wine's opencl.dll refuses the calls that take a callback, without which OpenCV never frees a kernel's
// images. The tests put this beside the program, under that name. It makes the callbacks itself, and passes
// the rest on.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "watch/tap/runtime.hpp"

const char* tapibench::tap::runtime_variable() { return "TAPIBENCH_WINE_RUNTIME"; }

namespace {

struct Callback {
  cl_event event;
  void(CL_CALLBACK* call)(cl_event, cl_int, void*);
  void* data;
};

/// Calls back in order, as the commands of a queue end.
class Caller {
 public:
  Caller() {
    std::thread([this] {
      while (true) call_next();
    }).detach();
  }

  void add(const Callback& callback) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(callback);
    changed_.notify_all();
  }

  /// A driver has made the callbacks of the commands that have ended by the time a finish returns.
  void catch_up() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_caller || waiting_.empty() || !has_ended(waiting_.front().event); });
  }

 private:
  static bool has_ended(cl_event event) {
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    return state <= CL_COMPLETE;
  }

  void call_next() {
    is_caller = true;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !waiting_.empty(); });
    const Callback next = waiting_.front();
    lock.unlock();
    next.call(next.event, clWaitForEvents(1, &next.event), next.data);
    lock.lock();
    waiting_.pop_front();
    clReleaseEvent(next.event);
    changed_.notify_all();
  }

  static inline thread_local bool is_caller = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Callback> waiting_;
};

Caller& caller() {
  static Caller& only = *new Caller;
  return only;
}

}  // namespace

cl_int clSetEventCallback(cl_event event, cl_int /*state*/, void(CL_CALLBACK* call)(cl_event, cl_int, void*),
                          void* data) {
  const cl_int status = clRetainEvent(event);
  if (status == CL_SUCCESS) caller().add({event, call, data});
  return status;
}

cl_int clFinish(cl_command_queue queue) {
  const cl_int status = TAPIBENCH_REAL(clFinish)(queue);
  caller().catch_up();
  return status;
}
