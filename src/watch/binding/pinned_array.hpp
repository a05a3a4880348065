#pragma once

#include "watch/binding/context.hpp"

namespace tapibench::binding {

/// Host memory that the device reaches at its full rate.
class PinnedArray {
 public:
  /// Of the program's, a forked child gets a copy of its own in the same place.
  enum class Owner { kProgram, kLibrary };

  PinnedArray(Context& context, size_t bytes, Owner owner);
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  ~PinnedArray();

  /// Whether that lies in one of the program's.
  static bool holds(void* address);

  void* data() const { return start_; }
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_;
  std::shared_ptr<void> memory_;
  void* start_;  ///< The first whole page in that.
};

}  // namespace tapibench::binding
