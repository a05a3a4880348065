#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "watch/tap/record.hpp"

namespace tapibench::tap {

inline uint64_t handle_of(const void* object) { return reinterpret_cast<uintptr_t>(object); }

/// The buffers that exist, and the kernels that have them as arguments. Any thread may call it.
class Ledger {
 public:
  /// Enters the record's buffer, and fills in its `live_bytes`.
  void allocate(Record& record, bool fresh);
  void retain(uint64_t buffer);
  /// If that was the last reference, fills in the buffer's size and labels, and returns true.
  bool release(Record& record);
  /// Whether the record is the first command on one of its buffers.
  bool use(const Record& record);
  void map(Record& record, bool writable);
  void unmap(Record& record);
  uint64_t live_bytes(int lane);

  void set_argument(uint64_t kernel, unsigned index, uint64_t value);
  void fill_arguments(uint64_t kernel, Record& record);
  void forget_kernel(uint64_t kernel);

 private:
  struct Buffer {
    uint64_t bytes = 0;
    int lane = -1;
    int stage = -1;
    bool fresh = false;
    bool borrowed = false;
    bool is_shared = false;
    int references = 1;
    uint64_t mapped_bytes = 0;
    bool mapped_writable = false;
  };
  Buffer* find(uint64_t handle);

  std::mutex mutex_;
  std::unordered_map<uint64_t, Buffer> buffers_;
  std::map<int, uint64_t> live_bytes_;  ///< By lane.
  std::unordered_map<uint64_t, std::map<unsigned, uint64_t>> arguments_;
};

}  // namespace tapibench::tap
