#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/os/thread.hpp"
#include "watch/tap/ledger.hpp"
#include "watch/tap/log_sink.hpp"
#include "watch/tap/record.hpp"
#include "watch/tap/runtime.hpp"

namespace tapibench::tap {

/// The tap's state. Any thread may call it. It holds no lock while it calls the runtime, whose own threads
/// call back into OpenCV, and from there into the tap.
class Recorder {
 public:
  static Recorder& get();

  bool observing() const { return observing_.load(std::memory_order_relaxed); }
  /// Whether it is in a user's program, and not in a worker.
  bool is_logging() const { return sink_.wanted(); }
  void observe(bool on) { observing_ = on || sink_.wanted(); }
  void label_with(const std::atomic<int>* lane, const std::atomic<int>* stage);
  Ledger& ledger() { return ledger_; }
  uint64_t unfreed_bytes();
  void append(uint32_t type, std::string_view head, std::string_view tail);
  void tell(void (*witness)(const Record&)) { witness_ = witness; }
  /// Counts a new buffer until the runtime destroys it, which a leaking one never does.
  void watch_for_free(cl_mem buffer, size_t bytes);

  /// A record of a call that starts now.
  Record begin(Kind kind);
  /// Just its labels, which is all that an idle tap needs of an allocation.
  Record label(Kind kind) const;
  void emit(const Record& record, std::string_view log = {});
  /// Takes over a reference to `event`, and records its time once the device has run it.
  void follow(const Record& record, cl_event event);
  void drain(Control::Take take, void* context);
  /// The host has waited, so commands have ended.
  void after_wait();

 private:
  Recorder() = default;
  void collect();
  bool place_on_device(Record& record, cl_event event);

  LogSink sink_;
  std::atomic<void (*)(const Record&)> witness_{nullptr};
  std::atomic<bool> observing_{sink_.wanted()};
  std::atomic<const std::atomic<int>*> lane_{nullptr};
  std::atomic<const std::atomic<int>*> stage_{nullptr};
  std::atomic<uint64_t> next_id_{1};
  std::atomic<bool> watches_frees_{false};
  std::atomic<uint64_t> unfreed_bytes_{0};
  Ledger ledger_;
  std::mutex mutex_;
  std::vector<std::pair<Record, std::string>> kept_;
  std::deque<std::pair<Record, cl_event>> running_;
  std::map<cl_command_queue, int64_t> clock_offsets_;  ///< From each queue's clock to the host's.
};

using os::now_ns;
void set_name(Record& record, std::string_view name);

/// Makes a call that queues a command. `call` takes the place for its event; `describe` fills in its record.
template <class Call, class Describe>
cl_int enqueue(Kind kind, cl_event* event, Call call, Describe describe) {
  Recorder& recorder = Recorder::get();
  const bool observing = recorder.observing();
  const int64_t start_ns = observing ? now_ns() : 0;
  cl_event own = nullptr;
  const cl_int status = call(observing && event == nullptr ? &own : event);
  if (!observing && status == CL_SUCCESS) return status;

  Record record = recorder.begin(kind);
  if (observing) record.start_ns = start_ns;
  record.status = status;
  describe(record);
  record.first_use = recorder.ledger().use(record);
  recorder.emit(record);
  if (status != CL_SUCCESS) return status;
  if (event != nullptr) TAPIBENCH_REAL(clRetainEvent)(own = *event);
  recorder.follow(record, own);
  if (record.blocking) recorder.after_wait();
  return status;
}

}  // namespace tapibench::tap
