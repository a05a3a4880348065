#include <fmt/format.h>

#include <algorithm>

#include "core/base/units.hpp"
#include "harness/analysis/finders.hpp"

namespace tapibench::analysis {

// Findings of --soak and --streams.

namespace {

void report_growth(const LaneContext& context, const char* memory, double per_frame,
                   std::optional<double> result::StageGrowth::*share) {
  const result::Soak& soak = *context.lane.soak;
  Names parts;
  const result::StageGrowth* worst = nullptr;
  for (const result::StageGrowth& stage : soak.stages) {
    if (!(stage.*share >= per_frame / 10)) continue;
    parts.push_back(fmt::format("{} adds {}", stage.stage, format_bytes(*(stage.*share))));
    if (worst == nullptr || stage.*share > worst->*share) worst = &stage;
  }
  const result::SoakSample& last = soak.samples.back();
  const double per_hour = per_frame * static_cast<double>(last.iterations) / last.time_s * 3600;
  context.add(
      "memory-growth", worst != nullptr ? context.lane.stage(worst->stage) : nullptr,
      fmt::format("On {}, {} memory grows by {} with each frame, or {} an hour at this pace, and had not "
                  "stopped after {:.0f} s. {} A longer --soak shows "
                  "whether it is a pool that fills; if not, try another driver or OpenCV version.",
                  context.title(), memory, format_bytes(per_frame), format_bytes(per_hour), last.time_s,
                  !parts.empty()        ? "Repeated alone, " + join(parts, ", ") + "."
                  : soak.stages.empty() ? "Its stage is unknown."
                                        : "No stage does so alone, which leaves the transfers."),
      {{"memory", memory},
       {"bytes_per_iteration", per_frame},
       {"iterations", static_cast<double>(last.iterations)}});
}

void find_poor_scaling(const LaneContext& context, const result::Streams& streams) {
  const double gain = streams.frames_per_s / streams.alone_frames_per_s;
  if (streams.count < 2 || gain >= 1 + (streams.count - 1) / 2.0) return;
  const result::StepTime& step = *std::max_element(
      streams.steps.begin(), streams.steps.end(),
      [](const auto& a, const auto& b) { return a.together_ms - a.alone_ms < b.together_ms - b.alone_ms; });
  constexpr double kBusy = 0.8;
  constexpr double kWorthQueues = 1.2;
  const double by_queues = streams.own_queues_frames_per_s.value_or(0) / streams.frames_per_s;
  const std::string cause =
      by_queues >= kWorthQueues
          ? fmt::format(
                "They share OpenCV's one queue, and a queue each was {} as fast: call "
                "cv::ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue().bind() in each thread.",
                format_ratio(by_queues))
      : streams.cpu_load >= kBusy * context.run.host.cores
          ? fmt::format("They keep {:.1f} of the {} CPU cores busy, so more threads cannot add to that.",
                        streams.cpu_load, context.run.host.cores)
      : streams.own_queues_frames_per_s
          ? "The CPU has room, and a queue for each thread did not help, so the device, its bus or a lock in "
            "the driver is the limit. Use fewer streams, or fuse the stages."
          : "The CPU has room. OpenCV runs one parallel loop at a time, so try --threads 1.";
  std::map<std::string, Plain> evidence = {{"gain", gain},
                                           {"step", step.step},
                                           {"alone_ms", step.alone_ms},
                                           {"together_ms", step.together_ms},
                                           {"cpu_load", streams.cpu_load}};
  if (streams.own_queues_frames_per_s) evidence["own_queues_gain"] = by_queues;
  context.add("poor-scaling", context.lane.stage(step.step),
              fmt::format("On {}, {} streams give {} the frames of one. They wait most in {}: {} a frame, "
                          "against {} alone. {}",
                          context.title(), streams.count, format_ratio(gain), step.step,
                          format_ms(step.together_ms), format_ms(step.alone_ms), cause),
              evidence);
}

}  // namespace

void find_long_run_troubles(const LaneContext& context) {
  if (const auto& soak = context.lane.soak) {
    if (soak->device_grows)
      report_growth(context, "device", soak->device_bytes_per_iteration.value_or(0),
                    &result::StageGrowth::device_bytes);
    if (soak->host_grows)
      report_growth(context, "host", soak->host_bytes_per_iteration.value_or(0),
                    &result::StageGrowth::host_bytes);
  }
  const auto& streams = context.lane.streams;
  if (!streams) return;
  find_poor_scaling(context, *streams);
  if (!streams->mismatched()) return;
  context.add("output-mismatch", nullptr,
              fmt::format("On {}, threads that run together give another output than one alone: {}. Look for "
                          "a stage that races in place; else put a lock around the pipeline.",
                          context.title(), streams->check->detail.value_or("it differs")),
              {{"mismatch_fraction", streams->check->mismatch_fraction}});
}

}  // namespace tapibench::analysis
