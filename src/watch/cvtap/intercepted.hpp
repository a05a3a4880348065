#pragma once

// What cvtap and the plug-in of `accelerate` say to each other. Each has a C++ library of its own, so this is
// plain data.

#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

constexpr const char* kAccelerateLibrary = "libtapibench-accelerate.so";
/// If it is set, calls go to that plug-in. It names the folder through which the plug-in reaches `tapibench`.
constexpr const char* kAccelerateVariable = "TAPIBENCH_ACCELERATE";
/// If it is set, the program's first large Mat waits for the device, so that it can be pinned.
constexpr const char* kPinVariable = "TAPIBENCH_ACCELERATE_PIN";
/// A file in that folder, which cvtap makes if it cannot use the plug-in, and which says why.
constexpr const char* kUnfitFile = "unfit";

/// A function of OpenCV's, to be called with any values of its parameters' types.
struct Callee {
  void (*invoke)(void* function, const void* const* values, void* returned);
  void* function;

  void operator()(const void* const* values, void* returned) const { invoke(function, values, returned); }
};

/// A call that the program is making.
struct Intercepted {
  enum class Returns { kNothing, kInt, kDoubles, kOther };
  static constexpr size_t kMostReturnedBytes = sizeof(cv::Moments);

  const char* function;
  const char* parameters;  ///< Their names, with spaces between.
  size_t count;
  const Argument* arguments;
  const void* const* values;  ///< The address of each argument.
  Callee own;
  Callee on_mat;  ///< Of a member of UMat: Mat's. Otherwise the same function.
  Returns returns;
  size_t returned_bytes;
  void* returned;
  const void* place = nullptr;  ///< An address in the program that stands for the call's line.
  bool has_opencl_off = false;  ///< The thread has said so to cv::ocl::setUseOpenCL.
  /// Writes the texts of a kSiteEvent for the call, as many as fit. Returns their length.
  size_t (*describe_place)(const Intercepted& call, char* into, size_t room) = nullptr;

  void make_as_written() const { own(values, returned); }
};

/// What the plug-in exports, under this name.
constexpr const char* kAcceleratorSymbol = "tapibench_accelerator";
struct Accelerator {
  int (*opencv_major)();                       ///< cv::getVersionMajor, of the OpenCV that it is linked to.
  void (*make_call)(const Intercepted& call);  ///< As written, or as generated kernels.
  void (*pin_from_start)();                    ///< Before the program's main, for kPinVariable.
  bool (*forbids_opencl)();  ///< The process cannot use the driver, and would not expect that.
  void (*stop)();            ///< The process is about to exit.
};

}  // namespace tapibench::cvtap
