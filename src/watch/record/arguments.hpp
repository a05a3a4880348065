#pragma once

#include <map>
#include <vector>

#include "pipeline/ops/op.hpp"
#include "watch/record/take.hpp"

namespace tapibench::watch {

/// An array that a call read or wrote.
struct Array {
  Value value;          ///< For a list of contours, the first of them, with a hash of all.
  cv::Mat whole;        ///< The parent's pixels, or a list as a column.
  size_t position = 0;  ///< Among the step's values.

  cv::Rect rect() const { return {value.x, value.y, value.cols, value.rows}; }
  bool is_view() const { return is_image() && rect().size() != whole.size(); }
  bool is_image() const { return value.form == Value::Form::kMat || value.form == Value::Form::kUMat; }
};

/// Whether the step only moves a whole image between the host and the device.
bool is_whole_transfer(const Log& log, const Step& step);

/// A step's values, in the terms of its op's declaration.
struct Arguments {
  struct Result {
    std::optional<Array> before;  ///< If the call may have used what was there.
    Array after;
    bool was_empty = false;
  };

  /// Throws Inexpressible.
  Arguments(const Log& log, int process, const Step& step, const ops::Op& op);

  std::vector<Array> operands;
  std::vector<Result> results;
  std::map<int, Array> params;  ///< By their place in the op.
  uint64_t object = 0;          ///< The address of a method's object.
};

}  // namespace tapibench::watch
