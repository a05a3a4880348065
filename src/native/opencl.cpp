#include "opencl.hpp"

#include <algorithm>
#include <array>
#include <opencv2/core/ocl.hpp>
#include <stdexcept>

#include "tapibench/observe/describe.hpp"

const char* tapibench::tap::runtime_variable() { return "OPENCV_OPENCL_RUNTIME"; }

namespace tapibench::native {
namespace {

const char* source_of(const std::string& file) {
  static const std::map<std::string, const char*> sources = {
#include "kernels.inc"
  };
  return sources.at(file);
}

}  // namespace

void check(cl_int status, const std::string& what) {
  if (status != CL_SUCCESS) throw std::runtime_error(what + " failed with " + observe::error_name(status));
}

Device::Device()
    : context_(static_cast<cl_context>(cv::ocl::Context::getDefault().ptr())),
      id_(static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr())) {
  renew_queue();
}

void Device::renew_queue() {
  if (queue_) finish();
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = TAPIBENCH_REAL(clCreateCommandQueue)(context_, id_, 0, &status);
  check(status, "making a queue");
  queue_.reset(queue, TAPIBENCH_REAL(clReleaseCommandQueue));
}

void Device::finish() const { check(TAPIBENCH_REAL(clFinish)(queue()), "waiting for the device"); }

bool Device::is_nvidia() const {
  constexpr cl_uint kNvidia = 0x10DE;
  return info<cl_uint>(CL_DEVICE_VENDOR_ID) == kNvidia;
}

Memory Device::allocate(size_t bytes, cl_mem_flags flags) const {
  cl_int status = CL_SUCCESS;
  cl_mem buffer =
      TAPIBENCH_REAL(clCreateBuffer)(context_, CL_MEM_READ_WRITE | flags, bytes, nullptr, &status);
  check(status, "allocating " + std::to_string(bytes) + " bytes");
  return {buffer, TAPIBENCH_REAL(clReleaseMemObject)};
}

Memory Device::table(const std::vector<int>& values) const {
  const size_t bytes = values.size() * sizeof(int);
  Memory memory = allocate(bytes);
  check(TAPIBENCH_REAL(clEnqueueWriteBuffer)(queue(), memory.get(), CL_TRUE, 0, bytes, values.data(), 0,
                                             nullptr, nullptr),
        "uploading a table");
  return memory;
}

void Device::copy(const Memory& from, const Memory& to, size_t bytes) const {
  check(TAPIBENCH_REAL(clEnqueueCopyBuffer)(queue(), from.get(), to.get(), 0, 0, bytes, 0, nullptr, nullptr),
        "copying a buffer");
}

Program Device::program(const std::string& file, const std::string& options) {
  Program& program = programs_[file + options];
  if (program) return program;
  std::array<const char*, 2> parts = {source_of("common.cl"), source_of(file)};
  cl_int status = CL_SUCCESS;
  cl_program made =
      TAPIBENCH_REAL(clCreateProgramWithSource)(context_, parts.size(), parts.data(), nullptr, &status);
  check(status, "loading " + file);
  Program built(made, TAPIBENCH_REAL(clReleaseProgram));
  check(TAPIBENCH_REAL(clBuildProgram)(made, 1, &id_, ("-w -cl-std=CL1.2 " + options).c_str(), nullptr,
                                       nullptr),
        "building " + file);
  return program = built;
}

Launch::Argument Launch::Argument::local(size_t bytes_each) {
  Argument argument(0);
  argument.local_bytes_each = bytes_each;
  return argument;
}

void Launch::build(Device& device) {
  cl_int status = CL_SUCCESS;
  cl_kernel made = TAPIBENCH_REAL(clCreateKernel)(device.program(file, options).get(), name.c_str(), &status);
  check(status, "making the kernel " + name);
  kernel.reset(made, TAPIBENCH_REAL(clReleaseKernel));

  size_t most = 0;
  check(TAPIBENCH_REAL(clGetKernelWorkGroupInfo)(made, device.id(), CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                                 &most, nullptr),
        "asking " + name);
  most = std::min({most, device.info<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                   device.info<std::array<size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]});
  for (const Argument& argument : arguments) {
    if (argument.local_bytes_each > 0)
      most =
          std::min<size_t>(most, device.info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) / argument.local_bytes_each);
  }
  while (group_size > most && group_size > 1) group_size /= 2;
}

void Launch::run(Device& device) {
  if (!kernel) build(device);
  cl_int status = CL_SUCCESS;
  for (cl_uint i = 0; i < arguments.size() && status == CL_SUCCESS; ++i) {
    const Argument& argument = arguments[i];
    cl_mem buffer = argument.memory.get();
    const auto set = TAPIBENCH_REAL(clSetKernelArg);
    status = buffer != nullptr ? set(kernel.get(), i, sizeof(cl_mem), &buffer)
             : argument.local_bytes_each > 0
                 ? set(kernel.get(), i, argument.local_bytes_each * group_size, nullptr)
                 : set(kernel.get(), i, sizeof argument.number, &argument.number);
  }
  const size_t items =
      (counts == Count::kGroups ? count : (count + group_size - 1) / group_size) * group_size;
  if (status == CL_SUCCESS)
    status = TAPIBENCH_REAL(clEnqueueNDRangeKernel)(device.queue(), kernel.get(), 1, nullptr, &items,
                                                    &group_size, 0, nullptr, nullptr);
  if (status != CL_SUCCESS) check(status, "launching " + name);
}

}  // namespace tapibench::native
