#pragma once

#include <map>
#include <utility>
#include <vector>

#include "harness/lanes/dual_buffer.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::lanes {

/// One stage, wired to a lane's buffers once, so that running it adds next to nothing to OpenCV's own time.
class StageCall {
 public:
  StageCall(const spec::Case& pipeline, const spec::Stage& stage, Side side, bool fresh,
            std::vector<DualBuffer>& buffers, ops::SharedObjects& objects);

  void run();
  /// Forgets the op's object, and with it the frames that it has seen.
  void reset();
  /// What an unchecked kernel's result is on Mat, in place of zeros.
  void stand_in(size_t result, const cv::Mat& content) { stand_ins_[result] = content.clone(); }

  Side side() const { return side_; }
  /// The buffers that it reads, and the side on which it reads each.
  const std::vector<std::pair<int, Side>>& needs() const { return needs_; }
  /// Where the next run writes a result.
  DualBuffer& destination(size_t result) {
    return is_fresh(result) ? fresh_[result] : buffers_[stage_.results[result]];
  }

 private:
  ops::Slot operand(const ops::Value& value, Side side, DualBuffer& literal);
  ops::Slot array(const ops::Param& param, const ops::Value& value, DualBuffer& literal);
  ops::Slot slot_of(int buffer, DualBuffer& dual, Side side) const;
  void compute_values();
  ops::Holds holds(int buffer) const { return case_.buffers[buffer].holds; }
  bool is_fresh(size_t result) const { return !fresh_.empty() && !is_on_host(holds(stage_.results[result])); }

  const spec::Case& case_;
  const spec::Stage& stage_;
  Side side_;
  std::vector<DualBuffer>& buffers_;
  std::vector<std::pair<int, Side>> needs_;
  std::vector<DualBuffer> literals_;
  std::vector<DualBuffer> fresh_;
  std::map<size_t, cv::Mat> stand_ins_;
  bool computes_values_;
  std::vector<ops::Value> values_;
  ops::Call call_;
  ops::Kept* shared_;  ///< Null if its object is its own.
};

}  // namespace tapibench::lanes
