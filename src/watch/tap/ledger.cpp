#include "watch/tap/ledger.hpp"

#include <mutex>
#include <utility>

namespace tapibench::tap {

Ledger::Buffer* Ledger::find(uint64_t handle) {
  const auto found = buffers_.find(handle);
  return found == buffers_.end() ? nullptr : &found->second;
}

void Ledger::allocate(Record& record, bool fresh) {
  const std::lock_guard lock(mutex_);
  buffers_[record.buffers[0]] = {record.bytes, record.lane,     record.stage,
                                 fresh,        record.borrowed, record.is_shared};
  record.live_bytes = live_bytes_[record.lane] += record.bytes;
}

void Ledger::retain(uint64_t buffer) {
  const std::lock_guard lock(mutex_);
  if (Buffer* known = find(buffer)) ++known->references;
}

bool Ledger::release(Record& record) {
  const std::lock_guard lock(mutex_);
  Buffer* known = find(record.buffers[0]);
  if (known == nullptr || --known->references > 0) return false;
  record.bytes = known->bytes;
  record.lane = known->lane;
  record.stage = known->stage;
  live_bytes_[known->lane] -= known->bytes;
  buffers_.erase(record.buffers[0]);
  return true;
}

bool Ledger::use(const Record& record) {
  const std::lock_guard lock(mutex_);
  bool first = false;
  for (const uint64_t handle : record.buffers) {
    if (Buffer* known = find(handle)) first |= std::exchange(known->fresh, false);
  }
  return first;
}

void Ledger::map(Record& record, bool writable) {
  const std::lock_guard lock(mutex_);
  if (Buffer* known = find(record.buffers[0])) {
    known->mapped_bytes = record.bytes;
    known->mapped_writable = writable;
    record.borrowed = known->borrowed;
    record.is_shared = known->is_shared;
  }
}

void Ledger::unmap(Record& record) {
  const std::lock_guard lock(mutex_);
  if (const Buffer* known = find(record.buffers[0])) {
    record.bytes = known->mapped_bytes;
    record.host_data = known->mapped_writable;
    record.borrowed = known->borrowed;
    record.is_shared = known->is_shared;
  }
}

uint64_t Ledger::live_bytes(int lane) {
  const std::lock_guard lock(mutex_);
  return live_bytes_[lane];
}

void Ledger::set_argument(uint64_t kernel, unsigned index, uint64_t value) {
  const std::lock_guard lock(mutex_);
  if (find(value) != nullptr) arguments_[kernel][index] = value;
}

void Ledger::fill_arguments(uint64_t kernel, Record& record) {
  const std::lock_guard lock(mutex_);
  const auto found = arguments_.find(kernel);
  if (found == arguments_.end()) return;
  size_t count = 0;
  for (const auto& argument : found->second) {
    if (count < record.buffers.size()) record.buffers[count++] = argument.second;
  }
}

void Ledger::forget_kernel(uint64_t kernel) {
  const std::lock_guard lock(mutex_);
  arguments_.erase(kernel);
}

}  // namespace tapibench::tap
