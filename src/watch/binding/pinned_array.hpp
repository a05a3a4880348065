#pragma once

#include "watch/binding/opencl.hpp"

namespace tapibench::binding {

/// Host memory that the device reaches at its full rate. A forked child gets a copy of its own in the same
/// place.
class PinnedArray {
 public:
  PinnedArray(Context& context, size_t bytes);
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  ~PinnedArray();

  void* data() const { return start_; }

 private:
  Queue queue_;
  Buffer buffer_;
  void* mapped_;
  void* start_;  ///< The first whole page in that.
};

}  // namespace tapibench::binding
