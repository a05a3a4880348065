#pragma once

// Arrays in CUDA's memory that other libraries can take over, as DLPack has it.

#include "watch/binding/context.hpp"

namespace tapibench::binding {

/// Allocating is slow, so memory that nothing holds any more is kept for the next array of its size. Whoever
/// had it may have left work on it in some stream, so the context is waited for before it is used again.
std::shared_ptr<Buffer> memory_for_array(Context& context, size_t bytes);

/// DLTensor, without its shape and its strides.
struct TensorHead {
  void* data;
  int32_t device_type;
  int32_t device_index;
  int32_t dimensions;
  uint8_t type_code;
  uint8_t type_bits;
  uint16_t type_lanes;
};

/// A DLManagedTensor that keeps the memory until its deleter is called. `sides` has the shape, and then the
/// strides.
void* make_managed_tensor(std::shared_ptr<Buffer> memory, const TensorHead& head, const int64_t* sides);
/// For a PyCapsule of that: it calls the deleter, unless a library has taken the tensor.
void destroy_capsule(void* capsule);

}  // namespace tapibench::binding
