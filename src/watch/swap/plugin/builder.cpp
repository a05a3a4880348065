#include "watch/swap/plugin/builder.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "core/os/thread.hpp"
#include "runtime/cuda_backend.hpp"
#include "runtime/opencl_backend.hpp"
#include "watch/swap/plugin/pinned_mats.hpp"

namespace tapibench::accelerate {

namespace {

/// How long a fork or the exit waits for a build.
constexpr std::chrono::seconds kPatience{20};
constexpr double kPollMs = 2;
constexpr int kMostOrders = 512;

void refuse(Builder::Order& order, result::SwapStatus status, const std::string& reason) {
  order.answer.status = status;
  order.answer.reason = reason;
  order.answer.freedom.add(order.request.varying);
  order.is_done = true;
}

}  // namespace

std::string cause_of(const std::exception& error) {
  const auto* const of_opencv = dynamic_cast<const cv::Exception*>(&error);
  return of_opencv != nullptr ? of_opencv->err : error.what();
}

Builder::Builder(std::string folder, Board& board, bool pins_always)
    : folder_(std::move(folder)), board_(board), pins_always_(pins_always) {
  watch_forks();
}

/// A child must not inherit a lock that the thread holds. And it swaps nothing, since no driver survives a
/// fork.
void Builder::watch_forks() {
  static Builder* const self = this;
  static thread_local bool is_locked = false;
  const auto before = [] {
    is_locked = !self->is_stopped_ && self->busy_.try_lock_for(kPatience);
    self->board_.has_forked = true;
    PinnedMats::of_process().before_fork();
  };
  const auto in_parent = [] {
    PinnedMats::of_process().after_fork(false);
    if (is_locked) self->busy_.unlock();
  };
  const auto in_child = [] {
    PinnedMats::of_process().after_fork(true);
    self->is_stopped_ = true;
    // The device was opened for the kernels alone, so the child does not expect to find it open.
    if (self->opened_opencl_.empty() || self->program_has_umats_) return;
    self->opened_opencl_.setUseOpenCL(false);  // For its new threads.
    cv::ocl::setUseOpenCL(false);
    self->forbids_opencl_ = true;
  };
  os::around_fork(before, in_parent, in_child);
}

void Builder::take(Order& order) {
  const std::lock_guard lock(mutex_);
  if (order.queue) program_has_umats_ = true;
  if (++orders_ > kMostOrders)
    return refuse(order, result::SwapStatus::kUncovered,
                  fmt::format("the program has over {} forms of call", kMostOrders));
  try {
    if (!is_started_) std::thread(&Builder::work, this).detach();
  } catch (const std::system_error& error) {
    return refuse(order, result::SwapStatus::kFailed, error.what());
  }
  is_started_ = true;
  unsent_.push_back(&order);
  has_order_.notify_one();
}

void Builder::stop() {
  if (!is_stopped_.exchange(true) && busy_.try_lock_for(kPatience)) busy_.unlock();
  PinnedMats::of_process().stop();
}

void Builder::work() {
  os::leave_signals_to_others();
  const PinnedMats::Bypass bypass;
  for (;;) {
    std::unique_lock lock(mutex_);
    has_order_.wait(lock, [this] { return !is_stopped_ && (!unsent_.empty() || !sent_.empty()); });
    const std::list<Order*> orders = std::exchange(unsent_, {});
    lock.unlock();
    for (Order* order : orders) attempt(*order, [&] { send(*order); });
    for (const Sent& sent : std::exchange(sent_, {})) {
      if (!collect(sent)) sent_.push_back(sent);
    }
    os::sleep_ms(kPollMs);
  }
}

void Builder::attempt(Order& order, const std::function<void()>& step) {
  const std::lock_guard lock(busy_);
  if (is_stopped_) return;
  handlers_.keep_through([&] {
    try {
      step();
    } catch (const std::exception& error) {
      refuse(order, result::SwapStatus::kFailed, cause_of(error));
    }
  });
}

void Builder::open_device(std::optional<int> cuda_index) {
  if (queue_for_mats_) return;
  if (cuda_index) {
    queue_for_mats_ = runtime::CudaQueue::in_context(runtime::cuda::primary_context(*cuda_index));
    return;
  }
  const auto open = [] {
    return cv::ocl::useOpenCL() ? cv::ocl::OpenCLExecutionContext::getCurrent()
                                : cv::ocl::OpenCLExecutionContext();
  };
  // In a thread of its own, since this one may be bound to another order's context.
  handlers_.load_driver([&] { opened_opencl_ = std::async(std::launch::async, open).get(); });
  queue_for_mats_ = opened_opencl_.empty() ? nullptr : std::make_shared<runtime::OpenClQueue>(opened_opencl_);
}

/// The order's context is the thread's.
void Builder::describe_device(Order& order) {
  namespace cuda = runtime::cuda;
  Request& request = order.request;
  if (runtime::backend().is_cuda()) {
    request.cuda_index = cuda::current_device();
    request.device = cuda::name_of_device(*request.cuda_index);
    request.build = std::to_string(cuda::driver_version());
  } else {
    request.device = trim(cv::ocl::Device::getDefault().name());
    request.build = cv::ocl::Device::getDefault().driverVersion();
  }
  request.build += fmt::format(" {}", std::hash<std::string>()(cv::getBuildInformation()));
}

void Builder::send(Order& order) {
  if (!order.queue && queue_for_mats_) {
    order.queue = *queue_for_mats_;
    order.answer.is_for_any_call = !order.queue;
    if (!order.queue) return refuse(order, result::SwapStatus::kUncovered, result::kNoDevice);
  }
  if (order.queue) {
    order.queue->sibling()->bind();
    describe_device(order);
    board_.device.set(order.request.device);
    if (!std::exchange(has_tried_pinning_, true))
      board_.pins_mats = PinnedMats::of_process().start(pins_always_);
    order.is_done = order.request.function == kOpenDevice;
    if (order.is_done) return;
  }
  const std::string path = fmt::format("{}/{}-{}", folder_, os::process_id(), os::now_ns());
  write_file(path + kRequestSuffix, encode(order.request));
  sent_.push_back({&order, path});
}

bool Builder::collect(const Sent& sent) {
  constexpr size_t kMostAnswerBytes = 1 << 28;
  if (path_exists(sent.path + kRequestSuffix)) return false;
  attempt(*sent.order, [&] {
    if (!path_exists(sent.path + kAnswerSuffix))
      throw std::runtime_error("tapibench could not write its answer");
    Answer answer = decode_answer(read_file(sent.path + kAnswerSuffix, kMostAnswerBytes)).value();
    remove_file(sent.path + kAnswerSuffix);
    follow(*sent.order, std::move(answer));
  });
  return true;
}

void Builder::follow(Order& order, Answer answer) {
  const bool may_go_on = answer.status == result::SwapStatus::kSwapped;
  if (may_go_on && !order.queue) {
    open_device(answer.cuda_index);
    return send(order);
  }
  order.answer = std::move(answer);
  if (may_go_on) {
    order.queue->sibling()->bind();
    auto kernels = std::make_unique<Kernels>(order.answer);
    kernels->rehearse(order.request.values);
    order.kernels = std::move(kernels);
  }
  order.is_done = true;
}

}  // namespace tapibench::accelerate
