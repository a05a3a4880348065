#include "watch/profile/tally.hpp"

#include <algorithm>

namespace tapibench::watch {

const std::vector<Value>& Tally::usual_arguments() const {
  static const std::vector<Value> unknown;
  const auto commonest =
      std::max_element(arguments.begin(), arguments.end(), [](const auto& a, const auto& b) {
        return std::pair(a.first != nullptr, a.second) < std::pair(b.first != nullptr, b.second);
      });
  return commonest->first != nullptr ? *commonest->first : unknown;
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
