#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>

namespace tapibench::spec {

/// A 64-bit hash of images' sizes, types and pixels. It tells inputs apart; it is not cryptographic.
/// Saved pipelines and results hold these, so it must never change.
class Digest {
 public:
  void add(const cv::Mat& image);
  std::string text() const;

 private:
  uint64_t state_ = 0;
};

/// The digest of some bytes, as a name for a file in a cache.
std::string cache_name_of(std::string bytes);

}  // namespace tapibench::spec
