#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <atomic>
#include <thread>
#include <vector>

constexpr int kThreads = 4;
inline std::atomic<int> freed{0};

inline void launch(cl_context context, cl_device_id device, cl_program program, int count) {
  static std::atomic<int> queues{0};
  cl_command_queue queue = queues++ % 2 == 0
                               ? clCreateCommandQueue(context, device, 0, nullptr)
                               : clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "count_up", nullptr);
  for (int i = 0; i < count; ++i) {
    const size_t items = 250;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(cl_int), nullptr, nullptr);
    cl_event done = nullptr;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, &done);
    const auto release = [](cl_event, cl_int, void* handle) {
      clReleaseMemObject(static_cast<cl_mem>(handle));
      ++freed;
    };
    clSetEventCallback(done, CL_COMPLETE, release, buffer);
    clFinish(queue);
    clReleaseEvent(done);
  }
}

/// Launches a kernel `count` times from each thread, and frees each buffer in a callback on the driver's
/// thread.
inline bool launch_from_threads(int count) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) return false;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const char* source =
      "__kernel void count_up(__global int* out) { out[get_global_id(0)] = get_global_id(0); }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS) return false;
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) thread = std::thread(launch, context, device, program, count);
  for (std::thread& thread : threads) thread.join();
  while (freed < kThreads * count) std::this_thread::yield();
  return true;
}
