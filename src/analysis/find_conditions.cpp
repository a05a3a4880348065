// Findings about the conditions of the run, not about the pipeline.
#include <fmt/format.h>

#include <algorithm>

#include "finders.hpp"
#include "tapibench/base/units.hpp"

namespace tapibench::analysis {
namespace {

void find_cpu_device(const LaneContext& context) {
  const auto& device = context.run.device;
  if (!device || device->type != device::Type::kCpu) return;
  context
      .add("not-a-gpu", nullptr,
           "This OpenCL device is the CPU, so these times say nothing about a GPU. See `tapibench devices`, "
           "and use --device gpu.",
           {{"device", device->name}})
      .lane.reset();
}

void find_debug_build(const LaneContext& context) {
  const std::string opencv = context.run.opencv.build_type.value_or("");
  const std::string& tool = context.run.tool.build_type;
  if (!same_name(opencv, "Debug") && !same_name(tool, "Debug")) return;
  context
      .add("debug-build", nullptr,
           same_name(opencv, "Debug")
               ? "OpenCV is a Debug build, whose CPU code can be tens of times slower. Compare with a "
                 "Release build."
               : "tapibench is a Debug build, which adds to the shortest times. Build it in Release.",
           {{"opencv_build_type", opencv}, {"tool_build_type", tool}})
      .lane.reset();
}

bool is_stolen_from(const result::Case& measured) {
  return measured.throttling.stolen_share > device::kMuchStolen;
}

void find_stolen_time(const LaneContext& context) {
  if (!is_stolen_from(context.measured)) return;
  const double share = *context.measured.throttling.stolen_share;
  context
      .add("throttled", nullptr,
           fmt::format(
               "The hypervisor withheld {} of the CPU time that this virtual machine wanted, which slows "
               "the stages unequally. Run again later, or on dedicated cores.",
               format_percent(share)),
           {{"stolen_share", share}})
      .lane.reset();
}

const char* remedy_for_noise(const LaneContext& context) {
  if (context.run.settings.quick) return "Run without --quick.";
  return is_stolen_from(context.measured) ? "Use dedicated cores."
                                          : "Stop other programs, and fix the clocks.";
}

void find_noise(const LaneContext& context) {
  const result::Lane& lane = context.lane;
  if (lane.settled != false || !lane.resident) return;
  const double widest = std::max(lane.resident->uncertainty().value_or(0),
                                 lane.end_to_end ? lane.end_to_end->uncertainty().value_or(0) : 0);
  const auto processes = static_cast<double>(lane.resident->samples_ms.size());
  std::map<std::string, Plain> evidence = {{"processes", processes}};
  if (processes > 1) evidence["uncertainty"] = widest;
  context.add(
      "noisy", nullptr,
      lane.warmed_up == false
          ? fmt::format(
                "{}'s times did not settle: they were still falling when warm-up ended. Give --warmup N.",
                context.title())
          : fmt::format("{}'s times did not settle: {} leave them uncertain by {}. {}", context.title(),
                        counted(processes, "process", "processes"),
                        widest >= kWideUncertainty ? "over tenfold" : format_percent(widest),
                        remedy_for_noise(context)),
      evidence);
}

void find_spinning_thread(const LaneContext& context) {
  if (context.on_opencl() || context.lane.quiet != false || context.measured.lanes.size() < 2) return;
  context.add("noisy", nullptr,
              "A thread never stopped spinning between the lanes' turns. If it is the driver's, it takes a "
              "core from Mat and counts as Mat's CPU time. Compare with --device cpu.",
              {{"quiet", "false"}});
}

void find_held_back_host(const LaneContext& context) {
  constexpr double kStalledShare = 0.05;
  const device::Throttling& seen = context.measured.throttling;
  if (seen.thermal_events > 0 || !seen.cooling.empty()) {
    context
        .add("throttled", nullptr,
             "The kernel lowered a clock for heat during the run, so these times are a hot machine's. Cool "
             "it, or fix its clocks lower.",
             {{"thermal_events", seen.thermal_events.value_or(0)}, {"cooling", join(seen.cooling, ", ")}})
        .lane.reset();
  } else if (seen.quota_stall_ms > kStalledShare * context.measured.duration_s * 1e3) {
    context
        .add("throttled", nullptr,
             fmt::format("The container's CPU quota stalled its threads for {}, which slows Mat most. Raise "
                         "the quota, or lower --threads.",
                         format_ms(*seen.quota_stall_ms)),
             {{"quota_stall_ms", *seen.quota_stall_ms}})
        .lane.reset();
  }
}

/// GPU drivers have no common way to report throttling, but times that climb from process to process show it.
void find_slowing(const LaneContext& context) {
  constexpr double kRise = 1.15;
  constexpr double kRisingPairs =
      0.9;  // Chance gives this to one run in 24 of five processes, and far fewer of more.
  if (!context.lane.resident) return;
  const std::vector<double> medians = context.lane.resident->process_medians();
  const size_t count = medians.size();
  double rising = 0;
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i + 1; j < count; ++j) rising += medians[j] > medians[i] ? 1 : 0;
  }
  if (count < 5 || 2 * rising < kRisingPairs * static_cast<double>(count * (count - 1))) return;
  const double first = (medians[0] + medians[1]) / 2;
  const double last = (medians[count - 1] + medians[count - 2]) / 2;
  if (last < kRise * first) return;
  context
      .add("throttled", nullptr,
           fmt::format("{}'s time rose steadily by {} during the run, as it does when a chip heats up. Cool "
                       "it, or fix its clocks lower.",
                       context.title(), format_percent(last / first - 1)),
           {{"first_ms", first}, {"last_ms", last}})
      .cost_ms = last - first;
}

}  // namespace

void find_unfair_conditions(const LaneContext& context) {
  if (context.lane_name == context.measured.lane_order().front()) {
    find_cpu_device(context);
    find_debug_build(context);
    find_held_back_host(context);
    find_stolen_time(context);
  }
  find_slowing(context);
  find_noise(context);
  find_spinning_thread(context);
}

}  // namespace tapibench::analysis
