#include "watch/swap/plugin/stand_in.hpp"

#include <atomic>
#include <utility>

#include "runtime/backend.hpp"

namespace tapibench::accelerate {

namespace {

constexpr size_t kPartsOfMemory = 4;
constexpr const char* kTooLarge = "the swapped lines would keep over a quarter of the device's memory";

std::atomic<size_t> bytes_of_all_kernels{0};

}  // namespace

Kernels::~Kernels() { bytes_of_all_kernels -= bytes_; }

void Kernels::count_memory() {
  const size_t before = std::exchange(bytes_, swap_.bytes_on_device());
  if (bytes_ == before) return;
  bytes_of_all_kernels += bytes_;
  bytes_of_all_kernels -= before;
  is_too_large_ = bytes_of_all_kernels > runtime::backend().memory_bytes() / kPartsOfMemory;
}

void Kernels::rehearse(const Values& values) {
  swap_.rehearse(values);
  count_memory();
  if (is_too_large_) throw std::runtime_error(kTooLarge);
}

/// A call that has run must count, since it may have written over its input. So the next one is refused.
void Kernels::run(const LiveCall& call, std::vector<Image>& images, Results& results) {
  if (is_too_large_) throw std::runtime_error(kTooLarge);
  swap_.run(call.values(), images, results);
  count_memory();
}

}  // namespace tapibench::accelerate
