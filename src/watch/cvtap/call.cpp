#include "watch/cvtap/call.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "core/os/interposing.hpp"
#include "core/os/thread.hpp"
#include "watch/cvtap/laps.hpp"
#include "watch/cvtap/region.hpp"
#include "watch/cvtap/runtime.hpp"
#include "watch/cvtap/values.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::cvtap {

namespace {

struct Thread {
  Sites sites;
  std::string values;  ///< Of the open call.
  Laps laps;
  // These are of the open call, if it is known only by its region.
  const Site* region_site = nullptr;
  std::vector<const void*> touched;  ///< The images that it has been seen to take.
  int64_t start_ns = 0;
  int64_t idle_ns = 0;
  std::optional<double> start_cpu_ms;  ///< If it may idle.
};

// Plain data, so that calls from a static object's destructor still find it.
__thread int depth __attribute__((tls_model("initial-exec"))) = 0;
__thread int wrapped_calls __attribute__((tls_model("initial-exec"))) = 0;  ///< Of those that `depth` counts.
/// The open call's region, while wrapped calls inside it may be recorded.
__thread const char* open_region __attribute__((tls_model("initial-exec"))) = nullptr;
/// How often OpenCV has opened a region here, or asked for an array's kind.
__thread uint64_t inner_calls __attribute__((tls_model("initial-exec"))) = 0;
__thread Thread* current __attribute__((tls_model("initial-exec"))) = nullptr;

Thread& this_thread() {
  static const os::ThreadEnd end([](void* /*thread*/) { delete std::exchange(current, nullptr); });
  if (current == nullptr) end.ask(current = new Thread);
  return *current;
}

bool is_recording() { return wanted_frame() >= 0; }

Reading reading_for(const Thread& thread, Reading::Part part) {
  return {part, thread.laps.serial(), thread.laps.most_bytes()};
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

void begin_plain(Thread& thread, const Site& site, bool may_idle) {
  thread.idle_ns = 0;
  thread.start_cpu_ms = may_idle ? std::optional(os::thread_cpu_ms()) : std::nullopt;
  thread.start_ns = os::now_ns();
  log_event(kBeginEvent, tap::bytes_of(Begin{site.id, 0, thread.start_ns}));
}

void end_plain(const Thread& thread) {
  End end{0, 1, 0, os::now_ns(), thread.idle_ns};
  if (thread.start_cpu_ms) {
    const auto busy_ns = static_cast<int64_t>((os::thread_cpu_ms() - *thread.start_cpu_ms) * 1e6);
    end.idle_ns += std::max<int64_t>(end.end_ns - thread.start_ns - busy_ns, 0);
  }
  log_event(kEndEvent, tap::bytes_of(end));
}

Value value_for(size_t argument, bool is_after) {
  return {static_cast<uint8_t>(argument), {}, static_cast<uint8_t>(is_after)};
}

}  // namespace

bool wants_call(const char* wrapped) {
  if (depth > 0) {
    // A callback may change an object's settings from inside any call that runs the program's code.
    const bool is_setting = wrapped_calls == 0 && is_recording() &&
                            std::strstr(wrapped, "::set") != nullptr &&
                            std::strstr(wrapped, "Mat::") == nullptr;
    if (!is_setting && (open_region == nullptr || !hands_on(open_region, wrapped))) return false;
  }
  return logging_tap() != nullptr && abi_of(nullptr) == Abi::kSame;
}

WrappedCall::WrappedCall(const Name& name, Argument* arguments, size_t count) noexcept
    : arguments_(arguments),
      count_(count),
      is_inner_(depth++ > 0),
      outer_region_(std::exchange(open_region, nullptr)) {
  ++wrapped_calls;
  Thread& thread = this_thread();
  site_ = thread.sites.find(name, false);
  if (site_ == nullptr) return;
  if (!is_inner_ && is_recording()) thread.laps.count(*site_, thread.sites);
  Begin begin{site_->id, static_cast<uint32_t>(is_inner_)};
  thread.values.clear();
  for (size_t i = 0; i < count; ++i) {
    Argument& argument = arguments[i];
    // A plain array's length follows it, or is that of the channels to split.
    if (argument.is == Argument::Is::kMats)
      argument.count = i + 1 < count ? static_cast<size_t>(arguments[i + 1].numbers[0])
                                     : CV_MAT_CN(static_cast<const cv::Mat*>(arguments[0].at)->flags);
    if (argument.is_read) describe(argument, value_for(i, false), thread.values);
    if (argument.is_read) add_handles(argument, begin.operands);
  }
  begin.start_ns = os::now_ns();
  log_event(kBeginEvent, tap::bytes_of(begin));
  if (!is_recording()) return;
  end_.is_recorded = static_cast<uint16_t>(site_->is_handed_on || is_inner_);
  // Under a mask, some of an output's old pixels last.
  const bool has_mask = std::strstr(name.parameters, " mask") != nullptr;
  for (size_t i = 0; i < count; ++i) {
    const auto part = arguments[i].is_read || has_mask ? Reading::Part::kAll : Reading::Part::kIfView;
    record(arguments[i], value_for(i, false), reading_for(thread, part));
  }
  end_.idle_ns = os::now_ns() - begin.start_ns;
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
    if (is_recording()) record(argument, value_for(i, true), reading_for(this_thread(), Reading::Part::kAll));
  }
  if (returned != nullptr && is_recording())
    record(*returned, value_for(Value::kReturned, true), reading_for(this_thread(), Reading::Part::kAll));
}

WrappedCall::~WrappedCall() {
  if (site_ != nullptr) {
    if (end_.returned == 0) end_.end_ns = os::now_ns();
    end_.variant = Sites::variant_of(*site_, this_thread().values);
    log_event(kEndEvent, tap::bytes_of(end_));
  }
  open_region = outer_region_;
  --wrapped_calls;
  --depth;
}

bool begin_region(const Name& name, const void* caller) {
  ++inner_calls;
  if (depth > 0) return false;
  Thread& thread = this_thread();
  if (!thread.sites.is_in_opencv(caller)) return false;  // A program may have regions of its own.
  ++depth;
  // A pool's threads open this for each stripe of a call, and must not each pay for a walk of their stack.
  const bool is_stripe = std::strcmp(name.region, "parallel_for_body") == 0;
  Site* const site = is_stripe ? nullptr : thread.sites.find(name, false);
  thread.region_site = site;
  if (site == nullptr) return true;
  if (is_recording()) {
    thread.laps.count(*site, thread.sites);
    thread.touched.clear();
    open_region = name.region;
  }
  begin_plain(thread, *site, may_idle(name.region_file));
  return true;
}

void end_region() {
  if (this_thread().region_site != nullptr) end_plain(this_thread());
  open_region = nullptr;
  --depth;
}

uint64_t count_inner_calls(const std::function<void()>& call_opencv) {
  const uint64_t before = inner_calls;
  const char* const region = std::exchange(open_region, nullptr);
  ++depth;
  call_opencv();
  --depth;
  open_region = region;
  return inner_calls - before;
}

void note_array(const cv::_InputArray& array) {
  ++inner_calls;
  if (open_region == nullptr || depth != 1) return;
  constexpr size_t kMostTouched =
      16;  // An object's own images look like arguments, and it may have thousands.
  Thread& thread = this_thread();
  const int kind = array.getFlags() & cv::_InputArray::KIND_MASK;
  const bool has_images = kind == cv::_InputArray::MAT || kind == cv::_InputArray::UMAT ||
                          kind == cv::_InputArray::STD_VECTOR_MAT;
  if (!has_images || thread.sites.is_temporary(array.getObj()) || thread.touched.size() == kMostTouched ||
      std::count(thread.touched.begin(), thread.touched.end(), array.getObj()) > 0)
    return;
  thread.touched.push_back(array.getObj());
  ++depth;
  const char* const region = std::exchange(open_region, nullptr);
  const int64_t start_ns = os::now_ns();
  const bool is_written = (array.getFlags() & cv::ACCESS_WRITE) != 0;
  record(argument_of(array), value_for(0, is_written), reading_for(thread, Reading::Part::kIdentity));
  thread.idle_ns += os::now_ns() - start_ns;
  open_region = region;
  --depth;
}

std::pair<Site*, Reading> enter_script_call(std::string_view texts, bool is_inner) {
  ++depth;
  ++wrapped_calls;
  Thread& thread = this_thread();
  Site& site = thread.sites.of_script(texts);
  if (!is_inner && is_recording()) thread.laps.count(site, thread.sites);
  return {&site, reading_for(thread, Reading::Part::kAll)};
}

void leave_script_call() {
  --wrapped_calls;
  --depth;
}

}  // namespace tapibench::cvtap
