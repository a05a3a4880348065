// Allocations.
#include "watch/tap/recorder.hpp"

using namespace tapibench::tap;

namespace {

bool shares_memory(cl_context context) {
  std::array<cl_device_id, 16> devices{};
  cl_bool unified = CL_FALSE;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices.data(), nullptr);
  clGetDeviceInfo(devices[0], CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, nullptr);
  return unified != CL_FALSE;
}

/// `size_of` is asked only if the buffer was made.
template <class Call, class Size>
cl_mem allocate(cl_context context, cl_mem_flags flags, size_t asked, cl_int* status_out, Call call,
                Size size_of) {
  Recorder& recorder = Recorder::get();
  const bool observing = recorder.observing();
  Record record = observing ? recorder.begin(Kind::kAllocate) : recorder.label(Kind::kAllocate);
  cl_mem buffer = call(&record.status);
  if (observing) record.end_ns = now_ns();
  if (status_out != nullptr) *status_out = record.status;
  record.bytes = buffer != nullptr ? size_of(buffer) : asked;
  record.buffers[0] = handle_of(buffer);
  record.host_data = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  record.is_shared = observing && buffer != nullptr && shares_memory(context);
  record.borrowed = record.is_shared && (flags & CL_MEM_USE_HOST_PTR) != 0;
  if (buffer != nullptr) recorder.ledger().allocate(record, observing);
  if (buffer != nullptr) recorder.watch_for_free(buffer, record.bytes);
  if (observing || record.status != CL_SUCCESS) recorder.emit(record);
  return buffer;
}

}  // namespace

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  return allocate(
      context, flags, size, status,
      [&](cl_int* into) { return TAPIBENCH_REAL(clCreateBuffer)(context, flags, size, host, into); },
      [&](cl_mem) { return size; });
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  return allocate(
      context, flags, 0, status,
      [&](cl_int* into) { return TAPIBENCH_REAL(clCreateImage)(context, flags, format, shape, host, into); },
      [&](cl_mem image) {
        size_t size = 0;  // An image over a buffer takes no memory of its own.
        if (shape->buffer == nullptr) clGetMemObjectInfo(image, CL_MEM_SIZE, sizeof size, &size, nullptr);
        return size;
      });
}

cl_int clRetainMemObject(cl_mem buffer) {
  Recorder::get().ledger().retain(handle_of(buffer));
  return TAPIBENCH_REAL(clRetainMemObject)(buffer);
}

cl_int clReleaseMemObject(cl_mem buffer) {
  Recorder& recorder = Recorder::get();
  const bool observing = recorder.observing();
  Record record = observing ? recorder.begin(Kind::kRelease) : Record();
  record.buffers[0] = handle_of(buffer);
  const bool freed =
      recorder.ledger().release(record);  // First, since another thread may get the handle next.
  const cl_int status = TAPIBENCH_REAL(clReleaseMemObject)(buffer);
  if (observing && freed) {
    record.end_ns = now_ns();
    recorder.emit(record);
  }
  return status;
}
