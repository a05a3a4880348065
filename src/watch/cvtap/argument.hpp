#pragma once

#include <array>
#include <opencv2/core.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "pipeline/ops/pixel_hash.hpp"
#include "watch/cvtap/events.hpp"

namespace tapibench::cvtap {

/// An argument of a wrapped call, whatever its type. Making one calls nothing of OpenCV's.
struct Argument {
  enum class Is {
    kUnknown,
    kNumbers,
    kText,
    kObject,
    kArray,
    kMat,
    kUMat,
    kMats,
    kRects,
    kKeyPoints,
    kMatches,
    kNeighbours,
    kDoubleAt,
    kPointAt
  };

  Is is = Is::kUnknown;
  const void* at = nullptr;
  bool is_read = true;
  bool is_written = false;
  size_t count = 0;  ///< Of numbers, or of Mats.
  std::array<double, 24> numbers;
};

/// How an array is read for a recording.
struct Reading {
  enum class Part {
    kAll,
    kIfView,    ///< Of an output before the call: only a view's parent has pixels that last.
    kIdentity,  ///< For a call that has no wrapper: its storage, and the hash of a Mat that is read.
  };
  Part part = Part::kAll;
  uint64_t lap = 0;
  uint64_t most_bytes = 0;  ///< Pixels are kept while the file stays within this.
};

/// Where the pixels plug-in puts what it reads.
struct PixelSink {
  void (*log)(const Value&);
  void (*store)(Value, const ops::PixelRows&, std::string_view numbers, const Reading&);  ///< store_pixels.
};
/// What that plug-in exports. It logs an array's Values, and keeps their pixels.
using NotePixels = void(const Argument& argument, Value value, Reading reading, PixelSink sink);

template <class... Numbers>
Argument numbers_argument(Numbers... numbers) {
  Argument made;
  made.is = Argument::Is::kNumbers;
  ((made.numbers[made.count++] = static_cast<double>(numbers)), ...);
  return made;
}

template <class Type>
Argument argument_of(Type& value) {
  using Plain = std::remove_cv_t<Type>;
  using Is = Argument::Is;
  constexpr bool kIsWritten = !std::is_const_v<Type>;
  const auto at = [](Is is, const void* place, bool is_read, bool is_written) {
    Argument made;
    made.is = is;
    made.at = place;
    made.is_read = is_read;
    made.is_written = is_written;
    return made;
  };
  if constexpr (std::is_base_of_v<cv::_InputArray, Plain>) {
    return at(Is::kArray, &value, !std::is_same_v<Plain, cv::_OutputArray>,
              !std::is_same_v<Plain, cv::_InputArray>);
  } else if constexpr (std::is_same_v<Plain, cv::Mat> || std::is_same_v<Plain, cv::UMat>) {
    return at(std::is_same_v<Plain, cv::Mat> ? Is::kMat : Is::kUMat, &value, true, kIsWritten);
  } else if constexpr (std::is_same_v<Plain, cv::Mat*> || std::is_same_v<Plain, const cv::Mat*>) {
    return at(Is::kMats, value, std::is_same_v<Plain, const cv::Mat*>, std::is_same_v<Plain, cv::Mat*>);
  } else if constexpr (std::is_same_v<Plain, std::vector<cv::Rect>>) {
    return at(Is::kRects, &value, !kIsWritten, kIsWritten);
  } else if constexpr (std::is_same_v<Plain, std::vector<cv::KeyPoint>>) {
    return at(Is::kKeyPoints, &value, !kIsWritten, kIsWritten);
  } else if constexpr (std::is_same_v<Plain, std::vector<cv::DMatch>>) {
    return at(Is::kMatches, &value, !kIsWritten, kIsWritten);
  } else if constexpr (std::is_same_v<Plain, std::vector<std::vector<cv::DMatch>>>) {
    return at(Is::kNeighbours, &value, !kIsWritten, kIsWritten);
  } else if constexpr (std::is_same_v<Plain, std::string>) {
    return at(Is::kText, &value, true, false);
  } else if constexpr (std::is_same_v<Plain, double*> || std::is_same_v<Plain, cv::Point*>) {
    return at(std::is_same_v<Plain, double*> ? Is::kDoubleAt : Is::kPointAt, value, false, true);
  } else if constexpr (std::is_pointer_v<Plain>) {
    return at(Is::kObject, value, true, false);
  } else if constexpr (std::is_arithmetic_v<Plain> || std::is_enum_v<Plain>) {
    return numbers_argument(value);
  } else if constexpr (std::is_same_v<Plain, cv::Size>) {
    return numbers_argument(value.width, value.height);
  } else if constexpr (std::is_same_v<Plain, cv::Point> || std::is_same_v<Plain, cv::Point2f>) {
    return numbers_argument(value.x, value.y);
  } else if constexpr (std::is_same_v<Plain, cv::Rect>) {
    return numbers_argument(value.x, value.y, value.width, value.height);
  } else if constexpr (std::is_same_v<Plain, cv::Scalar>) {
    return numbers_argument(value.val[0], value.val[1], value.val[2], value.val[3]);
  } else if constexpr (std::is_same_v<Plain, cv::TermCriteria>) {
    return numbers_argument(value.type, value.maxCount, value.epsilon);
  } else if constexpr (std::is_same_v<Plain, cv::RotatedRect>) {
    return numbers_argument(value.center.x, value.center.y, value.size.width, value.size.height, value.angle);
  } else if constexpr (std::is_same_v<Plain, cv::Moments>) {
    return numbers_argument(value.m00, value.m10, value.m01, value.m20, value.m11, value.m02, value.m30,
                            value.m21, value.m12, value.m03);
  } else if constexpr (std::is_same_v<Plain, std::vector<int>> || std::is_same_v<Plain, std::vector<float>>) {
    Argument made = numbers_argument();
    for (; made.count < std::min(value.size(), made.numbers.size()); ++made.count)
      made.numbers[made.count] = value[made.count];
    return made.count == value.size() ? made : at(Is::kUnknown, nullptr, false, false);
  } else {  // A cv::Ptr.
    return at(Is::kObject, value.get(), true, false);
  }
}

}  // namespace tapibench::cvtap
