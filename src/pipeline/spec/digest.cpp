#include "pipeline/spec/digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "pipeline/ops/param.hpp"
#include "pipeline/spec/random.hpp"

namespace tapibench::spec {

void Digest::add(const cv::Mat& image) {
  const auto absorb = [this](const void* bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof state_) {
      uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + at, std::min(sizeof word, size - at));
      state_ = Random::mix(state_ + word + 1);
    }
  };
  const std::string shape = fmt::format("{}x{} {}", image.cols, image.rows, ops::type_name(image.type()));
  absorb(shape.data(), shape.size());
  for (int y = 0; y < image.rows; ++y) absorb(image.ptr(y), image.cols * image.elemSize());
}

std::string Digest::text() const { return fmt::format("mix64:{:016x}", state_); }

std::string cache_name_of(std::string bytes) {
  Digest digest;
  digest.add(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()));
  const std::string text = digest.text();
  return text.substr(text.find(':') + 1);
}

}  // namespace tapibench::spec
