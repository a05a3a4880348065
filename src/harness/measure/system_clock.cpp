#include "core/os/platform.hpp"
#include "core/os/system.hpp"
#include "core/os/thread.hpp"
#include "harness/measure/timer.hpp"

namespace tapibench::measure {

double SystemClock::now_ms() { return static_cast<double>(os::now_ns()) / 1e6; }

std::optional<double> SystemClock::cpu_ms() {
  return os::platform().has_fine_cpu_clock ? std::optional(os::cpu_ms()) : std::nullopt;
}

void SystemClock::sleep_ms(double ms) { os::sleep_ms(ms); }

std::optional<bool> SystemClock::await_quiet() {
  // OpenMP's threads spin for 200 ms, and one of NVIDIA's for about 150. One that never stops is not awaited
  // twice.
  constexpr double kPatienceMs = 300;
  constexpr int kQuietLooks = 3;
  const double start = now_ms();
  // It looks without sleeping, so that the governor does not lower the clock meanwhile.
  for (int quiet = 0; patient_ && quiet < kQuietLooks;) {
    const int running = os::running_threads();
    if (running == 0) return std::nullopt;
    quiet = running > 1 ? 0 : quiet + 1;
    patient_ = now_ms() - start < kPatienceMs;
  }
  return patient_;
}

}  // namespace tapibench::measure
