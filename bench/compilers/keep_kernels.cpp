// An OpenCL runtime that passes every call on, and keeps the source of each kernel that is launched, for
// bench/counts.py. Each launch adds a line to launches.txt in the folder KEEP_KERNELS_IN: the file, the
// kernel and its work-items.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <numeric>
#include <string>

namespace {

std::string text_from(const std::function<void(size_t, void*, size_t*)>& query) {
  size_t length = 0;
  query(0, nullptr, &length);
  std::string text(length, '\0');
  query(length, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

void keep(cl_command_queue queue, cl_kernel kernel, size_t items) {
  cl_program program = nullptr;
  cl_device_id device = nullptr;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  const std::string name =
      text_from([&](auto... answer) { clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, answer...); });
  const std::string options = text_from(
      [&](auto... answer) { clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, answer...); });
  const std::string source =
      text_from([&](auto... answer) { clGetProgramInfo(program, CL_PROGRAM_SOURCE, answer...); });
  const std::string text = "// options: " + options + "\n" + source;
  const std::string folder = std::getenv("KEEP_KERNELS_IN");
  const std::string file = folder + "/" + std::to_string(std::hash<std::string>()(text)) + ".cl";
  std::ofstream(file) << text;
  std::ofstream(folder + "/launches.txt", std::ios::app) << file << " " << name << " " << items << "\n";
}

}  // namespace

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  static const auto launch =
      reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
  keep(command_queue, kernel,
       std::accumulate(global_work_size, global_work_size + work_dim, size_t{1}, std::multiplies<>()));
  return launch(command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
                num_events_in_wait_list, event_wait_list, event);
}
