#pragma once

#include <functional>

#include "core/os/thread.hpp"
#include "runtime/cuda_stream.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::measure {

namespace cuda = runtime::cuda;

/// It spins for longer than the host takes to queue a command and two events.
inline constexpr const char* kDelaySource = R"(extern "C" __global__ void delay() {
  const long long cycles = 20000;
  for (long long end = clock64() + cycles; clock64() < end;) {}
})";

/// Times commands on the device. An idle device would take the first event as soon as it is queued, and then
/// wait for the host's launch. So it is kept busy until the command and both events are in its queue.
class DeviceClock {
 public:
  DeviceClock() : delay_("delay", kDelaySource, 1, true) {
    origin_ = mark(nullptr);
    cuda::driver().finish_event(origin_);
    origin_ns_ = os::now_ns();
  }

  struct Interval {
    cuda::Handle start;
    cuda::Handle end;
  };
  Interval time(cuda::Handle stream, const std::function<void()>& queue_command) const {
    launch_(delay_.handle(), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
    cuda::Handle start = mark(stream);
    queue_command();
    return {start, mark(stream)};
  }
  /// It waits for the command. Returns false if that has failed.
  bool read_times(const Interval& interval, tap::Record& record) const {
    float before_ms = 0;
    float own_ms = 0;
    const bool is_known = cuda::driver().finish_event(interval.end) == 0 &&
                          elapsed_(&before_ms, origin_, interval.start) == 0 &&
                          elapsed_(&own_ms, interval.start, interval.end) == 0;
    record.start_ns = origin_ns_ + static_cast<int64_t>(before_ms * 1e6);
    record.end_ns = record.start_ns + static_cast<int64_t>(own_ms * 1e6);
    cuda::driver().destroy_event(interval.start);
    cuda::driver().destroy_event(interval.end);
    return is_known;
  }

 private:
  cuda::Handle mark(cuda::Handle stream) const {
    cuda::Handle event = nullptr;
    cuda::driver().create_event(&event, 0);
    cuda::driver().record_event(event, stream);
    return event;
  }

  cuda::Status (*elapsed_)(float*, cuda::Handle, cuda::Handle) = cuda::driver().find("cuEventElapsedTime");
  decltype(cuda::Driver::launch) launch_ = cuda::driver().find("cuLaunchKernel");
  cuda::Function delay_;
  cuda::Handle origin_ = nullptr;
  int64_t origin_ns_ = 0;
};

}  // namespace tapibench::measure
