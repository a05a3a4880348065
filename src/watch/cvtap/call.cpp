#include "watch/cvtap/call.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/os/interposing.hpp"
#include "core/os/thread.hpp"
#include "watch/cvtap/region.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/cvtap/values.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

namespace {

struct Thread {
  Sites sites;
  std::string values;  ///< Of the open call.
  uint64_t calls = 0;
  bool is_keeping = false;  ///< Whether the open call's pixels are.
};

// Plain data, so that calls from a static object's destructor still find it.
__thread int depth __attribute__((tls_model("initial-exec"))) = 0;
/// The open call's region, while wrapped calls inside it may be recorded.
__thread const char* open_region __attribute__((tls_model("initial-exec"))) = nullptr;
__thread bool region_is_logged __attribute__((tls_model("initial-exec"))) = false;
__thread Thread* current __attribute__((tls_model("initial-exec"))) = nullptr;

Thread& this_thread() {
  static const os::ThreadEnd end([](void* /*thread*/) { delete std::exchange(current, nullptr); });
  if (current == nullptr) end.ask(current = new Thread);
  return *current;
}

/// -1 unless the program is being recorded.
int wanted_frame() {
  static const int frame =
      std::getenv(kRecordVariable) != nullptr ? std::atoi(std::getenv(kRecordVariable)) : -1;
  return frame;
}

/// Reading pixels is slow and fills the disk, so it is done only in the first laps of a loop, and around the
/// wanted one.
void count_call(Thread& thread, Site& site) {
  if (wanted_frame() < 0) return;
  site.use.add(++thread.calls, 0);
  const std::vector<Loop> loops = find_loops(thread.sites.uses());
  const auto lap = static_cast<int64_t>(site.use.count > 1 && !loops.empty() ? loops.back().frames : 1);
  thread.is_keeping = lap <= kFirstFrames || (lap >= wanted_frame() - 2 && lap <= wanted_frame());
}

void witness(const tap::Record& record) {
  if (depth > 0 || record.kind == tap::Kind::kRelease || record.kind >= tap::Kind::kQueue) return;
  ++depth;
  if (const Site* site = this_thread().sites.find({}, true)) log_event(kStrayEvent, tap::bytes_of(site->id));
  --depth;
}

__attribute__((constructor)) void attach() {
  if (logging_tap() == nullptr) return;
  logging_tap()->tell(witness);
  // A child has a log of its own, in which the sites are still to be defined. The parent's may be in use.
  os::around_fork(nullptr, nullptr, [] { current = nullptr; });
}

void begin_plain(const Site& site) { log_event(kBeginEvent, tap::bytes_of(Begin{site.id, 0, os::now_ns()})); }

Value value_for(size_t argument, bool is_after) {
  return {static_cast<uint8_t>(argument), {}, static_cast<uint8_t>(is_after)};
}

}  // namespace

bool wants_call(const char* wrapped) {
  return (depth == 0 || (open_region != nullptr && hands_on(open_region, wrapped))) &&
         logging_tap() != nullptr && abi_of(nullptr) == Abi::kSame;
}

WrappedCall::WrappedCall(const Name& name, Argument* arguments, size_t count) noexcept
    : arguments_(arguments),
      count_(count),
      is_inner_(depth++ > 0),
      outer_region_(std::exchange(open_region, nullptr)) {
  Thread& thread = this_thread();
  site_ = thread.sites.find(name, false);
  if (site_ == nullptr) return;
  if (!is_inner_) count_call(thread, *site_);
  Begin begin{site_->id, static_cast<uint32_t>(is_inner_)};
  thread.values.clear();
  bool has_arrays = false;
  for (size_t i = 0; i < count; ++i) {
    Argument& argument = arguments[i];
    // A plain array's length follows it, or is that of the channels to split.
    if (argument.is == Argument::Is::kMats)
      argument.count = i + 1 < count ? static_cast<size_t>(arguments[i + 1].numbers[0])
                                     : CV_MAT_CN(static_cast<const cv::Mat*>(arguments[0].at)->flags);
    has_arrays = has_arrays || (argument.is >= Argument::Is::kArray);
    if (argument.is_read) describe(argument, value_for(i, false), thread.values);
    if (argument.is_read) add_handles(argument, begin.operands);
  }
  begin.start_ns = os::now_ns();
  log_event(kBeginEvent, tap::bytes_of(begin));
  // A call without arrays makes or sets up an object, which any frame may need.
  end_.is_recorded = static_cast<uint16_t>(wanted_frame() >= 0 && (thread.is_keeping || !has_arrays) &&
                                           (site_->is_handed_on || is_inner_));
  const bool has_mask = end_.is_recorded != 0 && std::strstr(name.parameters, " mask") != nullptr;
  for (size_t i = 0; end_.is_recorded != 0 && i < count; ++i)
    record(arguments[i], value_for(i, false), !arguments[i].is_read && !has_mask);
}

void WrappedCall::complete(const Argument* returned) noexcept {
  if (site_ == nullptr) return;
  end_.end_ns = os::now_ns();
  end_.returned = 1;
  std::string& values = this_thread().values;
  for (size_t i = 0; i < count_; ++i) {
    const Argument& argument = arguments_[i];
    if (!argument.is_written) continue;
    if (!argument.is_read) describe(argument, value_for(i, true), values);
    add_handles(argument, end_.results);
    if (end_.is_recorded != 0) record(argument, value_for(i, true), false);
  }
  if (returned != nullptr && end_.is_recorded != 0)
    record(*returned, value_for(Value::kReturned, true), false);
}

WrappedCall::~WrappedCall() {
  if (site_ != nullptr) {
    if (end_.returned == 0) end_.end_ns = os::now_ns();
    end_.variant = Sites::variant_of(*site_, this_thread().values);
    log_event(kEndEvent, tap::bytes_of(end_));
  }
  open_region = outer_region_;
  --depth;
}

bool begin_region(const Name& name, const void* caller) {
  if (depth > 0) return false;
  Thread& thread = this_thread();
  if (!thread.sites.is_in_opencv(caller)) return false;  // A program may have regions of its own.
  ++depth;
  Site* const site = thread.sites.find(name, false);
  region_is_logged = site != nullptr;
  if (site == nullptr) return true;
  count_call(thread, *site);
  if (wanted_frame() >= 0) open_region = name.region;
  begin_plain(*site);
  return true;
}

void end_region() {
  if (region_is_logged) log_event(kEndEvent, tap::bytes_of(End{0, 1, 0, os::now_ns()}));
  open_region = nullptr;
  --depth;
}

// These serve a cv2 that has OpenCV inside it, whose functions python/sitecustomize.py wraps.
#pragma GCC visibility push(default)
extern "C" {

void tapibench_note(const char* text) { log_event(kNoteEvent, text); }

uint32_t tapibench_begin_call(const char* function, const char* script, int line, const char* caller,
                              const char* arguments) {
  ++depth;
  Site& site = this_thread().sites.of_script(function, script, line, caller);
  const std::string text = arguments;
  std::string values;
  describe(argument_of(text), value_for(Value::kReturned, false), values);
  const uint32_t variant = Sites::variant_of(site, values);
  begin_plain(site);
  return variant;
}

void tapibench_end_call(uint32_t variant) {
  log_event(kEndEvent, tap::bytes_of(End{variant, 1, 0, os::now_ns()}));
  --depth;
}
}
#pragma GCC visibility pop

}  // namespace tapibench::cvtap
