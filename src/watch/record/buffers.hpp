#pragma once

#include <string>
#include <vector>

#include "watch/record/arguments.hpp"

namespace tapibench::watch {

/// Follows content through a program's memory. The pixels' hash says what an array holds, and its address
/// tells equal ones apart.
class Buffers {
 public:
  struct Buffer {
    std::string name;
    cv::Mat content;
    uint64_t hash = 0;
    std::string writer;  ///< The place of the call that last wrote it; empty for an input.
    int input = -1;
    bool is_list = false;
    bool is_read = false;  ///< Since it was last written.
    bool is_downloaded = false;
    bool is_set_up = false;  ///< Set-up was the last to write it.
    bool has_history = false;
    std::map<std::array<int, 4>, std::string> views;
  };
  struct Match {
    size_t buffer = 0;
    bool is_copy = false;             ///< It is at an address that no call of OpenCV's has filled.
    std::optional<cv::Rect> slice{};  ///< It is a header that the program made over part of the buffer.
  };

  /// The name is made unique.
  size_t add(const std::string& name, const Array& array);
  /// From now on, the array's address stands for the buffer.
  void place(size_t buffer, const Array& array);
  void write(size_t buffer, const Array& array, const std::string& writer);
  std::optional<Match> find(const Array& array) const;
  /// The buffer that was last at the array's address, if it has that shape.
  std::optional<size_t> at(const Array& array) const;
  /// The buffer that held this content, before a call changed it in place.
  std::optional<size_t> former_holder(const Array& array) const;
  std::string unique(const std::string& name);

  Buffer& operator[](size_t index) { return buffers_[index]; }
  size_t size() const { return buffers_.size(); }

 private:
  struct Place {
    size_t buffer = 0;
    int step = 0;
  };

  std::optional<Match> find_slice(const Array& array, uint64_t start, const Place& place) const;

  std::vector<Buffer> buffers_;
  std::map<uint64_t, Place> places_;
  std::map<uint64_t, size_t> former_;
  Names names_ = {"none", "null", "true", "false", "min", "max", "abs", "pi"};
};

}  // namespace tapibench::watch
