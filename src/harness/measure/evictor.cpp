#include "harness/measure/evictor.hpp"

#include <algorithm>
#include <opencv2/core/ocl.hpp>
#include <opencv2/core/utility.hpp>

#include "core/os/system.hpp"
#include "harness/device/devices.hpp"
#include "harness/device/host.hpp"

namespace tapibench::measure {

namespace {

constexpr int kSweptRowBytes = 1 << 20;

uint64_t largest_cpu_cache() {
  constexpr uint64_t kIfUnknown = 8 << 20;  // Boards often list none, and have less.
  const uint64_t largest = os::largest_cpu_cache();
  return largest > 0 ? largest : kIfUnknown;
}

int rows_for(uint64_t cache_bytes, uint64_t most_bytes) {
  return static_cast<int>(std::min(2 * cache_bytes, most_bytes) / kSweptRowBytes) + 1;
}

}  // namespace

void Evictor::open_device() {
  // It writes only if the sum is one that the bytes cannot give, so that no compiler drops the reads.
  constexpr const char* kSource = R"(
__kernel void evict_caches(__global uint4* cells) {
  uint sum = 0;
  for (int i = get_local_id(0); i < 4096; i += get_local_size(0)) sum |= cells[get_group_id(0) * 4096 + i].x;
  if (sum == 2) cells[0].y = sum;
})";
  // NVIDIA reports its first level as the cache, so a discrete GPU is taken to have as much as the largest.
  constexpr uint64_t kDiscreteCache = 128 << 20;
  constexpr uint64_t kBoardsCache = 4 << 20;
  const device::Info device = device::describe_bound();
  const uint64_t reported = device.is_cuda() ? 0 : cv::ocl::Device::getDefault().globalMemCacheSize();
  const uint64_t cache = std::max(reported, device.unified_memory ? kBoardsCache : kDiscreteCache);
  const int rows = rows_for(
      cache, std::min<uint64_t>({device.memory_bytes / 16, device.max_allocation_bytes / 2, 1 << 30}));
  cv::Mat(rows, kSweptRowBytes, CV_8U, cv::Scalar(1)).copyTo(runtime::on_device(device_));
  kernel_ = lanes::hand_written_kernel("evict_caches", kSource, 256);
}

void Evictor::evict(bool on_device) {
  if (host_.empty())
    host_ = cv::Mat(rows_for(largest_cpu_cache(), device::available_memory() / 8), kSweptRowBytes, CV_8U,
                    cv::Scalar(1));
  // Mat's threads each have caches of their own. On another lane, waking them would disturb the sample.
  cv::parallel_for_({0, on_device ? 1 : cv::getNumThreads()}, [&](const cv::Range& /*threads*/) {
    constexpr size_t kLine = 32;
    const volatile uchar* bytes = host_.data;
    for (size_t i = 0, count = host_.total(); i < count; i += kLine) static_cast<void>(bytes[i]);
  });
  if (!on_device) return;
  const int lane = progress_.lane.exchange(-1);  // None of this is the lane's.
  if (!kernel_) open_device();
  constexpr size_t kGroupBytes = size_t{4096} * 16;
  kernel_->launch(device_.total() / kGroupBytes, {{&device_, false, false}});
  runtime::backend().finish();
  progress_.lane = lane;
}

}  // namespace tapibench::measure
