// Runs the threaded program's work with the tap observing, while another thread drains it. For
// ThreadSanitizer.
#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

#include "threaded.hpp"
#include "watch/tap/record.hpp"

int main() {
  using tapibench::tap::Kind;
  using tapibench::tap::Record;
  constexpr int kLaunches = 500;
  const auto* tap =
      static_cast<const tapibench::tap::Control*>(::dlsym(RTLD_DEFAULT, tapibench::tap::kControlSymbol));
  if (tap == nullptr) return 2;
  tap->observe(true);
  int launches = 0;
  const auto drain = [&] {
    tap->drain(
        [](void* count, const Record& record, std::string_view) {
          *static_cast<int*>(count) += record.kind == Kind::kKernel && !record.on_device ? 1 : 0;
        },
        &launches);
  };
  std::atomic<bool> done{false};
  std::thread drainer([&] {
    for (; !done; std::this_thread::sleep_for(std::chrono::milliseconds(1))) drain();
  });
  const bool ran = launch_from_threads(kLaunches);
  done = true;
  drainer.join();
  drain();
  std::printf("%d launches seen, %d bytes left\n", launches, static_cast<int>(tap->live_bytes(-1)));
  return ran && launches == kThreads * kLaunches && tap->live_bytes(-1) == 0 ? 0 : 1;
}
