#pragma once

#include <optional>

#include "harness/lanes/device_memory.hpp"
#include "runtime/transfers.hpp"

namespace tapibench::lanes {

/// An image's way to and from the host, on a compiled lane.
class HostCopy {
 public:
  enum class Way { kOrdinary, kPinned, kMapped };

  HostCopy(Way way, runtime::Transfers& transfers) : way_(way), transfers_(transfers) {}

  /// The Mat to write a frame into.
  cv::Mat& open(const cv::UMat& device) {
    if (way_ == Way::kMapped && host_.empty()) host_ = device.getMat(cv::ACCESS_RW);
    if (way_ == Way::kPinned && !pinned_) {
      const cv::UMat padded = parent_of(device);
      host_ = pinned_.emplace(padded.total() * padded.elemSize())
                  .as_image(padded.size(), padded.type())
                  .colRange(0, device.cols);
    }
    return host_;
  }
  // Padding is copied too, which keeps a transfer in one piece.
  void upload(cv::UMat& device) {
    if (way_ == Way::kOrdinary) transfers_.upload(host_, device);
    if (way_ == Way::kPinned) parent_of(host_).copyTo(parent_of(device));
    close();
  }
  void download(const cv::UMat& device) {
    if (way_ == Way::kOrdinary) transfers_.download(device, host_);
    if (way_ == Way::kPinned) parent_of(device).copyTo(parent_of(open(device)));
    if (way_ == Way::kMapped) host_ = device.getMat(cv::ACCESS_READ);
  }
  void close() {
    if (way_ == Way::kMapped) host_.release();
  }
  /// The frame as it was uploaded; empty if that lies in the device's own memory.
  const cv::Mat& uploaded() const { return host_; }
  size_t pinned_bytes() const { return pinned_ ? pinned_->bytes() : 0; }
  size_t bytes() const {
    return way_ == Way::kMapped ? 0 : host_.total() * host_.elemSize1() * host_.channels();
  }

 private:
  Way way_;
  runtime::Transfers& transfers_;
  std::optional<runtime::PinnedMemory> pinned_;
  cv::Mat host_;
};

}  // namespace tapibench::lanes
