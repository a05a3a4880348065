#pragma once

// Runs a user's own OpenCL kernel. It is copied into an exported header that has one, so it keeps to C++11.

#include <cmath>
#include <cstdint>
#include <opencv2/core/ocl.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace tapibench {
namespace ops {
namespace helpers {

// A number of any OpenCL type, or an amount of local memory.
struct KernelValue {
  size_t size;
  std::vector<uchar> bytes;
};

template <class Number>
KernelValue kernel_value(double number) {
  // Only an int may be computed by a stage, and so be no whole number.
  const Number value = std::is_same<Number, int>::value
                           ? static_cast<Number>(std::isnan(number) ? 0 : cv::saturate_cast<int>(number))
                           : static_cast<Number>(number);
  const uchar* const bytes = reinterpret_cast<const uchar*>(&value);
  return {sizeof value, std::vector<uchar>(bytes, bytes + sizeof value)};
}

inline KernelValue local_memory(double bytes) { return {static_cast<size_t>(bytes), {}}; }

class OwnKernel {
 public:
  OwnKernel(const std::string& source, const std::string& entry, const std::string& options) : entry_(entry) {
    const cv::ocl::ProgramSource text("tapibench", entry, source, "");
    cv::String log;
    program_ = cv::ocl::Context::getDefault().getProg(text, options, log);
    // OpenCV remembers a failure, but not its log.
    if (program_.ptr() == nullptr && log.empty()) program_ = cv::ocl::Program(text, options, log);
    if (program_.ptr() == nullptr) fail("does not compile:\n" + log);
  }

  // The outputs are as `like`, unless `size` or `type` says otherwise.
  // An empty `global` is the outputs' size. It is rounded up to a multiple of `local`, if there is one.
  void run(const std::vector<cv::UMat>& inputs, const std::vector<cv::UMat*>& outputs, const cv::UMat& like,
           cv::Size size, int type, const std::vector<KernelValue>& values, cv::Size global,
           cv::Size local) const {
    cv::ocl::Kernel kernel(entry_.c_str(), program_);
    if (kernel.empty()) fail("is not in its source, with these options");
    if (size.empty()) size = like.size();
    if (type < 0) type = like.type();
    int next = 0;
    for (const cv::UMat& input : inputs) next = kernel.set(next, cv::ocl::KernelArg::ReadOnlyNoSize(input));
    for (cv::UMat* output : outputs) {
      output->create(size, type);
      next = kernel.set(next, cv::ocl::KernelArg::ReadWrite(*output));
    }
    for (const KernelValue& value : values)
      next = kernel.set(next, value.bytes.empty() ? nullptr : value.bytes.data(), value.size);
    if (next < 0)
      fail(
          "does not take these arguments: (pointer, step, offset) for each input, (pointer, step, offset, "
          "rows, cols) for each output, then args");
    if (global.empty()) global = size;
    size_t items[] = {static_cast<size_t>(global.width), static_cast<size_t>(global.height)};
    size_t group[] = {static_cast<size_t>(local.width), static_cast<size_t>(local.height)};
    if (!(local.empty() ? run_exactly(kernel, items, 0) : kernel.run(2, items, group, false)))
      fail("could not be launched; check its arguments, and that the device allows its `local` size");
  }

 private:
  // Kernel::run rounds the size up even without a work-group. Early releases of 4.5 have nothing else.
#ifndef TAPIBENCH_OPENCV_LACKS_OPENCL  // Such an OpenCV declares run_, but does not define it.
  template <class Kernel>
  static auto run_exactly(Kernel& kernel, size_t* items, int /*preferred*/)
      -> decltype(kernel.run_(2, items, nullptr, false)) {
    return kernel.run_(2, items, nullptr, false);
  }
#endif
  template <class Kernel>
  static bool run_exactly(Kernel& kernel, size_t* items, long /*otherwise*/) {
    return kernel.run(2, items, nullptr, false);
  }

  void fail(const std::string& what) const {
    CV_Error(cv::Error::OpenCLApiCallError, "the kernel " + entry_ + " " + what);
  }

  std::string entry_;
  cv::ocl::Program program_;
};

}  // namespace helpers
}  // namespace ops
}  // namespace tapibench
