#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <opencv2/core/ocl.hpp>

#include "core/os/interposing.hpp"
#include "runtime/backend.hpp"
#include "watch/swap/board.hpp"
#include "watch/swap/plugin/stand_in.hpp"

namespace tapibench::accelerate {

/// The plug-in's own thread. It opens the device, asks `tapibench` for programs and builds them, so that no
/// frame waits for any of that. It is never destroyed.
class Builder {
 public:
  /// A site's request, and what comes of it.
  struct Order {
    Request request;
    runtime::SharedQueue queue;  ///< Of a call on UMat. For one on Mat, the builder opens a device.
    Answer answer;
    std::unique_ptr<Kernels> kernels;  ///< If the answer has a program.
    std::atomic<bool> is_done{false};
  };

  Builder(std::string folder, Board& board, bool pins_always);

  /// The order must stay where it is.
  void take(Order& order);
  /// Returns once the thread is out of OpenCV for good.
  void stop();
  /// Whether this is a forked child, whose parent opened the device for the kernels alone.
  bool forbids_opencl() const { return forbids_opencl_; }
  bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }

 private:
  struct Sent {
    Order* order;
    std::string path;  ///< Without its suffix.
  };

  void work();
  /// Runs `step` while no fork or exit can cut into it. An error ends the order.
  void attempt(Order& order, const std::function<void()>& step);
  void open_device(std::optional<int> cuda_index);
  static void describe_device(Order& order);
  void send(Order& order);
  /// Returns false while there is no answer.
  bool collect(const Sent& sent);
  void follow(Order& order, Answer answer);
  void watch_forks();

  std::string folder_;
  Board& board_;
  bool pins_always_;
  bool has_tried_pinning_ = false;
  os::SignalHandlers handlers_;
  std::mutex mutex_;
  std::condition_variable has_order_;
  std::list<Order*> unsent_;
  std::list<Sent> sent_;
  /// For calls on Mat, once it has been sought. It is null if there is none.
  std::optional<runtime::SharedQueue> queue_for_mats_;
  cv::ocl::OpenCLExecutionContext opened_opencl_;  ///< If that is OpenCV's default.
  int orders_ = 0;
  bool is_started_ = false;
  bool forbids_opencl_ = false;
  /// Held while the thread is in OpenCV or the driver. A driver may fork.
  std::recursive_timed_mutex busy_;
  std::atomic<bool> is_stopped_{false};
  std::atomic<bool> program_has_umats_{false};
};

/// An exception's own words, without OpenCV's preamble.
std::string cause_of(const std::exception& error);

}  // namespace tapibench::accelerate
