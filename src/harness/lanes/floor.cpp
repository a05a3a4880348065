#include "harness/lanes/floor.hpp"

#include "harness/lanes/device_memory.hpp"
#include "harness/lanes/hand_written_kernel.hpp"

namespace tapibench::lanes {

result::Floor measure_floor(uint64_t bytes, const std::function<double(const std::function<void()>&)>& time) {
  // The least that a kernel can do, and the least that it can do with its bytes.
  constexpr const char* kSource = R"(
__kernel void nothing(__global uint4* unused) {}
__kernel void copy_cells(__global const uint4* from, __global uint4* to) {
  for (int i = get_local_id(0); i < 256; i += get_local_size(0)) to[get_group_id(0) * 256 + i] = from[get_group_id(0) * 256 + i];
})";
  constexpr int kGroupBytes = 256 * 16;
  // Caches make bandwidth depend on size. Below this range the launch hides the copy, and above it boards run
  // short.
  constexpr int kRowBytes = 1 << 20;
  const int rows = static_cast<int>(std::clamp<uint64_t>(bytes / kRowBytes, 8, 32));
  cv::UMat from = runtime::device_image({kRowBytes, rows}, CV_8UC1);
  cv::UMat to = runtime::device_image(from.size(), from.type());
  cv::Mat(rows, kRowBytes, CV_8UC1, cv::Scalar(1)).copyTo(from);
  const auto finished = [&](const auto& work) {
    return time([&] {
      work();
      runtime::backend().finish();
    });
  };
  const auto rate = [&](double ms) { return 1.0 * rows * kRowBytes / ms / 1e6; };
  runtime::OpenCvKernel nothing = hand_written_kernel("nothing", kSource, 1);
  runtime::OpenCvKernel copy = hand_written_kernel("copy_cells", kSource, 256);
  result::Floor floor;
  floor.launch_ms = finished([&] { nothing.launch(1, {{&to, true, false}}); });
  // Each way to copy has a latency of its own. A ROI would not show the buffer copy's, since OpenCV copies
  // it with another call.
  cv::UMat few_from = runtime::device_image({16, 1}, CV_8UC1);
  cv::UMat few_to = runtime::device_image(few_from.size(), few_from.type());
  cv::Mat(few_to.size(), CV_8UC1, cv::Scalar(1)).copyTo(few_from);
  const double by_kernel_ms = finished([&] {
    copy.launch(from.total() / kGroupBytes, {{&from, false, false}, {&to, true, false}});
  });
  const double by_buffer_ms = finished([&] { from.copyTo(to); });
  const double buffer_latency_ms = finished([&] { few_from.copyTo(few_to); });
  for (const double ms : {by_kernel_ms - floor.launch_ms, by_buffer_ms - buffer_latency_ms}) {
    if (ms > 0) floor.copy_gb_per_s = std::max(floor.copy_gb_per_s.value_or(0), 2 * rate(ms));
  }
  if (runtime::backend().shares_memory()) return floor;
  const runtime::PinnedMemory pinned(from.total());
  cv::Mat host = pinned.as_image(from.size(), from.type());
  floor.download_gb_per_s = rate(finished([&] { from.copyTo(host); }));
  floor.upload_gb_per_s = rate(finished([&] { host.copyTo(from); }));
  return floor;
}

}  // namespace tapibench::lanes
