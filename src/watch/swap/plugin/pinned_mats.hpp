#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "core/os/interposing.hpp"
#include "runtime/backend.hpp"

namespace tapibench::accelerate {

/// OpenCV's default allocator, where pinned memory pays: large Mats then cross the bus at its full rate.
/// Pinning is slow, so a block is kept for the next Mat and never freed. Whatever it cannot serve gets
/// ordinary memory.
class PinnedMats : public cv::MatAllocator {
 public:
  /// It is never destroyed, since a static Mat may outlive any static object.
  static PinnedMats& of_process();

  /// While one lives, its thread's new Mats get ordinary memory.
  class Bypass {
   public:
    Bypass();
    Bypass(const Bypass&) = delete;
    Bypass& operator=(const Bypass&) = delete;
    ~Bypass();
  };

  /// Has the first large Mat call `open_device`, which should lead to `start`.
  void open_at_first_need(void (*open_device)());
  /// Times transfers on the calling thread's context, unless it is to pin `always`. Returns whether it pins.
  bool start(bool always);
  /// Returns once no more memory is being pinned.
  void stop();

  /// A child gets none of a driver's memory, or shares it with its parent. So it is given copies.
  void before_fork();
  void after_fork(bool is_child);

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, cv::AccessFlag flags,
                         cv::UMatUsageFlags usage) const override;
  bool allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const override;
  void deallocate(cv::UMatData* data) const override;

 private:
  /// Whole pages.
  struct Block {
    void* start;
    size_t bytes;
    bool is_in_use;
  };

  /// Unless the program has an allocator of its own.
  bool install();
  /// Null if there is no room.
  Block* take(size_t bytes);
  Block* take_smallest_free(size_t least_bytes, size_t most_bytes);
  /// What the thread that pins does.
  [[noreturn]] void pin_wanted_blocks(const runtime::SharedQueue& queue);

  std::atomic<void (*)()> open_device_{nullptr};
  std::atomic<bool> is_pinning_{false};
  std::atomic<size_t> pinned_bytes_{0};
  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::list<size_t> wanted_;  ///< The bytes of each block that is yet to be pinned, or is being.
  std::list<Block> blocks_;
  std::list<os::PageCopy> copies_;  ///< During a fork.
};

}  // namespace tapibench::accelerate
