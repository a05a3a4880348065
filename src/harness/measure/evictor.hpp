#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>

#include "harness/lanes/hand_written_kernel.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

/// Empties the caches, by reading memory that is twice their size.
class Evictor {
 public:
  explicit Evictor(Progress& progress) : progress_(progress) {}

  void evict(bool on_device);

 private:
  void open_device();

  Progress& progress_;
  cv::Mat host_;
  cv::UMat device_;
  std::optional<runtime::OpenCvKernel> kernel_;
};

}  // namespace tapibench::measure
