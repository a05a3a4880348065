#pragma once

// Builds and launches one OpenCL kernel through cv::ocl.

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

#include "runtime/backend.hpp"

namespace tapibench {
namespace runtime {

#if defined(__ELF__) && !defined(TAPIBENCH_PORTABLE_LAUNCH)
// OpenCV's own pointer to this call. cv::ocl::Kernel::run adds an event and a callback to every launch, and
// needs a new kernel object for each, which together can take longer than the kernel.
extern int (*enqueue_kernel)(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, unsigned,
                             const void*, void*) __asm__("clEnqueueNDRangeKernel_pfn") __attribute__((weak));
inline bool launches_directly() { return &enqueue_kernel != nullptr; }
inline bool launch_directly(const cv::ocl::Kernel& kernel, size_t items, size_t group) {
  return enqueue_kernel(cv::ocl::Queue::getDefault().ptr(), kernel.ptr(), 1, nullptr, &items, &group, 0,
                        nullptr, nullptr) == 0;
}
#else
inline bool launches_directly() { return false; }
inline bool launch_directly(const cv::ocl::Kernel&, size_t, size_t) { return false; }
#endif

class OpenClKernel : public BackendKernel {
 public:
  OpenClKernel(const std::string& name, const std::string& source, int group_size)
      : name_(name), source_(source), group_size_(group_size) {}

  void build(Binaries binaries) override {
    if (!kernel_.empty()) return;
    cv::String log;
    const char* const module =
        binaries == Binaries::kKept ? "tapibench" : "";  // OpenCV keeps only a module's.
    program_ =
        cv::ocl::Context::getDefault().getProg(cv::ocl::ProgramSource(module, name_, source_, ""), "", log);
    if (program_.ptr() == nullptr || !kernel_.create(name_.c_str(), program_)) fail("did not build: " + log);
    const cv::ocl::Device& device = cv::ocl::Device::getDefault();
    size_t widest[32] = {};
    device.maxWorkItemSizes(widest);
    const size_t most = std::min(std::min(kernel_.workGroupSize(), device.maxWorkGroupSize()), widest[0]);
    while (group_size_ > 1 && group_size_ > most) group_size_ /= 2;
  }

  void launch(size_t groups, const Images& images, const Numbers& numbers) override {
    build(Binaries::kKept);
    // A smaller work-group gives the same result, and may fit where the planned one does not.
    for (size_t group_size = group_size_; group_size > 0; group_size /= 2) {
      if (!try_launch(groups, group_size, images, numbers)) continue;
      group_size_ = group_size;
      return;
    }
    fail("could not be launched with any size of work-group");
  }

 private:
  bool try_launch(size_t groups, size_t group_size, const Images& images, const Numbers& numbers) {
    cv::ocl::Kernel kernel = launches_directly() ? kernel_ : cv::ocl::Kernel(name_.c_str(), program_);
    int next = 0;
    for (const ImageArgument<cv::UMat>& argument : images) {
      const cv::UMat& image = *argument.image;
      void* const memory = image.handle(argument.is_written ? cv::ACCESS_RW : cv::ACCESS_READ);
      if (memory == nullptr) CV_Error(cv::Error::StsNoMem, "the OpenCL device has no memory for an image");
      next = kernel.set(next, memory);
      if (!argument.has_place) continue;
      next = set_number(kernel, next, {Type::kInt, static_cast<double>(image.step[0])});
      next = set_number(kernel, next, {Type::kInt, static_cast<double>(image.offset)});
    }
    for (const NumberArgument& number : numbers) next = set_number(kernel, next, number);
    if (next < 0) return false;
    size_t items = groups * group_size;
    if (launches_directly()) return launch_directly(kernel, items, group_size);
    return kernel.run(1, &items, &group_size, false);
  }

  // Gives the next argument's index, or -1 after a failure. Every call to the driver adds to the cost of a
  // launch, so a number that the kernel has already is left as it is.
  int set_number(cv::ocl::Kernel& kernel, int index, const NumberArgument& number) {
    if (index < 0) return index;
    const std::pair<bool, int64_t> wanted(true, same_bits<int64_t>(number.value));
    given_.resize(std::max<size_t>(given_.size(), index + 1));
    if (launches_directly() && given_[index] == wanted) return index + 1;
    int next = -1;
    if (number.type == Type::kDouble) {
      next = kernel.set(index, number.value);
    } else if (number.type == Type::kFloat) {
      next = kernel.set(index, static_cast<float>(number.value));
    } else {
      next = kernel.set(index, static_cast<int>(number.value));
    }
    if (next >= 0) given_[index] = wanted;
    return next;
  }

  void fail(const std::string& what) const {
    CV_Error(cv::Error::OpenCLApiCallError, "the generated kernel " + name_ + " " + what);
  }

  std::string name_;
  std::string source_;
  size_t group_size_;
  cv::ocl::Program program_;
  cv::ocl::Kernel kernel_;
  std::vector<std::pair<bool, int64_t>> given_;  // By argument: whether it has a number, and that one's bits.
};

}  // namespace runtime
}  // namespace tapibench
