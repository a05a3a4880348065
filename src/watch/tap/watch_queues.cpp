// Start-up, queues, and waits for them.
#include <array>
#include <vector>

#include "watch/tap/recorder.hpp"

using namespace tapibench::tap;

namespace {

template <class Call>
cl_int wait(const char* name, Call call) {
  Recorder& recorder = Recorder::get();
  const bool observing = recorder.observing();
  const int64_t start_ns = observing ? now_ns() : 0;
  const cl_int status = call();
  if (!observing && status == CL_SUCCESS) return status;
  Record record = recorder.begin(Kind::kWait);
  if (observing) record.start_ns = start_ns;
  record.status = status;
  record.blocking = true;
  set_name(record, name);
  recorder.emit(record);
  recorder.after_wait();
  return status;
}

/// The first of these calls also loads the runtime.
template <class Call>
auto start_up(const char* name, Call call) {
  Recorder& recorder = Recorder::get();
  Record record = recorder.begin(Kind::kStartup);
  const auto result = call();
  record.end_ns = now_ns();
  set_name(record, name);
  if (recorder.observing()) recorder.emit(record);
  return result;
}

template <class Call>
cl_command_queue make_queue(cl_device_id device, Call call) {
  Recorder& recorder = Recorder::get();
  Record record = recorder.begin(Kind::kQueue);
  cl_command_queue queue = call(recorder.observing() ? CL_QUEUE_PROFILING_ENABLE : 0);
  record.end_ns = now_ns();
  std::array<char, 1024> name{};
  clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
  set_name(record, name.data());
  recorder.emit(record);
  return queue;
}

using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

}  // namespace

#define START_UP(name, ...) start_up(#name, [&] { return TAPIBENCH_REAL(name)(__VA_ARGS__); })

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  return START_UP(clGetPlatformIDs, room, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
  return START_UP(clGetDeviceIDs, platform, type, room, devices, count);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, Notify notify, void* data, cl_int* status) {
  return START_UP(clCreateContext, properties, count, devices, notify, data, status);
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   Notify notify, void* data, cl_int* status) {
  return START_UP(clCreateContextFromType, properties, type, notify, data, status);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  return make_queue(device, [&](cl_command_queue_properties profiling) {
    return TAPIBENCH_REAL(clCreateCommandQueue)(context, device, properties | profiling, status);
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties, cl_int* status) {
  return make_queue(device, [&](cl_command_queue_properties profiling) {
    std::vector<cl_queue_properties> pairs = {CL_QUEUE_PROPERTIES, profiling};
    for (const cl_queue_properties* pair = properties; pair != nullptr && *pair != 0; pair += 2)
      *pair == CL_QUEUE_PROPERTIES ? void(pairs[1] |= pair[1])
                                   : void(pairs.insert(pairs.end(), pair, pair + 2));
    pairs.push_back(0);
    return TAPIBENCH_REAL(clCreateCommandQueueWithProperties)(
        context, device, profiling != 0 ? pairs.data() : properties, status);
  });
}

cl_int clFinish(cl_command_queue queue) {
  return wait("clFinish", [&] { return TAPIBENCH_REAL(clFinish)(queue); });
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return wait("clWaitForEvents", [&] { return TAPIBENCH_REAL(clWaitForEvents)(count, events); });
}
