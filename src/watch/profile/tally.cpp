#include "watch/profile/tally.hpp"

#include "core/stats/stats.hpp"

namespace tapibench::watch {

void Series::add(double value) {
  constexpr size_t kMostKept = 2048;
  if (count_++ % stride_ == 0) kept_.push_back(value);
  if (kept_.size() < kMostKept) return;
  for (size_t i = 0; i < kMostKept / 2; ++i) kept_[i] = kept_[2 * i];
  kept_.resize(kMostKept / 2);
  stride_ *= 2;
}

std::optional<double> Series::median() const {
  return kept_.empty() ? std::nullopt : std::optional(stats::median(kept_));
}

void Work::add(const Work& other) {
  for (const auto count :
       {&Work::calls, &Work::wall_ms, &Work::once_ms, &Work::build_ms, &Work::idle_ms, &Work::mapped_bytes,
        &Work::kernels, &Work::bytes_to_host, &Work::bytes_to_device, &Work::image_bytes_to_host,
        &Work::transfer_ms, &Work::allocations, &Work::allocated_bytes, &Work::allocation_ms,
        &Work::new_outputs, &Work::sync_points})
    this->*count += other.*count;
  // A program may end before the device has timed its last commands, which must not make all the others
  // unknown.
  for (const auto time : {&Work::wait_ms, &Work::device_ms})
    this->*time = other.*time > 0.0 ? std::optional((this->*time).value_or(0) + *(other.*time))
                  : other.*time || this->*time > 0.0 ? this->*time
                                                     : std::nullopt;
}

}  // namespace tapibench::watch
