#pragma once

#include <opencv2/core/mat.hpp>

#include "pipeline/spec/case.hpp"

namespace tapibench::lanes {

enum class Side { kHost, kDevice };

/// One buffer's storage on the host and on the device, and which of the two is current.
struct DualBuffer {
  cv::Mat host;
  cv::UMat device;
  ops::helpers::Lists lists;  ///< In place of both, for a buffer that holds a list.
  cv::Scalar scalar;          ///< Mirrors `host` for a buffer of scalars, so that it can be an operand.
  bool one_number = false;    ///< Which, as an operand, is for all channels.
  bool on_host = false;
  bool on_device = false;
  bool borrows = false;  ///< It reaches the device by getUMat, not by copyTo.
  cv::UMatUsageFlags usage = cv::USAGE_DEFAULT;

  DualBuffer() = default;
  explicit DualBuffer(spec::Usage wanted);

  /// Notes that `side` was written, so that the other is stale.
  void written(Side side) {
    on_host = side == Side::kHost;
    on_device = !on_host;
  }
  /// Makes `side` current, by a transfer if need be.
  void bring(Side side) {
    if (side == Side::kHost ? !on_host && on_device : !on_device && on_host) transfer(side);
  }
  void drop_device();
  /// Takes the content of `other`, on the side where that is current; the device is preferred.
  void copy_from(const DualBuffer& other);
  void mirror_scalar();
  /// After `host` has been given a frame of this input, which may be an argument's numbers.
  void mirror_if_numbers(const spec::Buffer& input);
  /// The host and device memory that it owns. Views own none.
  uint64_t bytes() const;

 private:
  void transfer(Side side);
};

}  // namespace tapibench::lanes
