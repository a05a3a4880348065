// Builds and launches.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "watch/tap/recorder.hpp"

using namespace tapibench::tap;

namespace {

/// The text that an OpenCL query gives. `query` takes the room, the place and the place for the size.
template <class Query>
std::string text_of(Query query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

/// A program that did not build has no kernels to ask, so take the first that its source declares.
std::string first_kernel_in(const std::string& source) {
  const size_t open = source.find("void", source.find("__kernel"));
  const size_t start = source.find_first_not_of(" \t\n", open == std::string::npos ? open : open + 4);
  return start == std::string::npos ? ""
                                    : source.substr(start, source.find_first_of(" \t\n(", start) - start);
}

std::string log_of(cl_program program) {
  std::array<cl_device_id, 16> devices{};
  clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices.data(), nullptr);
  return text_of([&](auto... rest) {
    return clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, rest...);
  });
}

void describe_launch(Record& record, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t* global, const size_t* local) {
  set_name(record,
           text_of([&](auto... rest) { return clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, rest...); }));
  for (size_t i = 0; i < std::min<size_t>(dimensions, record.global.size()); ++i) {
    record.global[i] = global != nullptr ? global[i] : 0;
    record.local[i] = local != nullptr ? local[i] : 0;
  }
  Recorder::get().ledger().fill_arguments(handle_of(kernel), record);
  if (record.status == CL_SUCCESS) return;
  cl_device_id device = nullptr;
  size_t limit = 0;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, nullptr);
  clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, nullptr);
  record.work_group_limit = limit;
}

/// Whether this thread's latest program came from a binary. Programs are built right after they are made.
thread_local cl_program latest_binary = nullptr;

}  // namespace

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                     cl_int* status) {
  return latest_binary = TAPIBENCH_REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries,
                                                                   statuses, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  Record record = Recorder::get().begin(Kind::kBuild);
  record.status = TAPIBENCH_REAL(clBuildProgram)(program, count, devices, options, notify, data);
  record.end_ns = now_ns();
  record.from_binary = std::exchange(latest_binary, nullptr) == program;
  const bool built = record.status == CL_SUCCESS;
  if (!built && record.from_binary) return record.status;  // A stale cache: OpenCV builds the source next.
  const std::string text = text_of([&](auto... rest) {
    return clGetProgramInfo(program, built ? CL_PROGRAM_KERNEL_NAMES : CL_PROGRAM_SOURCE, rest...);
  });
  set_name(record, built ? text : first_kernel_in(text));
  Recorder::get().emit(record, built ? "" : log_of(program));
  return record.status;
}

// Some drivers, PoCL for one, compile a program's kernels only when they are asked for its binary.
cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t room, void* value, size_t* size) {
  Recorder& recorder = Recorder::get();
  Record record = recorder.begin(Kind::kBuild);
  const cl_int status = TAPIBENCH_REAL(clGetProgramInfo)(program, what, room, value, size);
  record.end_ns = now_ns();
  record.saves_binary = true;
  set_name(record, "its binary");
  if (recorder.is_logging() && (what == CL_PROGRAM_BINARY_SIZES || what == CL_PROGRAM_BINARIES))
    recorder.emit(record);
  return status;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status_out) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = TAPIBENCH_REAL(clCreateKernel)(program, name, &status);
  if (status_out != nullptr) *status_out = status;
  if (status != CL_SUCCESS && name != nullptr) {
    Record record = Recorder::get().begin(Kind::kKernel);
    record.status = status;
    set_name(record, name);
    Recorder::get().emit(record);
  }
  return kernel;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (Recorder::get().observing() && size == sizeof(cl_mem) && value != nullptr) {
    cl_mem buffer = nullptr;
    std::memcpy(&buffer, value, size);
    Recorder::get().ledger().set_argument(handle_of(kernel), index, handle_of(buffer));
  }
  return TAPIBENCH_REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clReleaseKernel(cl_kernel kernel) {
  if (Recorder::get().observing()) Recorder::get().ledger().forget_kernel(handle_of(kernel));
  return TAPIBENCH_REAL(clReleaseKernel)(kernel);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint waits,
                              const cl_event* wait_list, cl_event* event) {
  return enqueue(
      Kind::kKernel, event,
      [&](cl_event* slot) {
        return TAPIBENCH_REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits,
                                                      wait_list, slot);
      },
      [&](Record& record) { describe_launch(record, queue, kernel, dimensions, global, local); });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waits, const cl_event* wait_list,
                     cl_event* event) {
  const size_t one = 1;
  return enqueue(
      Kind::kKernel, event,
      [&](cl_event* slot) { return TAPIBENCH_REAL(clEnqueueTask)(queue, kernel, waits, wait_list, slot); },
      [&](Record& record) { describe_launch(record, queue, kernel, 1, &one, &one); });
}
