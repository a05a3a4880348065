#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "harness/measure/cuda_clock.hpp"

namespace tapibench::measure {

inline uint64_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

/// Keeps the tap's records of CUDA's calls, and knows the buffers and kernels that they name. Any thread may
/// call it.
class CudaRecorder {
 public:
  static CudaRecorder& get() {
    static auto* const recorder = new CudaRecorder();
    return *recorder;
  }

  std::atomic<const std::atomic<int>*> lane{nullptr};
  std::atomic<const std::atomic<int>*> stage{nullptr};

  bool is_observing() const { return is_observing_; }
  void observe(bool on) {
    if (on && !clock_) clock_.emplace();
    cuda::driver().disables_batching = is_observing_ = on;
  }

  tap::Record begin(tap::Kind kind) {
    tap::Record record{kind};
    record.id = next_id_++;
    record.lane = lane == nullptr ? -1 : lane.load()->load();
    record.stage = stage == nullptr ? -1 : stage.load()->load();
    record.thread = os::thread_id();
    record.start_ns = os::now_ns();
    return record;
  }
  void end(tap::Record record) {
    record.end_ns = os::now_ns();
    const std::lock_guard lock(mutex_);
    records_.push_back(record);
  }
  /// Makes a call that queues a command.
  cuda::Status queue(tap::Record record, cuda::Handle stream, const std::function<cuda::Status()>& call) {
    cuda::Status status = 0;
    const DeviceClock::Interval interval = clock_->time(stream, [&] {
      record.start_ns = os::now_ns();
      status = call();
      end(record);
    });
    record.on_device = true;
    const std::lock_guard lock(mutex_);
    running_.emplace_back(record, interval);
    return status;
  }
  void drain(tap::Control::Take take, void* context) {
    const std::lock_guard lock(mutex_);
    for (auto& [record, interval] : std::exchange(running_, {})) {
      if (clock_->read_times(interval, record)) records_.push_back(record);
    }
    for (const tap::Record& record : std::exchange(records_, {})) take(context, record, {});
  }

  void add_buffer(tap::Record record, cuda::Address start, size_t bytes, cuda::Side side) {
    std::unique_lock lock(mutex_);
    buffers_[number_of(start)] = {bytes, record.lane, side};
    lock.unlock();
    record.buffers[0] = number_of(start);
    record.bytes = bytes;
    record.live_bytes = live_bytes(record.lane);
    if (is_observing_) end(record);
  }
  void remove_buffer(cuda::Address start) {
    const std::lock_guard lock(mutex_);
    buffers_.erase(number_of(start));
  }
  /// Of one lane, or of all.
  uint64_t live_bytes(std::optional<int> of_lane) {
    const std::lock_guard lock(mutex_);
    uint64_t bytes = 0;
    for (const auto& [start, buffer] : buffers_)
      bytes += buffer.lane == of_lane.value_or(buffer.lane) ? buffer.bytes : 0;
    return bytes;
  }
  /// The start of the device's buffer that holds an address; 0 if none does.
  uint64_t buffer_at(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const auto after = buffers_.upper_bound(address);
    if (after == buffers_.begin()) return 0;
    const auto& [start, buffer] = *std::prev(after);
    return buffer.side == cuda::Side::kDevice && address < start + buffer.bytes ? start : 0;
  }

  void name_function(cuda::Handle function, const char* name) {
    const std::lock_guard lock(mutex_);
    names_[function] = name;
  }
  void give_name(tap::Record& record, cuda::Handle function) {
    const std::lock_guard lock(mutex_);
    names_[function].copy(record.name.data(), record.name.size() - 1);
  }

 private:
  struct Buffer {
    uint64_t bytes;
    int lane;
    cuda::Side side;
  };

  std::atomic<bool> is_observing_{false};
  std::atomic<uint64_t> next_id_{1};
  std::optional<DeviceClock> clock_;
  std::mutex mutex_;
  std::vector<tap::Record> records_;
  std::vector<std::pair<tap::Record, DeviceClock::Interval>> running_;
  std::map<uint64_t, Buffer> buffers_;
  std::map<cuda::Handle, std::string> names_;
};

}  // namespace tapibench::measure
