// Findings about time that goes to something other than kernels.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"
#include "harness/analysis/finders.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::analysis {
namespace {

using result::Stage;

void find_churn(const LaneContext& context, const Stage& stage) {
  constexpr double kShareOfStage = 0.2;
  // Those calls may overlap with kernels, or wait for them, and that time would be spent anyway.
  const double idle = stage.time->median_ms - stage.device_ms.value_or(0) - stage.transfer_ms.value_or(0);
  const double cost = std::min(stage.allocation_ms.value_or(0), idle);
  if (!(stage.allocations > 0) || cost < kShareOfStage * stage.time->median_ms ||
      cost < result::kMaterialShare * context.lane.resident->median_ms)
    return;
  context
      .add("allocation-churn", &stage,
           fmt::format("{} allocates {} ({}) on every call, which takes {} of its {}. Reuse the output, or "
                       "keep temporaries with OPENCV_OPENCL_BUFFERPOOL_LIMIT at eight times the largest (for "
                       "host-memory UMats, OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT).",
                       stage.name, counted(*stage.allocations, "buffer"),
                       format_bytes(stage.allocated_bytes.value_or(0)), format_ms(cost),
                       format_ms(stage.time->median_ms)),
           {{"allocations", *stage.allocations},
            {"allocated_bytes", stage.allocated_bytes.value_or(0)},
            {"allocation_ms", cost}})
      .cost_ms = cost;
}

void find_launch_bound(const LaneContext& context, const Stage& stage) {
  if (stage.ran_on != result::RanOn::kDevice || !(stage.device_ms > 0)) return;
  const double time = stage.time->median_ms;
  const double rest =
      time - *stage.device_ms - stage.transfer_ms.value_or(0) - stage.allocation_ms.value_or(0);
  if (rest < time / 2 || rest < 2 * result::kMaterialShare * context.lane.resident->median_ms) return;
  context
      .add("launch-bound", &stage,
           fmt::format(
               "Only {} of the {} of {} is kernels ({}); most is spent setting up, launching and waiting. "
               "Give each call more pixels, or keep such small work on Mat.",
               format_ms(*stage.device_ms), format_ms(time), stage.name,
               format_percent(*stage.device_ms / time)),
           {{"device_ms", *stage.device_ms}, {"time_ms", time}})
      .cost_ms = rest;
}

void find_transfer_bound(const LaneContext& context) {
  const result::Lane& lane = context.lane;
  const double total = lane.end_to_end->median_ms;
  const auto ms_of = [](const std::optional<result::Timing>& timing) {
    return timing ? timing->median_ms : 0;
  };
  // A deferred upload shows only in the total. But a paced frame's total also pays for waking the device.
  const bool timed = lane.upload || context.run.settings.fps;
  const double cost = timed ? ms_of(lane.upload) + ms_of(lane.download) : total - lane.resident->median_ms;
  const auto& [resident, end_to_end] = lane.speedup;
  const bool decides = resident && end_to_end && resident->surely_faster() && end_to_end->surely_slower();
  if (cost < total / 2 && !(decides && cost > 0)) return;
  // Transfers and work are timed apart and need not add up to the end-to-end time, so the share is of their
  // sum.
  const double work = lane.resident->median_ms;
  context
      .add("transfer-bound", nullptr,
           fmt::format("{} {} beside {}'s {} of work ({} of the two){}. Do more work for each transfer, or "
                       "keep the data on the device.",
                       timed ? "Upload and download take" : "Moving the data adds", format_ms(cost),
                       context.title(), format_ms(work), format_percent(cost / (cost + work)),
                       decides ? ", and its gain becomes a loss" : ""),
           {{"transfer_ms", cost}, {"end_to_end_ms", total}})
      .cost_ms = std::min(cost, total);
}

void find_compile_cost(const LaneContext& context) {
  constexpr double kNoticeableMs = 100;
  const result::Lane& lane = context.lane;
  if (!lane.first_call_ms) return;
  double compiled = 0;
  double build_ms = 0;
  for (const result::Build& build : lane.builds.value_or(std::vector<result::Build>{})) {
    compiled += build.cache_hit ? 0 : 1;
    build_ms += build.time_ms;
  }
  // Some drivers compile at the first launch, so the cost is taken from the whole first call.
  const double cost = *lane.first_call_ms - lane.end_to_end->median_ms;
  // Choosing a schedule has left a compiled lane's programs in the driver's cache, whose hits cannot be seen.
  if (compiled == 0 || (lanes::kind_of(context.lane_name).is_compiled() && !context.run.settings.cold) ||
      cost < (context.run.settings.cold ? 0 : kNoticeableMs))
    return;
  std::map<std::string, Plain> evidence = {
      {"programs", compiled}, {"build_ms", build_ms}, {"first_call_extra_ms", cost}};
  std::string payback;
  if (const result::Lane* mat = context.measured.lane(lanes::kMat); mat != nullptr && mat->end_to_end) {
    const double gain = mat->end_to_end->median_ms - lane.end_to_end->median_ms;
    const auto& speedup = lane.speedup.end_to_end;
    const bool unclear = speedup && speedup->low && !speedup->surely_faster() && !speedup->surely_slower();
    if (gain > 0 && !unclear) evidence["payback_frames"] = std::ceil(cost / gain);
    payback = unclear    ? "; that may never be paid back, since it is not surely faster than Mat"
              : gain > 0 ? "; that is paid back after about " + counted(std::ceil(cost / gain), "frame")
                         : "; that is never paid back, since Mat is faster end to end";
  }
  context.add(
      "compile-cost", nullptr,
      fmt::format(
          "{}'s first call compiles {} and takes {} longer than later ones{}. Keep OpenCV's kernel cache "
          "(OPENCV_OPENCL_CACHE_DIR) writable, or run one frame at start-up.",
          context.title(), counted(compiled, "program"), format_ms(cost), payback),
      evidence);
}

}  // namespace

void find_overheads(const LaneContext& context) {
  // All of a process's lanes share one start.
  const bool is_first =
      std::none_of(context.findings.begin(), context.findings.end(),
                   [](const result::Finding& other) { return other.code == "slow-startup"; });
  if (context.lane.startup_ms >= result::kSlowStartupMs && is_first)
    context.add("slow-startup", nullptr, result::describe_slow_startup(*context.lane.startup_ms),
                {{"startup_ms", *context.lane.startup_ms}});
  if (!context.on_opencl() || !context.lane.resident || !context.lane.end_to_end) return;
  find_compile_cost(context);
  if (lanes::kind_of(context.lane_name).engine != lanes::Kind::Engine::kOpenCv)
    return;  // The advice below is for OpenCV's own calls.
  for (const Stage& stage : context.lane.stages) {
    if (!stage.time) continue;
    find_churn(context, stage);
    find_launch_bound(context, stage);
  }
  find_transfer_bound(context);
}

}  // namespace tapibench::analysis
