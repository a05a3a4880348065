#include "device_memory.hpp"

#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <opencv2/core/ocl.hpp>
#include <opencv2/core/utils/allocator_stats.hpp>
#include <stdexcept>

#include "tapibench/base/text.hpp"

namespace cv::ocl {
// OpenCV exports this without declaring it in a public header, and leaves it out of builds without OpenCL.
__attribute__((weak)) utils::AllocatorStatisticsInterface& getOpenCLAllocatorStatistics();
}  // namespace cv::ocl

/// OpenCV has loaded its OpenCL library for all to see.
#define TAPIBENCH_OPENCL(name) reinterpret_cast<decltype(&name)>(::dlsym(RTLD_DEFAULT, #name))

namespace tapibench::lanes {

std::optional<uint64_t> device_bytes_allocated() {
  if (cv::ocl::getOpenCLAllocatorStatistics == nullptr) return std::nullopt;
  return cv::ocl::getOpenCLAllocatorStatistics().getTotalUsage();
}

bool shares_memory() {
  const char* copying = std::getenv("OPENCV_OPENCL_BUFFER_FORCE_COPYING");
  return cv::ocl::Device::getDefault().hostUnifiedMemory() &&
         (copying == nullptr || !contains({"1", "true"}, lower(copying)));
}

// On a device with memory of its own, OpenCV copies where it is asked to map, so this calls OpenCL directly.
std::shared_ptr<void> allocate_pinned(size_t bytes) {
  const cv::ocl::Queue queue = cv::ocl::Queue::getDefault();
  auto* const commands = static_cast<cl_command_queue>(queue.ptr());
  auto* const context = static_cast<cl_context>(cv::ocl::Context::getDefault().ptr());
  cl_mem buffer = TAPIBENCH_OPENCL(clCreateBuffer)(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes,
                                                   nullptr, nullptr);
  void* place = buffer == nullptr ? nullptr
                                  : TAPIBENCH_OPENCL(clEnqueueMapBuffer)(commands, buffer, CL_TRUE,
                                                                         CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                                                         0, nullptr, nullptr, nullptr);
  if (place == nullptr)
    throw std::runtime_error("the driver would not pin " + std::to_string(bytes) + " bytes");
  return {place, [queue, commands, buffer](void* mapped) {
            TAPIBENCH_OPENCL(clEnqueueUnmapMemObject)(commands, buffer, mapped, 0, nullptr, nullptr);
            TAPIBENCH_OPENCL(clReleaseMemObject)(buffer);
          }};
}

}  // namespace tapibench::lanes
