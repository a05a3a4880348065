#include "harness/measure/calibration.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <system_error>
#include <thread>

#include "core/os/compiler.hpp"
#include "core/os/file.hpp"
#include "core/os/system.hpp"

namespace tapibench::measure {
namespace {

/// Arithmetic on every core, for some milliseconds: long enough that another busy process gets its share.
void compute() {
  constexpr int kPiecesPerCore = 300;
  constexpr int kSteps = 15000;
  const int cores = os::usable_cores();
  std::atomic<int> left{kPiecesPerCore * cores};
  std::atomic<uint32_t> total{0};
  const auto work = [&] {
    for (int piece = left--; piece > 0; piece = left--) {
      // Independent chains fill a core's units, so that a busy sibling thread shows.
      std::array<uint32_t, 4> chains = {1, 2, 3, static_cast<uint32_t>(piece)};
      for (int i = 0; i < kSteps; ++i) {
        for (uint32_t& chain : chains) {
          chain = (chain ^ (chain >> 7)) + 0x9E3779B9U;
          os::hide_from_optimiser(chain);  // So that every compiler does each step, one at a time.
        }
      }
      total += chains[0] ^ chains[1] ^ chains[2] ^ chains[3];
    }
  };
  std::vector<std::thread> helpers(cores - 1);
  for (std::thread& helper : helpers) helper = std::thread(work);
  work();
  for (std::thread& helper : helpers) helper.join();
}

}  // namespace

void calibrate(Clock& clock, Report& report) {
  constexpr size_t kHalfBytes = 4 << 20;
  constexpr int kCopies = 4;
  const auto time = [&](std::vector<double>& into, const auto& load) {
    const double start = clock.now_ms();
    load();
    into.push_back(std::round((clock.now_ms() - start) * 1e3) / 1e3);
  };
  const std::optional<double> cpu_start = clock.cpu_ms();
  time(report.compute_ms, compute);
  if (cpu_start) report.compute_cpu_ms.push_back(std::round((*clock.cpu_ms() - *cpu_start) * 1e3) / 1e3);
  // Not from the heap, whose thresholds it would move for the pipeline.
  os::Mapping block;
  try {
    block = os::Mapping(2 * kHalfBytes);
  } catch (const std::system_error&) {
    return;
  }
  auto* bytes = static_cast<char*>(std::memset(block.data(), 1, 2 * kHalfBytes));
  time(report.memory_ms, [&] {
    for (int i = 0; i < kCopies; ++i)
      std::memcpy(bytes + i % 2 * kHalfBytes, bytes + (i + 1) % 2 * kHalfBytes, kHalfBytes);
  });
}

}  // namespace tapibench::measure
