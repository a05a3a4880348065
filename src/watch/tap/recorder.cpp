#include "watch/tap/recorder.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/os/compiler.hpp"

namespace tapibench::tap {
namespace {

/// A program that never waits still has its finished commands collected at this depth,
constexpr size_t kCollectAt = 64;
/// and beyond this one they go untimed, so that memory is bounded.
constexpr size_t kMostRunning = 8192;

}  // namespace

const char* runtime_variable() { return kRuntimeVariable; }

void set_name(Record& record, std::string_view name) {
  record.name[name.copy(record.name.data(), record.name.size() - 1)] = '\0';
}

Recorder& Recorder::get() {
  static Recorder& recorder = *new Recorder;  // Never destroyed: drivers call in while the process exits.
  return recorder;
}

void Recorder::label_with(const std::atomic<int>* lane, const std::atomic<int>* stage) {
  stage_ = stage;
  lane_ = lane;
}

uint64_t Recorder::unfreed_bytes() {
  watches_frees_ = true;
  return unfreed_bytes_;
}

void Recorder::watch_for_free(cl_mem buffer, size_t bytes) {
  if (!watches_frees_.load(std::memory_order_relaxed)) return;
  const auto forget = [](cl_mem /*buffer*/, void* size) {
    get().unfreed_bytes_ -= reinterpret_cast<size_t>(size);
  };
  if (TAPIBENCH_REAL(clSetMemObjectDestructorCallback)(buffer, forget, reinterpret_cast<void*>(bytes)) ==
      CL_SUCCESS)
    unfreed_bytes_ += bytes;
}

Record Recorder::label(Kind kind) const {
  Record record;
  record.kind = kind;
  if (const std::atomic<int>* lane = lane_) {
    record.lane = *lane;
    record.stage = *stage_;
  }
  return record;
}

Record Recorder::begin(Kind kind) {
  Record record = label(kind);
  record.thread = os::thread_id();
  record.id = next_id_++;
  record.start_ns = record.end_ns = now_ns();
  return record;
}

void Recorder::append(uint32_t type, std::string_view head, std::string_view tail) {
  sink_.append(type, os::thread_id(), head, tail);
}

void Recorder::emit(const Record& record, std::string_view log) {
  if (sink_.wanted()) {
    if (const auto witness = witness_.load(); witness != nullptr && !record.on_device) witness(record);
    return append(kRecordEvent,
                  bytes_of(record).substr(0, offsetof(Record, name) + std::strlen(record.name.data()) + 1),
                  log.substr(0, kLongestLog));
  }
  const std::lock_guard lock(mutex_);
  kept_.emplace_back(record, log.substr(0, kLongestLog));
}

void Recorder::follow(const Record& record, cl_event event) {
  if (event == nullptr) return;
  size_t depth = 0;
  {
    const std::lock_guard lock(mutex_);
    depth = running_.size();
    if (depth < kMostRunning) running_.emplace_back(record, event);
  }
  if (depth >= kMostRunning) TAPIBENCH_REAL(clReleaseEvent)(event);
  if (depth >= kCollectAt) after_wait();
}

void Recorder::after_wait() {
  if (sink_.wanted()) collect();  // Otherwise that can wait for `drain`, and stay out of the time line.
}

/// Adds the device's times, if the queue has profiling.
bool Recorder::place_on_device(Record& record, cl_event event) {
  std::array<cl_ulong, 3> times{};
  const std::array<cl_profiling_info, 3> names = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                                  CL_PROFILING_COMMAND_END};
  for (size_t i = 0; i < times.size(); ++i) {
    if (TAPIBENCH_REAL(clGetEventProfilingInfo)(event, names[i], sizeof(cl_ulong), &times[i], nullptr) !=
        CL_SUCCESS)
      return false;
  }
  const auto [queued, start, end] = times;
  if (end == 0 || end < start) return false;
  // The device has a clock of its own, and its "queued" fell within the call. One offset serves a queue for
  // as long as that holds, so that its commands keep their order and their gaps.
  cl_command_queue queue = nullptr;
  TAPIBENCH_REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, nullptr);
  const auto tied = static_cast<int64_t>(queued != 0 && queued < start ? queued : start);
  const std::lock_guard lock(mutex_);
  int64_t& offset = clock_offsets_.emplace(queue, record.start_ns - tied).first->second;
  offset = std::clamp(offset, record.start_ns - tied, record.end_ns - tied);
  record.start_ns = static_cast<int64_t>(start) + offset;
  record.end_ns = record.start_ns + static_cast<int64_t>(end - start);
  record.on_device = true;
  return true;
}

void Recorder::collect() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (running_.empty()) return;
    auto [record, event] = running_.front();
    running_.pop_front();
    lock.unlock();
    cl_int state = CL_COMPLETE;
    TAPIBENCH_REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    if (state > CL_COMPLETE) {
      lock.lock();
      running_.emplace_front(record, event);
      return;
    }
    record.status = state;  // Negative if the command failed after it was queued.
    if (state < 0 || place_on_device(record, event)) emit(record);
    TAPIBENCH_REAL(clReleaseEvent)(event);
  }
}

void Recorder::drain(Control::Take take, void* context) {
  collect();
  std::unique_lock lock(mutex_);
  const auto records = std::exchange(kept_, {});
  lock.unlock();
  for (const auto& [record, log] : records) take(context, record, log);
}

extern "C" TAPIBENCH_EXPORT const Control tapibench_tap_control = {
    [](const std::atomic<int>* lane, const std::atomic<int>* stage) {
      Recorder::get().label_with(lane, stage);
    },
    [](bool on) { Recorder::get().observe(on); },
    [](Control::Take take, void* context) { Recorder::get().drain(take, context); },
    [](int lane) { return Recorder::get().ledger().live_bytes(lane); },
    [] { return Recorder::get().unfreed_bytes(); },
    [](uint32_t type, std::string_view head, std::string_view tail) {
      Recorder::get().append(type, head, tail);
    },
    [](void (*witness)(const Record&)) { Recorder::get().tell(witness); },
};

}  // namespace tapibench::tap
