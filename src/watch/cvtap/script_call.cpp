#include "watch/cvtap/script_call.hpp"

#include <cstring>
#include <set>

#include "core/os/thread.hpp"
#include "watch/cvtap/call.hpp"
#include "watch/cvtap/pixel_file.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/cvtap/values.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

namespace {

/// A Value as _watch/values.py packs it. Its numbers or its text follow it.
struct ScriptValue {
  int64_t argument;
  int64_t form;
  int64_t is_after;
  int64_t is_item;
  int64_t is_stacked;
  int64_t depth;
  int64_t channels;
  int64_t rows;
  int64_t cols;
  int64_t x;
  int64_t y;
  int64_t whole_rows;
  int64_t whole_cols;
  uint64_t storage;
  const char* data;  ///< Of the whole image, if its pixels are to be read.
  int64_t step;
  int64_t extra_bytes;

  Value as_value() const {
    Value value{static_cast<uint8_t>(argument), static_cast<Value::Form>(form),
                static_cast<uint8_t>(is_after), static_cast<uint8_t>(is_item)};
    value.extra_bytes = static_cast<uint32_t>(extra_bytes);
    value.type = CV_MAKETYPE(static_cast<int>(depth), static_cast<int>(channels));
    value.rows = static_cast<int32_t>(rows);
    value.cols = static_cast<int32_t>(cols);
    value.x = static_cast<int32_t>(x);
    value.y = static_cast<int32_t>(y);
    value.whole_rows = static_cast<int32_t>(whole_rows);
    value.whole_cols = static_cast<int32_t>(whole_cols);
    value.is_slice = value.form == Value::Form::kMat ? 1 : 0;
    value.is_stacked = static_cast<uint8_t>(is_stacked);
    value.storage = storage;
    return value;
  }
};

template <class Use>
void each_value(std::string_view bytes, Use use) {
  while (!bytes.empty()) {
    ScriptValue given{};
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&given), sizeof given));
    use(given, bytes.substr(0, given.extra_bytes));
    bytes.remove_prefix(given.extra_bytes);
  }
}

struct OpenCall {
  Site* site;
  Reading reading;
  bool runs_callbacks;
  bool may_idle;
  int64_t start_ns;
  double start_cpu_ms;
  End end;
};

constexpr size_t kDeepestCalls = 2;
__thread size_t open_count = 0;
__thread OpenCall* open_calls = nullptr;
__thread int64_t observer_ns = 0;  ///< Since the last call ended.

OpenCall& innermost() { return open_calls[open_count - 1]; }

}  // namespace

size_t open_script_calls() { return open_count; }

bool wants_script_call() {
  return open_count == 0 || (open_count < kDeepestCalls && innermost().runs_callbacks && wanted_frame() >= 0);
}

void add_observer_time(int64_t ns) { observer_ns += ns; }

void start_script_work() {
  OpenCall& call = innermost();
  if (call.may_idle) call.start_cpu_ms = os::thread_cpu_ms();
  call.end.idle_ns = os::now_ns() - call.start_ns;
}

void stop_script_work(bool has_returned) {
  OpenCall& call = innermost();
  call.end.end_ns = os::now_ns();
  call.end.returned = has_returned ? 1 : 0;
  if (!call.may_idle) return;
  const auto busy_ns = static_cast<int64_t>((os::thread_cpu_ms() - call.start_cpu_ms) * 1e6);
  call.end.idle_ns = std::max(call.end.idle_ns, call.end.end_ns - call.start_ns - busy_ns);
}

void end_script_call() {
  OpenCall& call = innermost();
  if (call.end.end_ns == 0) call.end.end_ns = call.start_ns;
  call.end.observer_ns = std::exchange(observer_ns, 0);
  log_event(kEndEvent, tap::bytes_of(call.end));
  --open_count;
  leave_script_call();
}

const std::string*& script_place() {
  static __thread const std::string* place = nullptr;
  return place;
}

#pragma GCC visibility push(default)
extern "C" {

void tapibench_note(const char* text) { log_event(kNoteEvent, text); }

/// `texts` are those of a kSiteEvent.
void tapibench_begin_call(const char* texts, size_t length, const Handles* operands, bool runs_callbacks,
                          bool may_idle) {
  static const os::ThreadEnd end([](void* /*calls*/) { delete[] std::exchange(open_calls, nullptr); });
  if (open_calls == nullptr) end.ask(open_calls = new OpenCall[kDeepestCalls]);
  const bool is_inner = open_count > 0;
  const auto [site, reading] = enter_script_call({texts, length}, is_inner);
  const Begin begin{site->id, static_cast<uint32_t>(is_inner), os::now_ns(), *operands};
  open_calls[open_count++] = {site, reading, runs_callbacks, may_idle, begin.start_ns, 0, {}};
  log_event(kBeginEvent, tap::bytes_of(begin));
}

/// Logs values of the open call for a recording. Of one that is left out, no pixels need be kept.
void tapibench_record_values(const char* values, size_t length, bool keeps_pixels) {
  Reading reading = innermost().reading;
  const uint8_t is_in_kept_frame = reading.most_bytes > 0 ? 1 : 0;
  if (!keeps_pixels) reading.most_bytes = 0;
  each_value({values, length}, [&](const ScriptValue& given, std::string_view extra) {
    Value value = given.as_value();
    if (given.data == nullptr) return log_event(kValueEvent, tap::bytes_of(value), extra);
    value.is_in_kept_frame = is_in_kept_frame;
    const auto pixel_bytes = static_cast<size_t>(CV_ELEM_SIZE(value.type));
    store_pixels(value,
                 {given.data, static_cast<size_t>(given.step), value.whole_rows, value.whole_cols,
                  pixel_bytes, value.type},
                 extra, reading);
  });
}

/// Gives the open call the shapes and numbers of its arguments.
void tapibench_describe_call(const char* values, size_t length, const Handles* results, bool is_recorded) {
  std::string described;
  each_value({values, length}, [&](const ScriptValue& given, std::string_view extra) {
    described.append(tap::bytes_of(given.as_value())).append(extra);
  });
  OpenCall& call = innermost();
  call.end.variant = Sites::variant_of(*call.site, described);
  call.end.results = *results;
  call.end.is_recorded = is_recorded ? 1 : 0;
}

/// For a call that takes no time, since it only stands for a part of the next one's work.
void tapibench_end_call() {
  innermost().end.returned = 1;
  end_script_call();
}

/// Python holds its lock, so one thread at a time calls this.
void tapibench_set_place(const char* texts, size_t length) {
  static auto& places = *new std::set<std::string, std::less<>>;
  const auto known = places.find(std::string_view(texts, length));
  script_place() = &*(known != places.end() ? known : places.emplace(texts, length).first);
}
}
#pragma GCC visibility pop

}  // namespace tapibench::cvtap
