#pragma once

#include "result/result.hpp"

namespace tapibench {

/// One sample in each of five processes, a little apart.
inline result::Timing timing(double ms) {
  return *result::Timing::of({{ms}, {ms * 1.01}, {ms / 1.01}, {ms}, {ms}});
}

/// A run on a GPU with one stage, about which there is nothing to say.
inline result::Result healthy_run() {
  result::Result run;
  run.tool.build_type = "Release";
  run.opencv.build_type = "Release";
  run.device = device::Info{0, "Mali", device::Type::kGpu};
  run.device->max_work_group_size = 128;
  result::Case& measured = run.cases.emplace_back();
  measured.id = measured.pipeline = "p";
  measured.duration_s = 10;
  for (const auto& [name, ms] : {std::pair("mat", 30.0), std::pair("umat", 10.0)}) {
    result::Lane& lane = measured.lanes[name];
    lane.resident = timing(ms);
    lane.end_to_end = timing(ms + 2);
    lane.first_call_ms = ms + 20;
    lane.settled = lane.warmed_up = true;
    result::Stage& stage = lane.stages.emplace_back();
    stage.name = stage.op = "blur";
    stage.time = timing(ms);
    stage.ran_on = result::RanOn::kCpu;
  }
  result::Lane& umat = measured.lanes["umat"];
  umat.speedup = {result::Speedup{3, 2.9, 3.1}, result::Speedup{2.7, 2.6, 2.8}};
  umat.failures.emplace();
  umat.builds = {{"blur", "box", 2, true}};
  result::Stage& stage = umat.stages[0];
  stage.ran_on = result::RanOn::kDevice;
  stage.check.emplace();
  stage.device_ms = 9;
  stage.bytes_to_host = stage.image_bytes_to_host = stage.allocations = stage.allocation_ms =
      stage.transfer_ms = 0;
  return run;
}

}  // namespace tapibench
