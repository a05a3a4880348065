#pragma once

// OpenCL's own interface, for a process in which tapibench has no OpenCV.

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/os/interposing.hpp"

/// The runtime's function of this name.
#define TAPIBENCH_CL(name)                                                                             \
  ([] {                                                                                                \
    static const auto function = reinterpret_cast<decltype(&(name))>(binding::opencl_function(#name)); \
    return function;                                                                                   \
  }())

namespace tapibench::binding {

/// Of the runtime that the first Context has loaded. Throws std::runtime_error, as does everything here.
void* opencl_function(const char* name);
/// Throws unless the status is success. `doing` follows "could not".
void require_success(cl_int status, const char* doing);

class StagingArea;

/// A device that is open. It is never closed, and any thread may use it.
class Context {
 public:
  /// `runtime` is the path of OpenCL's loader. `index` counts over all platforms. Unless `adopted` is null,
  /// that context of the program's is used, which must be of this device.
  Context(const std::string& runtime, int index, const std::string& name, cl_context adopted);

  cl_context handle() const { return context_; }
  cl_device_id device() const { return device_; }
  template <class Value>
  Value info(cl_device_info which) const {
    Value value{};
    TAPIBENCH_CL(clGetDeviceInfo)(device_, which, sizeof value, &value, nullptr);
    return value;
  }
  /// Each source is built once.
  cl_program program_of(const std::string& source);
  StagingArea& staging() const { return *staging_; }

  os::SignalHandlers signal_handlers;
  std::atomic<size_t> allocated_bytes{0};

 private:
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  StagingArea* staging_ = nullptr;  ///< Its threads never end, so it is never destroyed.
  std::mutex mutex_;
  std::map<std::string, cl_program> programs_;
};

using Queue = std::unique_ptr<_cl_command_queue, void (*)(cl_command_queue)>;
Queue make_queue(const Context& context);

/// Memory of the device's. The driver keeps it until the work that is queued on it is done.
class Buffer {
 public:
  Buffer(Context& context, size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE);
  /// Of the program's. It must outlast the work that is queued on it.
  explicit Buffer(cl_mem borrowed) : memory_(borrowed) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  cl_mem handle() const { return memory_; }
  size_t bytes() const { return bytes_; }

 private:
  Context* owner_ = nullptr;
  size_t bytes_ = 0;
  cl_mem memory_;
};

}  // namespace tapibench::binding
