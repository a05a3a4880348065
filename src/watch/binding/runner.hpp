#pragma once

#include "watch/binding/device.hpp"

namespace tapibench::binding {

/// An image, or a row of doubles, in Python's memory. python/tapibench/_binding.py packs it alike.
struct Array {
  enum class Role : int64_t {
    kImage,
    kNumbers,
    kMatrix,   ///< Both.
    kContent,  ///< An image that is read only when the states start anew.
  };

  char* data;
  int64_t step;
  int64_t cols;
  int64_t rows;
  int64_t depth;
  int64_t channels;
  int64_t element_bytes;
  Role role;
  /// If it is not null, the pixels cross the bus through this, in another thread.
  Device::Image* staged;
  /// If it is not null, the pixels are not at `data`, but start at this cl_mem or address of the program's.
  void* on_device;

  runtime::Layout shape() const;
  Device::HostImage pixels() const {
    return {{std::shared_ptr<char>(), data}, 0, static_cast<size_t>(step), shape()};
  }
  Device::Image pixels_in(const Context& context, void* buffer) const {
    return {std::make_shared<Buffer>(context, buffer), 0, static_cast<size_t>(step), shape()};
  }
  /// Whether both are on the device, and may have the same bytes there.
  bool overlaps(const Array& other, const Context& context) const;
  void take_shape(const runtime::Layout& layout);
};

/// Makes a call that the program leaves to OpenCV. It points each of the results at its content. Returns 0 if
/// it has.
using MakeCall = int (*)(int index, Array* reads, int read_count, Array* results, int result_count);

/// Gives the outputs, and the inputs of kContent that have no data, the shapes that the other inputs lead to.
/// An output of numbers gets those, unless they depend on pixels: it then has no columns. Throws
/// std::invalid_argument if OpenCV would refuse the inputs.
void foresee(const runtime::Program& program, Array* inputs, Array* outputs);

/// Where a frame's work is queued. python/tapibench/_binding.py packs it alike.
struct Ordering {
  enum class Way : int64_t {
    kOwnQueue,
    kStreamAndWait,
    kStream,  ///< It waits only if the host has to.
  };
  Way way;
  void* stream;  ///< The caller's cudaStream_t.

  std::optional<void*> borrowed() const {
    return way == Way::kOwnQueue ? std::nullopt : std::optional(stream);
  }
};

/// A program with its kernels, its scratch and its states. One thread at a time may use it.
class Runner {
 public:
  Runner(Context& context, const runtime::Program& program, size_t most_bytes);

  /// Runs a frame. An output without data or staging only gets its shape, and can then be
  /// delivered.
  void run(Array* inputs, Array* outputs, bool starts_anew, MakeCall make_call, const Ordering& ordering);
  void deliver(size_t output, Array& array);

 private:
  using Executor = runtime::Executor<Device>;

  void run_frame(Array* inputs, Array* outputs, bool starts_anew, MakeCall make_call);
  void keep_result(size_t output, Array& array);

  Device device_;
  Executor executor_;
  bool has_run_ = false;
  /// By output: what the last frame has left to be delivered.
  std::vector<Device::HostImage> kept_;
};

}  // namespace tapibench::binding
