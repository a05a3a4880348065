#pragma once

#include <cuda_runtime_api.h>
#include <npp.h>

#include "harness/peers/filters.hpp"

namespace tapibench::peer::npp {

/// These throw unless the call succeeded.
void check(cudaError_t status);
void check(NppStatus status);

/// An image as NPP's functions take it.
struct View {
  Npp8u* data = nullptr;
  int step = 0;
  NppiSize size{};
  int channels = 1;

  Npp32f* floats() const { return reinterpret_cast<Npp32f*>(data); }
  NppiRect whole() const { return {0, 0, size.width, size.height}; }
  /// With each channel as a pixel, for work that treats them alike.
  NppiSize elements() const { return {size.width * channels, size.height}; }
};

/// A stage, and the memory for its ways, which lasts as long as the library.
class Stage : public Call {
 public:
  using Blocks = std::vector<std::shared_ptr<void>>;
  Stage(const Call& call, const NppStreamContext& stream, Blocks& blocks)
      : Call(call), context(stream), blocks_(blocks) {}

  View in(size_t index = 0) const;
  View out(size_t index = 0) const;
  Npp8u* scratch(size_t bytes) const;
  /// With aligned rows.
  View scratch(NppiSize size, int type) const;
  template <class T>
  const T* on_device(const std::vector<T>& values) const {
    Npp8u* const memory = scratch(values.size() * sizeof(T));
    check(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return reinterpret_cast<const T*>(memory);
  }
  /// Pinned memory, into which a reduction writes, so that the host has its number without a copy.
  void* pinned(size_t bytes) const;

  const NppStreamContext context;

 private:
  Blocks& blocks_;
};

using Ways = std::vector<Way>;
using Rules = std::map<std::string, Ways (*)(const Stage&)>;
Rules pointwise_rules();
Rules neighbourhood_rules();

}  // namespace tapibench::peer::npp
