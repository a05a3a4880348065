#include <chrono>
#include <opencv2/core/ocl.hpp>

#include "harness/device/opencl.hpp"

namespace tapibench::device::opencl {

namespace {

constexpr const char* kSpinSource = R"(
__kernel void tapibench_clock(__global uint* out, int steps) {
  uint state = get_global_id(0);
  for (int i = 0; i < steps; ++i) state = (state ^ (state >> 7)) * 69069u + 1u;
  if (state == (uint)steps) out[0] = state;
})";

}  // namespace

bool has_true_clock() {
  constexpr double kLongEnoughMs = 4;  // Launching and waiting are then a small part of the wall time.
  constexpr int kTries = 8;            // A busy host adds to the wall time, so one agreement will do.
  constexpr int kMostSteps = 1 << 15;  // Some drivers end longer loops, so beyond this the items grow.
  constexpr size_t kMostItems = 1 << 26;
  const cv::ocl::ProgramSource source(kSpinSource);
  const cv::UMat out(1, 1, CV_32S);
  size_t items = 64;
  int steps = 128;
  for (int tries = 0; tries < kTries && items <= kMostItems;) {
    cv::ocl::Kernel kernel("tapibench_clock", source);
    if (kernel.empty()) return false;
    kernel.args(cv::ocl::KernelArg::PtrWriteOnly(out), steps);
    size_t group = 1;
    while (group < 64 && 2 * group <= kernel.workGroupSize()) group *= 2;
    const auto start = std::chrono::steady_clock::now();
    const double device_ms = static_cast<double>(kernel.runProfiling(1, &items, &group)) / 1e6;
    const double wall_ms =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    if (device_ms < 0) return false;
    if (wall_ms >= kLongEnoughMs && device_ms > 0.7 * wall_ms && device_ms < 1.1 * wall_ms) return true;
    if (wall_ms >= kLongEnoughMs) ++tries;
    if (wall_ms >= 8 * kLongEnoughMs) continue;
    if (steps < kMostSteps) {
      steps *= 4;
    } else {
      items *= 4;
    }
  }
  return false;
}

}  // namespace tapibench::device::opencl
