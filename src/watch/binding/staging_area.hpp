#pragma once

#include <mutex>
#include <vector>

#include "runtime/staging.hpp"
#include "watch/binding/helper_threads.hpp"
#include "watch/binding/pinned_array.hpp"

namespace tapibench::binding {

/// One image's way across the bus.
struct Crossing {
  runtime::StagingCopy::Rows on_host;
  bool is_upload;
  /// Queues the rows from `first` to before `end`, from or to memory where row 0 lies at `start`.
  std::function<void(char* start, size_t step, int first, int end)> queue;
  /// Waits for what has been queued.
  std::function<void()> finish;
};

/// The pinned memory and the threads that all of a context's transfers share. Any thread may use it.
class StagingArea {
 public:
  explicit StagingArea(Context& context);

  /// Takes the image across by the faster way, and waits for that.
  void move(const Crossing& crossing);

 private:
  void move(const Crossing& crossing, bool is_staged);
  std::unique_ptr<PinnedArray> borrow(size_t bytes);

  Context& context_;
  bool shares_memory_;
  HelperThreads helpers_;
  std::mutex choosing_;
  runtime::StagingChoice uploads_;
  runtime::StagingChoice downloads_;
  std::mutex borrowing_;
  std::vector<std::unique_ptr<PinnedArray>> idle_;  ///< At most one for each thread that has moved at once.
};

}  // namespace tapibench::binding
