#pragma once

// NVIDIA's driver API, as CUDA 11.4 has it. It is loaded at run time, so a build needs no toolkit. This file
// and the others of the namespace `cuda` need no OpenCV.

#include <atomic>
#include <memory>
#include <stdexcept>

#include "runtime/cuda_system.hpp"

namespace tapibench {
namespace runtime {
namespace cuda {

using Status = int;
// A context, a stream, a module, a function, a graph or a node.
using Handle = void*;
// The host and the device have one space of addresses, so each is a pointer here.
using Address = void*;

// As the driver numbers a version: 1000 times the major, and 10 times the minor.
const int kOldestVersion = 11040;

enum class Attribute {
  kThreadsInBlock = 1,
  kSharedBytesOfBlock = 8,
  kRegistersOfBlock = 12,
  kClockKilohertz = 13,
  kMultiprocessors = 16,
  kIsIntegrated = 18,
  kMajor = 75,
  kMinor = 76,
};
enum class Side { kHost, kDevice };

// CUDA_MEMCPY2D.
struct RowsCopy {
  struct End {
    End(Address start, size_t row_step) : address(start), step(row_step) {}

    size_t x = 0;
    size_t y = 0;
    int memory_type = 4;  // CU_MEMORYTYPE_UNIFIED: the driver tells from the address.
    Address on_host = nullptr;
    Address address;
    Handle array = nullptr;
    size_t step;
  };
  End from;
  End to;
  size_t row_bytes;
  size_t rows;
};

// CUDA_KERNEL_NODE_PARAMS.
struct KernelNode {
  Handle function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void** parameters;
  void** extra;
};

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One of a library's functions. Throws if it has none of that name.
class Symbol {
 public:
  Symbol(void* library, const char* name) : address_(find_symbol(library, name)) {
    if (address_ == nullptr)
      throw Error(std::string("this CUDA has no ") + name + "; install CUDA 11.4 or newer");
  }
  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

struct Driver {
  explicit Driver(void* loaded) : library(loaded) {}
  Symbol find(const char* name) const { return {library, name}; }

  void* library;
  // While kernels are timed one by one, each launch starts at once, and no graph is made.
  std::atomic<bool> disables_batching{false};

  Status (*init)(unsigned) = find("cuInit");
  Status (*get_version)(int*) = find("cuDriverGetVersion");
  Status (*get_error_name)(Status, const char**) = find("cuGetErrorName");
  Status (*get_attribute)(int*, Attribute, int) = find("cuDeviceGetAttribute");
  Status (*get_name)(char*, int, int) = find("cuDeviceGetName");
  Status (*get_memory_bytes)(size_t*, int) = find("cuDeviceTotalMem_v2");

  Status (*retain_primary_context)(Handle*, int) = find("cuDevicePrimaryCtxRetain");
  Status (*get_context)(Handle*) = find("cuCtxGetCurrent");
  Status (*set_context)(Handle) = find("cuCtxSetCurrent");
  Status (*get_device)(int*) = find("cuCtxGetDevice");
  Status (*finish_context)() = find("cuCtxSynchronize");

  Status (*allocate)(Address*, size_t) = find("cuMemAlloc_v2");
  Status (*release)(Address) = find("cuMemFree_v2");
  Status (*allocate_pinned)(Address*, size_t, unsigned) = find("cuMemHostAlloc");
  Status (*release_pinned)(Address) = find("cuMemFreeHost");
  Status (*copy)(Address, Address, size_t, Handle) = find("cuMemcpyAsync");
  Status (*copy_rows)(const RowsCopy*, Handle) = find("cuMemcpy2DAsync_v2");
  Status (*fill_rows)(Address, size_t, unsigned char, size_t, size_t, Handle) = find("cuMemsetD2D8Async");

  Status (*load_module)(Handle*, const void*) = find("cuModuleLoadData");
  Status (*unload_module)(Handle) = find("cuModuleUnload");
  Status (*get_function)(Handle*, Handle, const char*) = find("cuModuleGetFunction");
  Status (*get_function_attribute)(int*, int, Handle) = find("cuFuncGetAttribute");
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
                   void**, void**) = find("cuLaunchKernel");

  Status (*create_stream)(Handle*, unsigned) = find("cuStreamCreate");
  Status (*destroy_stream)(Handle) = find("cuStreamDestroy_v2");
  Status (*finish_stream)(Handle) = find("cuStreamSynchronize");
  Status (*is_capturing)(Handle, int*) = find("cuStreamIsCapturing");

  Status (*create_event)(Handle*, unsigned) = find("cuEventCreate");
  Status (*destroy_event)(Handle) = find("cuEventDestroy_v2");
  Status (*record_event)(Handle, Handle) = find("cuEventRecord");
  Status (*finish_event)(Handle) = find("cuEventSynchronize");
  Status (*queue_wait)(Handle, Handle, unsigned) = find("cuStreamWaitEvent");

  Status (*create_graph)(Handle*, unsigned) = find("cuGraphCreate");
  Status (*destroy_graph)(Handle) = find("cuGraphDestroy");
  Status (*add_node)(Handle*, Handle, const Handle*, size_t,
                     const KernelNode*) = find("cuGraphAddKernelNode");
  Status (*instantiate)(Handle*, Handle, unsigned long long) = find("cuGraphInstantiateWithFlags");
  Status (*destroy_instance)(Handle) = find("cuGraphExecDestroy");
  Status (*update_node)(Handle, Handle, const KernelNode*) = find("cuGraphExecKernelNodeSetParams");
  Status (*launch_graph)(Handle, Handle) = find("cuGraphLaunch");

  std::string name_of(Status status) const {
    const char* name = nullptr;
    return get_error_name(status, &name) == 0 ? name : "CUDA error " + std::to_string(status);
  }
};

const char* const kDriverLibrary = "libcuda.so.1";

// Throws if there is none, or if it has no device.
inline Driver& driver() {
  static Driver* const loaded = [] {
    void* const library = open_library(kDriverLibrary);
    if (library == nullptr) throw Error(std::string("there is no NVIDIA driver (") + kDriverLibrary + ")");
    std::unique_ptr<Driver> found(new Driver(library));
    if (const Status status = found->init(0))
      throw Error("NVIDIA's driver does not start (" + found->name_of(status) +
                  "); check CUDA_VISIBLE_DEVICES, and on a Jetson that you are in the group `video`");
    return found.release();  // A static object of the program's may use it until the process ends.
  }();
  return *loaded;
}

// Throws "CUDA could not ACTION".
inline void require(Status status, const char* action) {
  if (status != 0)
    throw Error(std::string("CUDA could not ") + action + " (" + driver().name_of(status) + ")");
}

inline int attribute_of(int device, Attribute which) {
  int value = 0;
  require(driver().get_attribute(&value, which, device), "describe its device");
  return value;
}

inline std::string name_of_device(int device) {
  char name[256] = {};
  require(driver().get_name(name, sizeof name - 1, device), "name its device");
  return name;
}

inline size_t memory_bytes_of(int device) {
  size_t bytes = 0;
  require(driver().get_memory_bytes(&bytes, device), "describe its device");
  return bytes;
}

inline int driver_version() {
  int version = 0;
  require(driver().get_version(&version), "give its version");
  return version;
}

// The context that this thread uses; null if it has none.
inline Handle current_context() {
  Handle context = nullptr;
  driver().get_context(&context);
  return context;
}

inline int current_device() {
  int device = 0;
  require(driver().get_device(&device), "name its device");
  return device;
}

// The one that CUDA's runtime uses, and with it PyTorch and cv::cuda. It is never released.
inline Handle primary_context(int device) {
  Handle context = nullptr;
  require(driver().retain_primary_context(&context, device), "open its device");
  return context;
}

// Lends the calling thread a context.
class InContext {
 public:
  explicit InContext(Handle context) : own_(current_context()), is_same_(context == own_) {
    if (!is_same_) driver().set_context(context);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (!is_same_) driver().set_context(own_);
  }

 private:
  Handle own_;
  bool is_same_;
};

using Owned = std::unique_ptr<void, Status (*)(Handle)>;

// It does not wait for the default stream.
inline Owned create_stream() {
  const unsigned non_blocking = 1;
  Handle stream = nullptr;
  require(driver().create_stream(&stream, non_blocking), "make a stream");
  return {stream, driver().destroy_stream};
}

// It orders work, and keeps no time.
inline Owned create_event() {
  const unsigned without_timing = 2;
  Handle event = nullptr;
  require(driver().create_event(&event, without_timing), "make an event");
  return {event, driver().destroy_event};
}

// Memory of the calling thread's context. Any thread may destroy it, which waits for the device.
class Memory {
 public:
  // On the host it is pinned, and kernels can reach it too.
  Memory(size_t bytes, Side side) : context_(current_context()), side_(side) {
    const unsigned portable_and_mapped = 3;
    require(side == Side::kDevice ? driver().allocate(&start_, bytes)
                                  : driver().allocate_pinned(&start_, bytes, portable_and_mapped),
            side == Side::kDevice ? "allocate an image" : "pin memory");
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    const InContext scope(context_);
    driver().finish_context();
    (side_ == Side::kDevice ? driver().release : driver().release_pinned)(start_);
  }

  char* start() const { return static_cast<char*>(start_); }

 private:
  Handle context_;
  Side side_;
  Address start_ = nullptr;
};

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
