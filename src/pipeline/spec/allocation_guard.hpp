#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>

namespace tapibench::spec {

/// While it lives, a Mat that is over the pixel limit or over `most_bytes` is refused with an exception.
/// The sizes that files and ops produce are only known when OpenCV asks for the memory.
class AllocationGuard : public cv::MatAllocator {
 public:
  explicit AllocationGuard(uint64_t most_bytes);
  AllocationGuard(const AllocationGuard&) = delete;
  AllocationGuard& operator=(const AllocationGuard&) = delete;
  ~AllocationGuard() override;

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, cv::AccessFlag flags,
                         cv::UMatUsageFlags usage) const override;
  bool allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const override;
  void deallocate(cv::UMatData* data) const override;

 private:
  cv::MatAllocator* inner_;
  uint64_t most_bytes_;
};

}  // namespace tapibench::spec
