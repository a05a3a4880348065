#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

/// Of `call`, which must wait for the device, once it has warmed up. `prepare` comes before each, untimed. A
/// slow device gets fewer samples.
inline double median_ms(const std::function<void()>& prepare, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(500);
  std::vector<double> samples;
  while (samples.size() < 9 || (samples.size() < 450 && Clock::now() < end)) {
    prepare();
    const Clock::time_point start = Clock::now();
    call();
    samples.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  samples.erase(samples.begin(), samples.begin() + static_cast<int>(samples.size() / 9));
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}
