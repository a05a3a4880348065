// It replaces entries in the runtime's table of the driver's functions. Kernels are timed by events.
#include "harness/measure/cuda_watch.hpp"

#include <functional>
#include <utility>

#include "core/os/environment.hpp"
#include "core/os/thread.hpp"
#include "harness/device/devices.hpp"
#include "runtime/cuda_stream.hpp"

namespace tapibench::measure {

namespace {

namespace cuda = runtime::cuda;
using cuda::Address;
using cuda::Handle;
using cuda::Status;

using tap::Record;

uint64_t number_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

/// It spins for longer than the host takes to queue a command and two events.
constexpr const char* kDelaySource = R"(extern "C" __global__ void delay() {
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
    Handle start;
    Handle end;
  };
  Interval time(Handle stream, const std::function<void()>& queue_command) const {
    launch_(delay_.handle(), 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
    Handle start = mark(stream);
    queue_command();
    return {start, mark(stream)};
  }
  /// It waits for the command. Returns false if that has failed.
  bool read_times(const Interval& interval, Record& record) const {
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
  Handle mark(Handle stream) const {
    Handle event = nullptr;
    cuda::driver().create_event(&event, 0);
    cuda::driver().record_event(event, stream);
    return event;
  }

  Status (*elapsed_)(float*, Handle, Handle) = cuda::driver().find("cuEventElapsedTime");
  decltype(cuda::Driver::launch) launch_ = cuda::driver().find("cuLaunchKernel");
  cuda::Function delay_;
  Handle origin_ = nullptr;
  int64_t origin_ns_ = 0;
};

/// Any thread may call it.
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

  Record begin(tap::Kind kind) {
    Record record{kind};
    record.id = next_id_++;
    record.lane = lane == nullptr ? -1 : lane.load()->load();
    record.stage = stage == nullptr ? -1 : stage.load()->load();
    record.thread = os::thread_id();
    record.start_ns = os::now_ns();
    return record;
  }
  void end(Record record) {
    record.end_ns = os::now_ns();
    const std::lock_guard lock(mutex_);
    records_.push_back(record);
  }
  /// Makes a call that queues a command.
  Status queue(Record record, Handle stream, const std::function<Status()>& call) {
    Status status = 0;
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
    for (const Record& record : std::exchange(records_, {})) take(context, record, {});
  }

  void add_buffer(Record record, Address start, size_t bytes, cuda::Side side) {
    std::unique_lock lock(mutex_);
    buffers_[number_of(start)] = {bytes, record.lane, side};
    lock.unlock();
    record.buffers[0] = number_of(start);
    record.bytes = bytes;
    record.live_bytes = live_bytes(record.lane);
    if (is_observing_) end(record);
  }
  void remove_buffer(Address start) {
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

  void name_function(Handle function, const char* name) {
    const std::lock_guard lock(mutex_);
    names_[function] = name;
  }
  void give_name(Record& record, Handle function) {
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
  std::vector<Record> records_;
  std::vector<std::pair<Record, DeviceClock::Interval>> running_;
  std::map<uint64_t, Buffer> buffers_;
  std::map<Handle, std::string> names_;
};

CudaRecorder& recorder() { return CudaRecorder::get(); }

const cuda::Driver& real() {
  static const cuda::Driver* const own = new cuda::Driver(cuda::driver().library);
  return *own;
}

Status watch_copy(Address to, Address from, size_t bytes, Handle stream,
                  const std::function<Status()>& call) {
  if (!recorder().is_observing()) return call();
  const uint64_t target = recorder().buffer_at(number_of(to));
  const uint64_t source = recorder().buffer_at(number_of(from));
  Record record = recorder().begin(target == 0   ? tap::Kind::kRead
                                   : source == 0 ? tap::Kind::kWrite
                                                 : tap::Kind::kCopy);
  record.bytes = bytes;
  record.buffers[0] = target == 0 ? source : target;
  record.buffers[1] = target == 0 ? 0 : source;
  return recorder().queue(record, stream, call);
}

void watch_memory(cuda::Driver& driver) {
  driver.allocate = [](Address* start, size_t bytes) {
    const Record record = recorder().begin(tap::Kind::kAllocate);
    const Status status = real().allocate(start, bytes);
    if (status == 0) recorder().add_buffer(record, *start, bytes, cuda::Side::kDevice);
    return status;
  };
  driver.allocate_pinned = [](Address* start, size_t bytes, unsigned flags) {
    const Record record = recorder().begin(tap::Kind::kAllocate);
    const Status status = real().allocate_pinned(start, bytes, flags);
    if (status == 0) recorder().add_buffer(record, *start, bytes, cuda::Side::kHost);
    return status;
  };
  driver.release = [](Address start) {
    recorder().remove_buffer(start);
    return real().release(start);
  };
  driver.release_pinned = [](Address start) {
    recorder().remove_buffer(start);
    return real().release_pinned(start);
  };
  driver.copy = [](Address to, Address from, size_t bytes, Handle stream) {
    return watch_copy(to, from, bytes, stream, [&] { return real().copy(to, from, bytes, stream); });
  };
  driver.copy_rows = [](const cuda::RowsCopy* rows, Handle stream) {
    return watch_copy(rows->to.address, rows->from.address, rows->row_bytes * rows->rows, stream,
                      [&] { return real().copy_rows(rows, stream); });
  };
  driver.fill_rows = [](Address start, size_t step, unsigned char value, size_t row_bytes, size_t rows,
                        Handle stream) {
    const auto call = [&] { return real().fill_rows(start, step, value, row_bytes, rows, stream); };
    if (!recorder().is_observing()) return call();
    Record record = recorder().begin(tap::Kind::kFill);
    record.bytes = row_bytes * rows;
    record.buffers[0] = recorder().buffer_at(number_of(start));
    return recorder().queue(record, stream, call);
  };
}

/// `extra` has pairs of a key and a value, as KernelLaunch gives them: first the arguments, and then their
/// size.
void note_buffers(Record& record, void** extra) {
  if (extra == nullptr) return;
  const auto* const arguments = static_cast<const uint64_t*>(extra[1]);
  const size_t words = *static_cast<const size_t*>(extra[3]) / sizeof(uint64_t);
  size_t found = 0;
  for (size_t word = 0; word < words && found < record.buffers.size(); ++word) {
    if (const uint64_t buffer = recorder().buffer_at(arguments[word])) record.buffers[found++] = buffer;
  }
}

/// It starts with NVRTC's work, if there is any, and ends once the kernel has been found in its module.
thread_local std::optional<Record> build_under_way;

void watch_kernels(cuda::Driver& driver) {
  static const auto compile = cuda::nvrtc().compile;
  cuda::nvrtc().compile = [](Handle program, int count, const char* const* options) {
    build_under_way = recorder().begin(tap::Kind::kBuild);
    return compile(program, count, options);
  };
  driver.load_module = [](Handle* module, const void* code) {
    if (!build_under_way) build_under_way.emplace(recorder().begin(tap::Kind::kBuild)).from_binary = true;
    return real().load_module(module, code);
  };
  driver.get_function = [](Handle* function, Handle module, const char* name) {
    const Status status = real().get_function(function, module, name);
    Record record = std::exchange(build_under_way, std::nullopt).value();
    recorder().name_function(*function, name);
    recorder().give_name(record, *function);
    recorder().end(record);
    return status;
  };
  driver.launch = [](Handle function, unsigned groups, unsigned, unsigned, unsigned items, unsigned, unsigned,
                     unsigned, Handle stream, void**, void** extra) {
    const auto call = [&] {
      return real().launch(function, groups, 1, 1, items, 1, 1, 0, stream, nullptr, extra);
    };
    if (!recorder().is_observing()) return call();
    Record record = recorder().begin(tap::Kind::kKernel);
    record.global[0] = uint64_t{groups} * items;
    record.local[0] = items;
    recorder().give_name(record, function);
    note_buffers(record, extra);
    return recorder().queue(record, stream, call);
  };
  driver.finish_stream = [](Handle stream) {
    if (!recorder().is_observing()) return real().finish_stream(stream);
    Record record = recorder().begin(tap::Kind::kWait);
    record.blocking = true;
    const Status status = real().finish_stream(stream);
    recorder().end(record);
    return status;
  };
}

}  // namespace

const tap::Control* cuda_watch() {
  static const tap::Control control = {
      [](const std::atomic<int>* lane, const std::atomic<int>* stage) {
        recorder().lane = lane;
        recorder().stage = stage;
      },
      [](bool on) { recorder().observe(on); },
      [](tap::Control::Take take, void* context) { recorder().drain(take, context); },
      [](int lane) { return recorder().live_bytes(lane); },
      [] { return recorder().live_bytes(std::nullopt); }};
  return os::variable(protocol::kWatchCudaVariable) ? &control : nullptr;
}

void bind_device(const Job& job) {
  const Record start_up = recorder().begin(tap::Kind::kStartup);
  device::bind(job.device_index, job.device_name, job.cuda_index);
  if (!job.cuda_index || cuda_watch() == nullptr) return;
  watch_memory(cuda::driver());
  watch_kernels(cuda::driver());
  recorder().end(start_up);
}

}  // namespace tapibench::measure
