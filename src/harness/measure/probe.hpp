#pragma once

#include <deque>
#include <map>

#include "pipeline/ops/call.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::measure {

/// What a stage reads, by buffer, as the Mat lane gives it.
using Contents = std::map<int, cv::Mat>;

/// A stage's call, apart from any lane, whose images and parameters can be changed.
struct Probe {
  const spec::Case& pipeline;
  const spec::Stage& stage;
  Contents contents;
  std::vector<ops::Value> values = stage.values;

  /// The buffers of its operands that are Mats or UMats.
  std::vector<int> image_operands() const;
  const cv::Mat& first() const { return contents.at(image_operands().front()); }
};

/// A probe's call, with storage of its own. The probe must outlive it.
class ProbeCall {
 public:
  ProbeCall(const Probe& probe, bool on_device);

  ops::Call& call() { return call_; }
  /// A result after the call; any other buffer as it was before.
  cv::Mat fetch(int buffer) const;

 private:
  ops::Slot slot_of(const cv::Mat& content, ops::Holds holds, bool on_device);

  const Probe& probe_;
  std::vector<ops::Value> values_;
  std::deque<cv::Mat> mats_;
  std::deque<cv::UMat> umats_;
  std::deque<cv::Scalar> scalars_;
  std::deque<ops::helpers::Lists> lists_;
  ops::Call call_;
};

}  // namespace tapibench::measure
