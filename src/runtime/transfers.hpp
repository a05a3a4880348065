#pragma once

// Moves frames between the host and an OpenCL device. A discrete GPU's driver passes ordinary memory through
// pinned memory with one thread, which takes longer than the bus does. Here several threads can share that
// staging copy, while the bus takes what is ready. Which way is fastest depends on the machine and the size,
// so each is timed once.

#include <atomic>
#include <climits>
#include <cmath>
#include <exception>
#include <map>
#include <thread>
#include <vector>

#include "runtime/pinned_memory.hpp"

namespace tapibench {
namespace runtime {

// An image's rows in pieces, which several threads copy between ordinary and pinned memory.
class StagingCopy {
 public:
  StagingCopy(const cv::Mat& from, const cv::Mat& to)
      : from_(from),
        to_(to),
        piece_rows_(static_cast<int>(std::max<size_t>(kPieceBytes / (from.cols * from.elemSize()), 1))),
        is_done_((from.rows + piece_rows_ - 1) / piece_rows_) {}

  void copy_all() {
    share([this] { help(); });
  }

  // `send` gets each run of rows as soon as it is copied.
  void copy_and_send(const std::function<void(cv::Range)>& send) {
    share([&] {
      for (int sent = 0; sent < pieces();) {
        int ready = sent;
        while (ready < pieces() && is_done_[ready]) ++ready;
        if (ready > sent) send(rows_of(sent, ready));
        if (ready == sent && !copy_next()) std::this_thread::yield();
        sent = ready;
      }
    });
  }

  // Each run of rows is copied as soon as `fetch` has brought it.
  void fetch_and_copy(const std::function<void(cv::Range)>& fetch) {
    const int runs = 4;
    const int length = (pieces() + runs - 1) / runs;
    const auto fetch_next = [&] {
      const int end = std::min(arrived_ + length, pieces());
      fetch(rows_of(arrived_, end));
      arrived_ = end;
    };
    // The first waits for the kernels too, and no thread should spin through that.
    arrived_ = 0;
    fetch_next();
    share([&] {
      while (arrived_ < pieces()) fetch_next();
      help();
    });
  }

 private:
  // Eight threads fill the memory's bandwidth.
  enum { kPieceBytes = 1 << 18, kMostThreads = 8 };

  int pieces() const { return static_cast<int>(is_done_.size()); }
  cv::Range rows_of(int first, int end) const {
    return cv::Range(first * piece_rows_, std::min(end * piece_rows_, from_.rows));
  }

  bool copy_next() {
    const int piece = next_++;
    if (piece >= pieces()) return false;
    while (piece >= arrived_) std::this_thread::yield();
    from_.rowRange(rows_of(piece, piece + 1)).copyTo(to_.rowRange(rows_of(piece, piece + 1)));
    is_done_[piece] = true;
    return true;
  }
  void help() {
    while (copy_next()) {
    }
  }

  // The first of OpenCV's threads to start runs `lead`, on the caller's queue, and the others help.
  void share(const std::function<void()>& lead) {
    const cv::ocl::OpenCLExecutionContext context = cv::ocl::OpenCLExecutionContext::getCurrent();
    const int threads = std::max(std::min({cv::getNumThreads(), int{kMostThreads}, pieces()}), 1);
    std::atomic<bool> has_lead(false);
    std::exception_ptr failure;
    cv::parallel_for_(cv::Range(0, threads), [&](const cv::Range&) {
      if (has_lead.exchange(true)) return help();
      try {
        const BorrowedContext scope(context);
        lead();
      } catch (...) {
        failure = std::current_exception();
        arrived_ = INT_MAX;
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

  cv::Mat from_;
  cv::Mat to_;
  int piece_rows_;
  std::vector<std::atomic<bool>> is_done_;  // By piece.
  std::atomic<int> next_{0};
  std::atomic<int> arrived_{INT_MAX};  // How many pieces can be copied by now.
};

class Transfers {
 public:
  enum class Way { kDirect, kStaged, kOverlapped };

  // Chooses the ways for frames of this size, and makes room for them. A transfer does so itself if need be.
  void reserve(size_t frame_bytes) { ways_for(frame_bytes); }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }

  void upload(const cv::Mat& from, cv::UMat& to) {
    const bool can_stage = from.dims == 2 && !is_pinned(from);
    upload(from, to, can_stage ? ways_for(bytes_of(from)).up : Way::kDirect);
  }
  void download(const cv::UMat& from, cv::OutputArray to) {
    if (from.empty()) return to.release();
    if (to.isUMat()) return from.copyTo(to);
    if (!to.isMat()) {  // UMat::copyTo overruns a std::vector.
      cv::Mat pixels;
      from.copyTo(pixels);
      return pixels.copyTo(to);
    }
    if (to.fixedType() && to.type() != from.type()) return from.copyTo(to);
    to.create(from.size(), from.type());
    const cv::Mat target = to.getMat();
    download(from, target, is_pinned(target) ? Way::kDirect : ways_for(bytes_of(from)).down);
  }

  void upload(const cv::Mat& from, cv::UMat& to, Way way) {
    if (way == Way::kDirect) return from.copyTo(to);
    to.create(from.size(), from.type());
    const cv::Mat staged = staging_for(to);
    const auto send = [&](cv::Range rows) { staged.rowRange(rows).copyTo(to.rowRange(rows)); };
    if (way == Way::kOverlapped) return StagingCopy(from, staged).copy_and_send(send);
    StagingCopy(from, staged).copy_all();
    send(cv::Range::all());
  }
  // `to` has the shape already.
  void download(const cv::UMat& from, const cv::Mat& to, Way way) {
    if (way == Way::kDirect) return from.copyTo(to);
    const cv::Mat staged = staging_for(from);
    const auto fetch = [&](cv::Range rows) { from.rowRange(rows).copyTo(staged.rowRange(rows)); };
    if (way == Way::kOverlapped) return StagingCopy(staged, to).fetch_and_copy(fetch);
    fetch(cv::Range::all());
    StagingCopy(staged, to).copy_all();
  }

  // Of a small image. It waits for the device, and the result is good until the next transfer.
  cv::Mat read(const cv::UMat& from) {
    cv::Mat pixels = pinned_ || !shares_memory() ? staging_for(from) : cv::Mat();
    from.copyTo(pixels);
    return pixels;
  }

 private:
  struct Ways {
    Way up;
    Way down;
  };

  template <class Image>
  static size_t bytes_of(const Image& image) {
    return image.empty() ? 0 : image.total() * image.elemSize();
  }

  void grow_to(size_t bytes) {
    // NOLINTNEXTLINE(modernize-make-unique): this is C++11.
    if (bytes > pinned_bytes()) pinned_.reset(new PinnedMemory(bytes));
  }
  cv::Mat staging_for(const cv::UMat& image) {
    grow_to(bytes_of(image));
    return pinned_->as_image(image.size(), image.type());
  }

  // Sizes within a power of two share their ways.
  Ways ways_for(size_t bytes) {
    const size_t least_worth_threads = 1 << 19;
    const size_t most_timed = 1 << 24;
    if (bytes < least_worth_threads || shares_memory()) return {Way::kDirect, Way::kDirect};
    const size_t timed = std::min(bytes, most_timed);
    const int size_class = std::ilogb(static_cast<double>(timed));
    if (ways_.count(size_class) == 0) {
      const Ways fastest = fastest_ways(timed);
      ways_[size_class] = fastest;
    }
    const Ways ways = ways_[size_class];
    if (ways.up != Way::kDirect || ways.down != Way::kDirect) grow_to(bytes);
    return ways;
  }

  Ways fastest_ways(size_t bytes) {
    const int row_bytes = 4096;
    const cv::Mat on_host = cv::Mat::zeros(static_cast<int>(bytes / row_bytes), row_bytes, CV_8U);
    cv::UMat on_device;
    const auto fastest = [](const std::function<void(Way)>& transfer) {
      std::map<int64_t, Way> by_time;
      for (const Way way : {Way::kDirect, Way::kStaged, Way::kOverlapped}) {
        by_time.emplace(fewest_ticks([&] {
                          transfer(way);
                          cv::ocl::finish();
                        }),
                        way);
      }
      return by_time.begin()->second;
    };
    const Way up = fastest([&](Way way) { upload(on_host, on_device, way); });
    return {up, fastest([&](Way way) { download(on_device, on_host, way); })};
  }

  std::unique_ptr<PinnedMemory> pinned_;
  std::map<int, Ways> ways_;  // By the power of two of a frame's bytes.
};

}  // namespace runtime
}  // namespace tapibench
