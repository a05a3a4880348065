#include "pipeline/spec/allocation_guard.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/base/units.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::spec {

AllocationGuard::AllocationGuard(uint64_t most_bytes)
    : inner_(cv::Mat::getDefaultAllocator()), most_bytes_(most_bytes) {
  cv::Mat::setDefaultAllocator(this);
}

AllocationGuard::~AllocationGuard() { cv::Mat::setDefaultAllocator(inner_); }

cv::UMatData* AllocationGuard::allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                                        cv::AccessFlag flags, cv::UMatUsageFlags usage) const {
  double pixels = 1;
  for (int i = 0; i < dims; ++i) pixels *= sizes[i];
  // Room for NV12's extra rows, and for the borders that OpenCV adds to an image at the limit.
  if (pixels > 1.5 * limits::kPixels) {
    throw std::length_error(
        fmt::format("an image of {:.0f} pixels is over the limit of {:.0f}", pixels, limits::kPixels));
  }
  const double bytes = pixels * CV_ELEM_SIZE(type);
  if (bytes > static_cast<double>(most_bytes_)) {
    throw std::length_error("an image of " + format_bytes(bytes) +
                            " does not fit in this machine's free memory");
  }
  return inner_->allocate(dims, sizes, type, data, step, flags, usage);
}

bool AllocationGuard::allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const {
  return inner_->allocate(data, flags, usage);
}

void AllocationGuard::deallocate(cv::UMatData* data) const { inner_->deallocate(data); }

}  // namespace tapibench::spec
