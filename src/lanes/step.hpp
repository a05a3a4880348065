#pragma once

#include <utility>
#include <vector>

#include "dual_buffer.hpp"
#include "tapibench/ops/call.hpp"

namespace tapibench::lanes {

/// One stage, wired to a lane's buffers once, so that running it adds next to nothing to OpenCV's own time.
class Step {
 public:
  Step(const spec::Case& pipeline, const spec::Stage& stage, Side side, bool fresh,
       std::vector<DualBuffer>& buffers);

  void run();

  Side side() const { return side_; }
  /// The buffers that it reads, and the side on which it reads each.
  const std::vector<std::pair<int, Side>>& needs() const { return needs_; }
  /// Where the next run writes a result.
  DualBuffer& destination(size_t result) {
    return fresh_.empty() ? buffers_[stage_.results[result]] : fresh_[result];
  }

 private:
  ops::Slot operand(const ops::Value& value, Side side, DualBuffer& literal);
  ops::Slot array(const ops::Param& param, const ops::Value& value, DualBuffer& literal);
  bool holds_scalars(int buffer) const {
    return case_.buffers[buffer].holds == spec::Buffer::Holds::kScalars;
  }

  const spec::Case& case_;
  const spec::Stage& stage_;
  Side side_;
  std::vector<DualBuffer>& buffers_;
  std::vector<std::pair<int, Side>> needs_;
  std::vector<DualBuffer> literals_;
  std::vector<DualBuffer> fresh_;
  ops::Call call_;
};

}  // namespace tapibench::lanes
