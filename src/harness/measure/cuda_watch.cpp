// It replaces entries in the runtime's table of the driver's functions.
#include "harness/measure/cuda_watch.hpp"

#include <functional>
#include <utility>

#include "core/os/environment.hpp"
#include "harness/device/devices.hpp"
#include "harness/measure/cuda_recorder.hpp"

namespace tapibench::measure {

namespace {

using cuda::Address;
using cuda::Handle;
using cuda::Status;

using tap::Record;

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
