// Findings about the conditions of the run, not about the pipeline.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/units.hpp"
#include "harness/analysis/finders.hpp"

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

/// The speed-ups that the answer leads with, each with what it is called there.
std::vector<std::pair<const char*, result::Speedup>> leading_speedups(const result::Lane& lane) {
  std::vector<std::pair<const char*, result::Speedup>> speedups;
  if (lane.all_on_cpu()) return speedups;
  if (lane.speedup.resident) speedups.emplace_back("resident", *lane.speedup.resident);
  if (lane.speedup.end_to_end) speedups.emplace_back("end to end", *lane.speedup.end_to_end);
  return speedups;
}

/// Noise matters where it leaves open which lane is faster, by a margin that anyone would care about.
void find_open_answer(const LaneContext& context) {
  constexpr double kMargin = 1 + result::kSettledUncertainty;
  for (const auto& [figure, speedup] : leading_speedups(context.lane)) {
    if (!speedup.low || speedup.surely_faster() || speedup.surely_slower()) continue;
    if (*speedup.high <= kMargin && *speedup.low >= 1 / kMargin) continue;
    const auto processes = static_cast<double>(context.lane.resident->samples_ms.size());
    context.add("noisy", nullptr,
                fmt::format("{} differ too much to tell whether {} or Mat is faster {}. {}",
                            counted(processes, "process", "processes"), context.title(), figure,
                            remedy_for_noise(context)),
                {{"processes", processes}, {"uncertainty", *speedup.high / speedup.ratio - 1}});
    return;
  }
}

/// Whether this lane lost to another by less than `factor`, resident or end to end.
bool lost_narrowly(const LaneContext& context, double factor) {
  for (const auto& [name, lane] : context.measured.lanes) {
    if (context.on_opencl() && name != context.lane_name) continue;
    for (const auto& entry : leading_speedups(lane)) {
      const double loss = context.on_opencl() ? 1 / entry.second.ratio : entry.second.ratio;
      if (loss > 1 && loss < factor) return true;
    }
  }
  return false;
}

void find_falling_times(const LaneContext& context) {
  constexpr double kMostFall = 1.5;
  if (context.lane.warmed_up != false || !lost_narrowly(context, kMostFall)) return;
  context.add(
      "noisy", nullptr,
      fmt::format(
          "{}'s times were still falling when warm-up ended, so it may yet be the faster. Give --warmup N.",
          context.title()),
      {{"processes", static_cast<double>(context.lane.resident->samples_ms.size())}});
}

void find_spinning_thread(const LaneContext& context) {
  const double cores = context.run.host.cores;
  if (context.on_opencl() || context.lane.quiet != false ||
      !lost_narrowly(context, cores > 1 ? cores / (cores - 1) : 2))
    return;
  context.add("noisy", nullptr,
              "A thread never stopped spinning between the lanes' turns. If it is the driver's, it takes a "
              "core from Mat, which may be why Mat lost. Compare with --device cpu.",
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
  find_open_answer(context);
  find_falling_times(context);
  find_spinning_thread(context);
}

}  // namespace tapibench::analysis
