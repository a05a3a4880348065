#include "watch/swap/plugin/site.hpp"

#include <fmt/format.h>

#include "core/os/thread.hpp"
#include "core/stats/stats.hpp"
#include "runtime/opencl_backend.hpp"
#include "watch/swap/plugin/checking.hpp"
#include "watch/swap/plugin/drawing.hpp"

namespace tapibench::accelerate {

namespace {

using result::SwapStatus;

/// No launch and two transfers take less than a call on Mat of this length.
constexpr double kLeastWorthyMs = 0.05;
constexpr double kLeastGain = 1.1;
constexpr int kMostFailures = 3;

double ms_of(const std::function<void()>& work) {
  const int64_t start = os::now_ns();
  work();
  return static_cast<double>(os::now_ns() - start) / 1e6;
}

/// Includes the wait for its own kernels, and not that for earlier ones.
double finished_ms_of(const std::function<void()>& work) {
  runtime::backend().finish();
  return ms_of([&] {
    work();
    runtime::backend().finish();
  });
}

int64_t as_ns(double ms) { return static_cast<int64_t>(ms * 1e6); }

}  // namespace

Site::Site(Process& process, Board::Row& row, const LiveCall& first, Freedom varying)
    : process_(process), row_(row), state_(State::kWatching) {
  order_.request = {first.intercepted.function, first.intercepted.parameters, first.values(), varying};
  row_.status = SwapStatus::kUncovered;
  row_.reason.set("it was called only once");
}

Site::Site(Process& process, Board::Row& row, const char* hindrance)
    : process_(process), row_(row), state_(State::kPutBack) {
  put_back(SwapStatus::kUncovered, hindrance);
}

bool Site::admit(const LiveCall& call, Freedom& varying) {
  if (state_ == State::kAsking && order_.is_done) take_answer();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (state_ == State::kWatching) lock.lock();
  const bool has_answer = state_ > State::kAsking;
  if (has_answer && order_.answer.is_for_any_call &&
      is_on_umat(call.values()) == is_on_umat(order_.request.values))
    return true;
  const std::optional<Freedom> needed = difference_between(order_.request.values, call.values());
  if (!needed) return false;
  if (has_answer) {
    varying.add(*needed);
    varying.add(order_.request.varying);
    return order_.answer.freedom.allows(*needed);
  }
  if (state_ == State::kWatching) order_.request.varying.add(*needed);
  return true;
}

bool Site::fits_answer(const LiveCall& call) const {
  const std::optional<Freedom> needed = difference_between(order_.request.values, call.values());
  return needed && order_.answer.freedom.allows(*needed);
}

void Site::make(const LiveCall& call) {
  row_.calls.fetch_add(1, std::memory_order_relaxed);
  // The builder's thread needs the loader's lock.
  if (state_ == State::kWatching && process_.waits && !os::is_called_by_loader()) {
    ask(call);
    while (!order_.is_done && !process_.builder.is_stopped()) os::sleep_ms(1);
    if (order_.is_done) take_answer();
  }
  const State state = state_;
  if (state == State::kWatching) return watch(call);
  if (state == State::kAsking || state == State::kPutBack || !serve(call, state))
    call.intercepted.make_as_written();
}

bool Site::serve(const LiveCall& call, State state) {
  // The call may have been admitted just before the answer came.
  if (!fits_answer(call) || call.pixels() < fewest_pixels_) return false;
  // On OpenCL, kernels join the program's own calls on its thread's queue.
  runtime::chosen_backend() = &order_.queue->its_backend();
  std::optional<runtime::BorrowedQueue> on_cuda;
  if (runtime::backend().is_cuda()) on_cuda.emplace(*order_.queue);
  if (runtime::backend().context_id() != order_.queue->context()) {
    if (const std::lock_guard lock(mutex_); state_ == State::kChecking)
      row_.reason.set("it is called on another OpenCL context");
    return false;
  }
  if (process_.judge.has_rejected_swaps()) put_back(SwapStatus::kSlower, result::kSlowerAsAWhole);
  if (state == State::kSwapped && !process_.judge.lets_swap(row_)) return false;

  const bool needs_trial = state != State::kSwapped || row_.swapped_calls >= next_check_;
  std::unique_lock trial(trial_, std::defer_lock);
  if (needs_trial && trial.try_lock() && state_ == state) {
    if (state == State::kTiming) {
      make_timed(call);
    } else {
      make_checked(call);
    }
    return true;
  }
  if (state_ != State::kSwapped) return false;
  if (make_swapped(call)) ++row_.gaining_calls;
  return true;
}

void Site::watch(const LiveCall& call) {
  const double ms = ms_of([&] { call.intercepted.make_as_written(); });
  const std::unique_lock trial(trial_, std::try_to_lock);
  // The first call may have paid for more than its own work.
  if (!trial || watched_calls_++ == 0) return;
  watched_ms_ += ms;
  const double mean_ms = watched_ms_ / (watched_calls_ - 1);
  const bool is_on_device = is_on_umat(call.values());
  if (!is_on_device) row_.before_ms = mean_ms;
  if (process_.always || is_on_device || mean_ms >= kLeastWorthyMs) return ask(call);
  if (watched_calls_ == 2) row_.reason.set("it is too short to pay for a launch");
}

void Site::ask(const LiveCall& call) {
  const std::lock_guard lock(mutex_);
  if (state_ != State::kWatching) return;
  if (is_on_umat(call.values())) order_.queue = runtime::opencl_backend().queue();
  row_.reason.set("the program ended before its kernels were ready");
  state_ = State::kAsking;
  const std::optional<Answer> drawing = Drawing::answer_for(call);
  if (!drawing) return process_.builder.take(order_);
  order_.answer = *drawing;
  order_.is_done = true;
}

void Site::take_answer() {
  std::unique_lock lock(mutex_);
  if (state_ != State::kAsking) return;
  const Answer& answer = order_.answer;
  row_.key.set(answer.key);
  row_.before_ms = answer.before_ms.value_or(row_.before_ms);
  row_.after_ms = answer.after_ms.value_or(0);
  if (answer.status == SwapStatus::kSwapped) {
    if (order_.kernels) idle_.push_back(std::move(order_.kernels));
    row_.reason.set("the program ended before its kernels had been tried");
    state_ = State::kChecking;
    return;
  }
  lock.unlock();
  put_back(answer.status, answer.reason);
}

void Site::make_checked(const LiveCall& call) {
  // The gaps between checks grow by these factors.
  constexpr uint64_t kAfterFlat = 2;
  constexpr uint64_t kAfterVaried = 8;
  Checked checked;
  const bool tries_umat = !has_tried_umat_ && is_on_umat(call.values());
  const auto work = [&](StandIn& stand_in) {
    row_.trying_ns += as_ns(ms_of([&] { checked = check(call, order_.answer, stand_in, tries_umat); }));
  };
  if (!with_stand_in(call, work)) return;
  if (checked.umat_differs) row_.umat_differs = true;
  if (checked.difference) {
    ++row_.swapped_calls;
    put_back(SwapStatus::kDiffers, "its kernels gave " + *checked.difference);
    return call.intercepted.make_as_written();
  }
  has_tried_umat_ = has_tried_umat_ || !checked.is_flat;
  next_check_ = row_.swapped_calls + check_gap_;
  check_gap_ *= checked.is_flat ? kAfterFlat : kAfterVaried;
  if (!make_swapped(call) || state_ != State::kChecking) return;
  if (process_.always || order_.answer.after_ms) return become_swapped();
  state_ = State::kTiming;
}

void Site::make_timed(const LiveCall& call) {
  // A launch costs the same at any size, so the two of a pair must be about as large.
  constexpr double kMostSizeRatio = 1.25;
  constexpr int kMostUnpairedCalls = 16;
  if (own_ms_.size() == swapped_ms_.size()) {
    own_ms_.push_back(finished_ms_of([&] { call.intercepted.make_as_written(); }) / call.pixels());
    own_pixels_ = call.pixels();
    unpaired_calls_ = 0;
    return;
  }
  if (std::max(call.pixels() / own_pixels_, own_pixels_ / call.pixels()) > kMostSizeRatio) {
    if (++unpaired_calls_ == kMostUnpairedCalls) own_ms_.pop_back();
    return call.intercepted.make_as_written();
  }
  bool is_made = false;
  const double ms = finished_ms_of([&] { is_made = make_swapped(call); });
  if (!is_made) return;
  swapped_ms_.push_back(ms / call.pixels());
  row_.trying_ns += as_ns(ms - own_ms_.back() * call.pixels());
  weigh_times(call.pixels());
}

void Site::weigh_times(double pixels) {
  constexpr size_t kFewestPairs = 2;
  constexpr size_t kMostPairs = 5;
  constexpr double kClearRatio = 2;
  const double gain = stats::median(own_ms_) / stats::median(swapped_ms_);
  const bool is_clear = gain > kClearRatio || gain < 1 / kClearRatio;
  if (own_ms_.size() < (is_clear ? kFewestPairs : kMostPairs)) return;
  row_.before_ms = stats::median(own_ms_) * pixels;
  row_.after_ms = stats::median(swapped_ms_) * pixels;
  if (gain < kLeastGain)
    return put_back(SwapStatus::kSlower, fmt::format("its kernels are not {}x as fast", kLeastGain));
  // On a smaller image the kernels may take as long as they did here, and OpenCV's call on Mat less in
  // proportion.
  if (!is_on_umat(order_.request.values) && order_.answer.freedom.sizes) fewest_pixels_ = pixels / gain;
  become_swapped();
}

std::unique_ptr<StandIn> Site::make_stand_in() const {
  if (order_.answer.program.empty()) return std::make_unique<Drawing>();
  return std::make_unique<Kernels>(order_.answer);
}

bool Site::with_stand_in(const LiveCall& call, const std::function<void(StandIn&)>& work) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<StandIn> stand_in;
  if (!idle_.empty()) {
    stand_in = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  std::optional<std::string> failure;
  try {
    if (!stand_in) stand_in = make_stand_in();
    work(*stand_in);
  } catch (const std::exception& error) {
    failure = cause_of(error);
  }
  lock.lock();
  if (stand_in && state_ != State::kPutBack) idle_.push_back(std::move(stand_in));
  lock.unlock();
  if (!failure) return true;
  call.intercepted.make_as_written();  // If this throws too, the kernels were right to refuse.
  if (++failures_ >= kMostFailures) put_back(SwapStatus::kFailed, *failure);
  return false;
}

bool Site::make_swapped(const LiveCall& call) {
  return with_stand_in(call, [&](StandIn& stand_in) {
    std::vector<Image> images = call.images();
    Results results = call.destinations(order_.answer);
    stand_in.run(call, images, results);
    call.deliver(order_.answer, results);
    ++row_.swapped_calls;
    failures_ = 0;
  });
}

void Site::become_swapped() {
  const std::lock_guard lock(mutex_);
  if (state_ == State::kPutBack) return;
  row_.status = SwapStatus::kSwapped;
  row_.reason.set("");
  state_ = State::kSwapped;
  if (!process_.always) process_.judge.add_swapped(row_);
}

void Site::put_back(SwapStatus status, const std::string& reason) {
  const std::lock_guard lock(mutex_);
  row_.status = status;
  row_.reason.set(reason);
  state_ = State::kPutBack;
  idle_.clear();
}

}  // namespace tapibench::accelerate
