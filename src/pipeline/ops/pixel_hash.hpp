#pragma once

// The hashes by which a recording knows pixels again. They need no OpenCV, since a program may have another.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace tapibench::ops {

struct PixelRows {
  const char* data = nullptr;
  size_t step = 0;
  int rows = 0;
  int cols = 0;
  size_t pixel_bytes = 0;
  int type = 0;  ///< As OpenCV numbers it.

  bool is_empty() const { return rows <= 0 || cols <= 0; }
  size_t bytes() const { return pixel_bytes * rows * cols; }
  std::string_view row(int y) const { return {data + y * step, cols * pixel_bytes}; }
  /// The rows without gaps.
  std::string packed() const {
    std::string all;
    all.reserve(bytes());
    for (int y = 0; y < rows; ++y) all += row(y);
    return all;
  }
};

/// 0 if it is empty. A column has the hash of the same pixels in a row.
inline uint64_t hash_of(const PixelRows& pixels) {
  constexpr uint64_t kPrime = 1000003;
  if (pixels.is_empty()) return 0;
  const std::hash<std::string_view> hash_bytes;
  uint64_t hash = pixels.type + 1;
  if (pixels.cols == 1) return hash * kPrime + hash_bytes(pixels.packed());
  for (int y = 0; y < pixels.rows; ++y) hash = hash * kPrime + hash_bytes(pixels.row(y));
  return hash;
}

/// For a row or a column, it does not depend on the order of the pixels.
inline uint64_t hash_in_any_order(const PixelRows& pixels) {
  if (pixels.is_empty() || std::min(pixels.rows, pixels.cols) > 1) return hash_of(pixels);
  const std::string packed = pixels.packed();
  uint64_t sum = 0;
  for (size_t start = 0; start < packed.size(); start += pixels.pixel_bytes)
    sum += std::hash<std::string_view>()(std::string_view(packed).substr(start, pixels.pixel_bytes));
  return sum;
}

}  // namespace tapibench::ops
