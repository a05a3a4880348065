#include "watch/binding/pinned_array.hpp"

#include <list>
#include <map>
#include <mutex>

#include "core/os/thread.hpp"

namespace tapibench::binding {

namespace {

/// A multiple of every system's page.
constexpr size_t kPageUnit = size_t{1} << 16;

/// A child gets none of a driver's memory, or shares it with its parent.
struct LiveArrays {
  std::mutex mutex;
  std::map<void*, size_t> bytes_at;
  std::list<os::PageCopy> copies;  ///< During a fork.

  static LiveArrays& all() {
    static auto* const arrays = [] {
      os::around_fork(
          before_fork, [] { after_fork(false); }, [] { after_fork(true); });
      return new LiveArrays();
    }();
    return *arrays;
  }
  static void before_fork() {
    all().mutex.lock();
    for (const auto& [start, bytes] : all().bytes_at) all().copies.emplace_back(start, bytes);
  }
  static void after_fork(bool is_child) {
    for (os::PageCopy& copy : all().copies) {
      if (is_child) copy.replace_original();
    }
    all().copies.clear();
    all().mutex.unlock();
  }
};

size_t in_whole_pages(size_t bytes) { return (bytes + kPageUnit - 1) / kPageUnit * kPageUnit; }

}  // namespace

PinnedArray::PinnedArray(Context& context, size_t bytes, Owner owner)
    : bytes_(bytes), memory_(context.pin(in_whole_pages(bytes) + kPageUnit)), start_(memory_.get()) {
  size_t room = in_whole_pages(bytes) + kPageUnit;
  std::align(kPageUnit, bytes, start_, room);
  if (owner == Owner::kLibrary) return;
  const std::lock_guard lock(LiveArrays::all().mutex);
  LiveArrays::all().bytes_at[start_] = in_whole_pages(bytes);
}

bool PinnedArray::holds(void* address) {
  const std::lock_guard lock(LiveArrays::all().mutex);
  const std::map<void*, size_t>& arrays = LiveArrays::all().bytes_at;
  const auto after = arrays.upper_bound(address);
  if (after == arrays.begin()) return false;
  const auto& [start, bytes] = *std::prev(after);
  return address < static_cast<char*>(start) + bytes;
}

PinnedArray::~PinnedArray() {
  const std::lock_guard lock(LiveArrays::all().mutex);
  LiveArrays::all().bytes_at.erase(start_);
}

}  // namespace tapibench::binding
