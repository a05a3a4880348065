#include "harness/lanes/device_memory.hpp"

#include <opencv2/core/ocl.hpp>
#include <opencv2/core/utils/allocator_stats.hpp>

namespace cv::ocl {
// OpenCV exports this without declaring it in a public header, and leaves it out of builds without OpenCL.
utils::AllocatorStatisticsInterface& getOpenCLAllocatorStatistics();
}  // namespace cv::ocl

namespace tapibench::lanes {

std::optional<uint64_t> device_bytes_allocated() {
#ifdef TAPIBENCH_OPENCV_LACKS_OPENCL
  return std::nullopt;
#else
  return cv::ocl::getOpenCLAllocatorStatistics().getTotalUsage();
#endif
}

}  // namespace tapibench::lanes
