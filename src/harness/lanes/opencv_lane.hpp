#pragma once

#include <deque>
#include <string>
#include <vector>

#include "harness/lanes/make.hpp"
#include "harness/lanes/stage_call.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::lanes {

/// The mat and umat lanes. They are the same calls; the Mat lane just has every stage on the host.
class OpenCvLane : public InspectableLane {
 public:
  OpenCvLane(const Kind& kind, const spec::Case& pipeline, const Source& source);
  ~OpenCvLane() override;

  const std::vector<Unit>& units() const override { return units_; }
  Footprint footprint() const override;
  void reset() override;
  void end_setup() override;
  void prepare(Start start) override;
  void upload() override;
  void run(size_t unit) override { steps_[unit].run(); }
  void keep_outputs() override;
  void download() override;
  void release() override;
  void finish() override;

  void prepare_batch(int depth) override;
  void select(int iteration) override;
  void end_batch() override { batch_.clear(); }

  Storage storage(int buffer) const override;

  cv::Mat fetch(int buffer) override;
  void load(int buffer, const cv::Mat& content) override;
  void prefill_result(size_t unit, size_t result, const cv::Mat& wrong) override;
  void stand_in(size_t stage, size_t result, const cv::Mat& content) override {
    steps_[stage].stand_in(result, content);
  }

 private:
  bool has_frames(int buffer) const;
  bool changes(int buffer) const { return case_.buffers[buffer].overwritten || has_frames(buffer); }
  void read_frame(int buffer, int frame, DualBuffer& into) const;
  void give_back(int buffer);
  void refill_from_source(int buffer, Side side);

  const spec::Case& case_;
  const Source& source_;
  Side side_;
  std::vector<DualBuffer> buffers_;
  std::vector<DualBuffer> pristine_;  ///< The starting content of overwritten buffers.
  std::vector<Side> home_;            ///< Where each buffer is when it is resident.
  ops::SharedObjects objects_;
  std::deque<StageCall> steps_;
  std::vector<Unit> units_;    ///< One for each stage.
  std::vector<int> uploads_;   ///< The inputs whose first reader is on the device.
  std::vector<int> changing_;  ///< The buffers that each iteration needs afresh.
  std::vector<std::vector<DualBuffer>> batch_;
  int frame_ = 0;
};

}  // namespace tapibench::lanes
