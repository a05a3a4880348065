#include "watch/binding/array_pool.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <mutex>

namespace tapibench::binding {

namespace {

constexpr size_t kMostSpareBytes = 256 << 20;
constexpr size_t kMostSpares = 32;

/// No thread waits for another here, so a fork cannot leave the child stuck.
class ArrayPool {
 public:
  static ArrayPool& the() {
    static auto* const pool = new ArrayPool();  // Arrays may outlive any static object.
    return *pool;
  }

  void* take(size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return std::malloc(bytes);
    const auto found = std::find_if(spares_.begin(), spares_.end(),
                                    [&](const Spare& spare) { return spare.bytes == bytes; });
    if (found == spares_.end()) return std::malloc(bytes);
    void* const memory = found->memory;
    spare_bytes_ -= bytes;
    spares_.erase(found);
    return memory;
  }

  void give_back(void* memory, size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || bytes > kMostSpareBytes) return std::free(memory);
    spares_.push_front({memory, bytes});
    spare_bytes_ += bytes;
    for (; spare_bytes_ > kMostSpareBytes || spares_.size() > kMostSpares; spares_.pop_back()) {
      std::free(spares_.back().memory);
      spare_bytes_ -= spares_.back().bytes;
    }
  }

 private:
  struct Spare {
    void* memory;
    size_t bytes;
  };

  std::mutex mutex_;
  std::deque<Spare> spares_;  ///< The latest first.
  size_t spare_bytes_ = 0;
};

/// Version 1 of NumPy's struct. Each function's first argument is `context`.
struct NumPyHandler {
  std::array<char, 127> name{"tapibench"};
  uint8_t version = 1;
  void* context = nullptr;
  void* (*allocate)(void*, size_t) = [](void*, size_t bytes) { return ArrayPool::the().take(bytes); };
  void* (*allocate_zeros)(void*, size_t, size_t) = [](void*, size_t count, size_t bytes) {
    return std::calloc(count, bytes);
  };
  void* (*reallocate)(void*, void*, size_t) = [](void*, void* memory, size_t bytes) {
    return std::realloc(memory, bytes);
  };
  void (*free)(void*, void*, size_t) = [](void*, void* memory, size_t bytes) {
    ArrayPool::the().give_back(memory, bytes);
  };
};

}  // namespace

void* array_pool_handler() {
  static NumPyHandler handler;
  return &handler;
}

}  // namespace tapibench::binding
