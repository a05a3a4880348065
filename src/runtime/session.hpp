#pragma once

// What an exported class keeps between calls.

#include "runtime/opencv_device.hpp"

namespace tapibench {
namespace runtime {

inline cv::Error::Code device_error_code() {
  return backend().is_cuda() ? cv::Error::GpuApiCallError : cv::Error::OpenCLInitError;
}

inline void require_device(bool needs_doubles) {
  const std::string problem = backend().problem(needs_doubles);
  if (!problem.empty()) CV_Error(device_error_code(), problem);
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
    first_queue_ = backend().queue();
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
    if (backend().context_id() != first_queue_->context())
      CV_Error(device_error_code(),
               "this pipeline object was first used in another context of the device; make one for each");
  }

 private:
  friend class Frame;

  HeldImages held_;  // It comes first, so that it takes the executors' images when they are destroyed.
  OpenCvDevice device_;
  SharedQueue first_queue_;
  std::vector<std::unique_ptr<OpenCvExecutor>> executors_;
  OpenCvExecutor* last_used_ = nullptr;  // Null until a call has succeeded at these sizes.
  std::vector<double> sides_;            // Those that the pipeline's sizes follow from.
};

}  // namespace runtime
}  // namespace tapibench
