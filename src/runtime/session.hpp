#pragma once

// What an exported class keeps between calls.

#include "runtime/opencv_device.hpp"

namespace tapibench {
namespace runtime {

inline bool has_device(bool with_doubles) {
  if (!cv::ocl::useOpenCL()) return false;
  const cv::ocl::Device& device = cv::ocl::Device::getDefault();
  return device.endianLittle() && (!with_doubles || device.isExtensionSupported("cl_khr_fp64"));
}

// A class has several programs of one pipeline: for its own sizes, for any, and for inputs that are ROIs. A
// call may use any of them, and finds the states as the call before left them.
class Session {
 public:
  explicit Session(const std::vector<Program>& programs) : device_(&held_) {
    for (const Program& program : programs) {
      require_device(program.needs_doubles);
      executors_.emplace_back(new OpenCvExecutor(program, device_));
    }
    context_ = cv::ocl::Context::getDefault();
  }

  void build_kernels(size_t program, Binaries binaries = Binaries::kKept) {
    OpenCvExecutor& executor = *executors_[program];
    for (size_t launch = 0; launch < executor.program().launches.size(); ++launch)
      executor.build(launch, binaries);
  }

  size_t bytes_on_device() const {
    size_t bytes = 0;
    for (const auto& executor : executors_) bytes += executor->slots().bytes_on_device();
    return bytes;
  }

  // All of them have the same inputs and outputs.
  const Program& first_program() const { return executors_[0]->program(); }

  // Throws unless the calling thread uses the device that the first call did.
  void require_own_context() const {
    require_device(false);
    if (cv::ocl::Context::getDefault().ptr() != context_.ptr())
      CV_Error(cv::Error::OpenCLInitError,
               "this pipeline object was first used on another OpenCL context; make one for each");
  }

 private:
  friend class Frame;

  static void require_device(bool with_doubles) {
    if (!has_device(false))
      CV_Error(
          cv::Error::OpenCLInitError,
          "OpenCV is using no little-endian OpenCL device. Install a driver, name a device that is no GPU "
          "in OPENCV_OPENCL_DEVICE (such as :CPU:), or call reference() to run on the CPU");
    if (with_doubles && !has_device(true))
      CV_Error(cv::Error::OpenCLInitError,
               "this pipeline was exported on a device with double precision, which this one lacks. Run "
               "`tapibench export` again on this device, or with --device cpu");
  }

  HeldImages held_;  // It comes first, so that it takes the executors' images when they are destroyed.
  OpenCvDevice device_;
  cv::ocl::Context context_;
  std::vector<std::unique_ptr<OpenCvExecutor>> executors_;
  OpenCvExecutor* last_used_ = nullptr;  // Null until a call has succeeded at these sizes.
  std::vector<double> sides_;            // Those that the pipeline's sizes follow from.
};

}  // namespace runtime
}  // namespace tapibench
