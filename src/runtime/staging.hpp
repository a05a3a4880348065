#pragma once

// A discrete GPU's driver passes ordinary memory through pinned memory with one thread, which takes several
// times as long as the bus does. Here several threads share that staging copy, while the bus takes what is
// ready. This file needs neither OpenCV nor a driver.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <functional>
#include <map>
#include <thread>
#include <vector>

namespace tapibench {
namespace runtime {

// OpenCV's setting that has a device with shared memory treated as a discrete one.
inline bool is_copying_forced() {
  const char* const copying = std::getenv("OPENCV_OPENCL_BUFFER_FORCE_COPYING");
  return copying != nullptr && *copying != '\0' && std::strchr("1tT", *copying) != nullptr;
}

// The shortest of a few runs, after one that warms up.
inline double fewest_seconds(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  const int runs = 3;
  double fewest = HUGE_VAL;
  work();
  for (int run = 0; run < runs; ++run) {
    const Clock::time_point start = Clock::now();
    work();
    fewest = std::min(fewest, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return fewest;
}

// The bus takes bytes out of a core's cache far more slowly than out of memory, so these go past the caches.
inline void copy_for_bus(char* to, const char* from, size_t bytes) {
#if defined(__SSE2__) && defined(__GNUC__)
  using Vector = long long __attribute__((vector_size(16)));
  const size_t misalignment = reinterpret_cast<uintptr_t>(to) % sizeof(Vector);
  size_t done = std::min(bytes, (sizeof(Vector) - misalignment) % sizeof(Vector));
  std::memcpy(to, from, done);
  for (; done + sizeof(Vector) <= bytes; done += sizeof(Vector)) {
    Vector piece;
    std::memcpy(&piece, from + done, sizeof piece);
#if defined(__clang__)
    __builtin_nontemporal_store(piece, reinterpret_cast<Vector*>(to + done));
#else
    __builtin_ia32_movntdq(reinterpret_cast<Vector*>(to + done), piece);
#endif
  }
  std::memcpy(to + done, from + done, bytes - done);
  __builtin_ia32_sfence();
#else
  std::memcpy(to, from, bytes);
#endif
}

// One image's way through pinned memory, where its rows lie without gaps.
class StagingCopy {
 public:
  // The image in ordinary memory.
  struct Rows {
    char* data;
    size_t step;
    size_t row_bytes;
    int count;
  };
  // Has up to so many threads call a function, at least one of them, and returns when those have finished.
  using Share = std::function<void(int threads, const std::function<void()>&)>;
  // Moves the rows from `first` to before `end` across the bus.
  using Move = std::function<void(int first, int end)>;

  StagingCopy(const Rows& ordinary, char* pinned, Share share)
      : ordinary_(ordinary),
        pinned_(pinned),
        share_(std::move(share)),
        piece_rows_(static_cast<int>(std::max<size_t>(kPieceBytes / ordinary.row_bytes, 1))),
        is_done_((ordinary.count + piece_rows_ - 1) / piece_rows_) {}

  // `send` gets each run of rows as soon as it is copied, and need not wait for the bus.
  void upload(const Move& send) {
    is_upload_ = true;
    lead_helpers([&] {
      for (int sent = 0; sent < pieces();) {
        int ready = sent;
        while (ready < pieces() && is_done_[ready]) ++ready;
        if (ready == pieces() || ready - sent >= kFewestPiecesSent) {
          send(first_row_of(sent), first_row_of(ready));
          sent = ready;
        } else if (!copy_next()) {
          std::this_thread::yield();
        }
      }
    });
  }

  // Each run of rows is copied as soon as `fetch`, which waits for the bus, has brought it.
  void download(const Move& fetch) {
    const int length = (pieces() + kRunsFetched - 1) / kRunsFetched;
    const auto fetch_next = [&] {
      const int end = std::min(arrived_ + length, pieces());
      fetch(first_row_of(arrived_), first_row_of(end));
      arrived_ = end;
    };
    // The first waits for the kernels too, and no thread should spin through that.
    arrived_ = 0;
    fetch_next();
    lead_helpers([&] {
      while (arrived_ < pieces()) fetch_next();
      help();
    });
  }

 private:
  // Eight threads fill the memory's bandwidth. Each command for the bus costs about 10 us.
  enum { kPieceBytes = 1 << 17, kMostThreads = 8, kFewestPiecesSent = 4, kRunsFetched = 4 };

  int pieces() const { return static_cast<int>(is_done_.size()); }
  int first_row_of(int piece) const { return std::min(piece * piece_rows_, ordinary_.count); }

  void copy_rows(int first, int count) const {
    char* const ordinary = ordinary_.data + first * ordinary_.step;
    char* const pinned = pinned_ + first * ordinary_.row_bytes;
    if (is_upload_) return copy_for_bus(pinned, ordinary, count * ordinary_.row_bytes);
    std::memcpy(ordinary, pinned, count * ordinary_.row_bytes);
  }
  bool copy_next() {
    const int piece = next_.load() < pieces() ? next_++ : pieces();
    if (piece >= pieces()) return false;
    while (piece >= arrived_) std::this_thread::yield();
    const int first = first_row_of(piece);
    const int end = first_row_of(piece + 1);
    const int rows_at_once = ordinary_.step == ordinary_.row_bytes ? end - first : 1;
    for (int row = first; row < end; row += rows_at_once) copy_rows(row, rows_at_once);
    is_done_[piece] = true;
    return true;
  }
  void help() {
    while (copy_next()) {
    }
  }

  // The first thread to start runs `lead`, and the others help.
  void lead_helpers(const std::function<void()>& lead) {
    std::atomic<bool> has_lead(false);
    std::exception_ptr failure;
    share_(std::min<int>(kMostThreads, pieces()), [&] {
      if (has_lead.exchange(true)) return help();
      try {
        lead();
      } catch (...) {
        failure = std::current_exception();
        arrived_ = INT_MAX;
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

  Rows ordinary_;
  char* pinned_;
  Share share_;
  int piece_rows_;
  bool is_upload_ = false;
  std::vector<std::atomic<bool>> is_done_;  // By piece.
  std::atomic<int> next_{0};
  std::atomic<int> arrived_{INT_MAX};  // How many pieces can be copied by now.
};

// Whether staging beats the driver's own way, in one direction. That depends on the machine and on the size,
// so it is timed once for each power of two.
class StagingChoice {
 public:
  static bool is_too_small(size_t bytes) {
    const size_t least_worth_threads = 1 << 19;
    return bytes < least_worth_threads;
  }

  // `trial` makes a transfer of about that size, staged or not, and waits for it.
  bool stages(size_t bytes, const std::function<void(bool is_staged)>& trial) {
    // A trial's frame stays in one core's cache, which flatters the driver's single thread.
    const double least_gain_of_driver = 1.2;
    const int size_class = std::ilogb(static_cast<double>(bytes));
    const auto known = stages_.find(size_class);
    if (known != stages_.end()) return known->second;
    const double direct = fewest_seconds([&] { trial(false); });
    const double staged = fewest_seconds([&] { trial(true); });
    return stages_[size_class] = staged < direct * least_gain_of_driver;
  }

 private:
  std::map<int, bool> stages_;
};

}  // namespace runtime
}  // namespace tapibench
