#pragma once

#include <deque>
#include <string>
#include <vector>

#include "step.hpp"
#include "tapibench/lanes/make.hpp"

namespace tapibench::lanes {

/// The mat and umat lanes. They are the same calls; the Mat lane just has every stage on the host.
class OpenCvLane : public Lane {
 public:
  OpenCvLane(const std::string& name, const spec::Case& pipeline, const Source& source);
  ~OpenCvLane() override;

  void reset() override;
  void end_setup() override;
  void prepare(Start start) override;
  void upload() override;
  void run_stage(size_t stage) override { steps_[stage].run(); }
  void keep_outputs() override;
  void download() override;
  void release() override;
  void finish() override;
  bool copies_in() const override;
  bool copies_out() const override;
  void prepare_batch(int depth) override;
  void select(int iteration) override;
  void end_batch() override { batch_.clear(); }
  Memory memory() const override;
  Storage storage(int buffer) const override;
  std::optional<uint64_t> allocated_bytes() const override;
  cv::Mat fetch(int buffer) override;
  void load(int buffer, const cv::Mat& content) override;
  void prefill_result(size_t stage, size_t result, const cv::Mat& wrong) override;

 private:
  bool has_frames(int buffer) const;
  bool changes(int buffer) const { return case_.buffers[buffer].overwritten || has_frames(buffer); }
  void give_back(int buffer);
  void refill_from_source(int buffer, Side side);

  const spec::Case& case_;
  const Source& source_;
  Side side_;
  std::vector<DualBuffer> buffers_;
  std::vector<DualBuffer> pristine_;  ///< The starting content of overwritten buffers.
  std::vector<Side> home_;            ///< Where each buffer is when it is resident.
  std::deque<Step> steps_;
  std::vector<int> uploads_;   ///< The inputs whose first reader is on the device.
  std::vector<int> changing_;  ///< The buffers that each iteration needs afresh.
  std::vector<std::vector<DualBuffer>> batch_;
  int frame_ = 0;
};

}  // namespace tapibench::lanes
