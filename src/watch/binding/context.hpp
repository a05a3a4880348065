#pragma once

// A device, by OpenCL or by CUDA, for a process in which tapibench has no OpenCV. Everything here throws
// std::runtime_error.

#include <atomic>
#include <memory>
#include <optional>

#include "core/os/interposing.hpp"
#include "runtime/executor.hpp"

namespace tapibench::binding {

/// Rows in a buffer of the device's.
struct BufferRows {
  void* buffer;  ///< A cl_mem, or CUDA's address.
  size_t offset;
  size_t step;
};

struct KernelImage {
  BufferRows rows;
  bool has_place;
};

/// It is launched on the queue that has built it.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void launch(size_t groups, const std::vector<KernelImage>& images,
                      const std::vector<runtime::NumberArgument>& numbers) = 0;
};

/// One thread at a time may use it.
class Queue {
 public:
  virtual ~Queue() = default;
  virtual std::unique_ptr<Kernel> build(const std::string& name, const std::string& source,
                                        int group_size) = 0;
  /// It does not block, since NVIDIA's driver would serve no other thread meanwhile.
  virtual void transfer(const BufferRows& image, const runtime::Layout& shape, char* on_host, size_t step,
                        bool is_upload) = 0;
  virtual void copy(const BufferRows& from, const BufferRows& to, const runtime::Layout& shape) = 0;
  virtual void finish() = 0;

  /// On CUDA, the work between these two goes to a stream of the program's, if one is given.
  virtual void begin(std::optional<void*> /*stream*/) {}
  virtual void end() {}
};

class StagingArea;

/// A device that is open. It is never closed, and any thread may use it.
class Context {
 public:
  virtual ~Context() = default;

  virtual std::unique_ptr<Queue> make_queue() = 0;
  /// The driver keeps it until the work that is queued on it is done.
  virtual std::shared_ptr<void> allocate(size_t bytes) = 0;
  /// Host memory that the device reaches at its full rate.
  virtual std::shared_ptr<void> pin(size_t bytes) = 0;
  virtual size_t memory_bytes() const = 0;
  virtual bool keeps_denormals() const = 0;
  /// Whether the host and the device have one memory, and that is not to be ignored.
  virtual bool shares_memory() const = 0;
  /// Then a buffer is an address, and kernels can take pinned memory where it lies.
  virtual bool is_cuda() const { return false; }
  /// Waits for all its queues, the program's too. Only CUDA can.
  virtual void finish_all() { throw std::logic_error("only CUDA can wait for a whole context"); }

  StagingArea* staging = nullptr;  ///< Its threads never end, so it is never destroyed.
  os::SignalHandlers signal_handlers;
  std::atomic<size_t> allocated_bytes{0};
};

/// `runtime` is the path of OpenCL's loader. `index` counts over all platforms. Unless `adopted` is null,
/// that cl_context of the program's is used, which must be of this device.
std::unique_ptr<Context> open_opencl(const std::string& runtime, int index, const std::string& name,
                                     void* adopted);
/// In the context that CUDA's runtime uses, and with it PyTorch.
std::unique_ptr<Context> open_cuda(int index, const std::string& name);

/// Memory of the device's.
class Buffer {
 public:
  Buffer(Context& context, size_t bytes) : owner_(&context), bytes_(bytes), memory_(context.allocate(bytes)) {
    context.allocated_bytes += bytes;
  }
  /// Of the program's. It must outlast the work that is queued on it.
  Buffer(const Context& context, void* borrowed)
      : address_(context.is_cuda() ? reinterpret_cast<uintptr_t>(borrowed) : 0),
        memory_(std::shared_ptr<void>(), borrowed) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (owner_ != nullptr) owner_->allocated_bytes -= bytes_;
  }

  void* handle() const { return memory_.get(); }
  size_t bytes() const { return bytes_; }
  /// 0, unless it may be less aligned than a buffer of the driver's own.
  uintptr_t address() const { return address_; }

 private:
  Context* owner_ = nullptr;
  size_t bytes_ = 0;
  uintptr_t address_ = 0;
  std::shared_ptr<void> memory_;
};

}  // namespace tapibench::binding
