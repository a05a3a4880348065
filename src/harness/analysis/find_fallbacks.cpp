// Findings about work that did not stay on the device.
#include <fmt/format.h>

#include <algorithm>

#include "core/base/units.hpp"
#include "harness/analysis/finders.hpp"
#include "harness/analysis/findings.hpp"
#include "result/json.hpp"

namespace tapibench::analysis {
namespace {

using result::Failure;
using result::Stage;

void report_failure(const LaneContext& context, const Failure& failure) {
  const Stage* stage = failure.stage ? context.lane.stage(*failure.stage) : nullptr;
  const bool build = failure.call == Failure::Call::kBuild;
  const char* advice =
      stage != nullptr && stage->op == "kernel" && !lacks_memory(failure)
          ? "Correct the kernel, or the stage's keys."
      : lacks_memory(failure) ? "Use smaller images or fewer buffers, or give the GPU more memory."
      : build ? "The whole log is in the result. Try another driver or OpenCV version, or another type."
              : "Try another driver or OpenCV version, or other parameters, which may pick another kernel.";
  const bool fell_back = stage != nullptr && stage->fell_back();
  context
      .add(code_of(failure).c_str(), stage,
           fmt::format("In {}, {}{}. {}", stage != nullptr ? stage->name : "the upload or download",
                       describe(failure, context.run.device),
                       fell_back ? "; OpenCV went on with the CPU"
                       : stage != nullptr && stage->generated && !context.lane.failed()
                           ? "; a smaller work-group was used"
                           : "",
                       advice),
           evidence_of(failure, context.run.device))
      .cost_ms = fell_back && stage->time ? std::optional(stage->time->median_ms) : std::nullopt;
}

void report_failure(const LaneContext& context, const compiler::KernelFailure& failure) {
  const Stage* stage = context.lane.stage(failure.stage);
  context.add(
      failure.in_build ? "kernel-build-failed" : "kernel-launch-failed", stage,
      fmt::format("On {}, the generated kernel {} {}, so {} {}. Try another driver.", context.title(),
                  failure.kernel,
                  failure.in_build ? "did not build (" + result::first_error(failure.message) + ")"
                                   : "did not launch",
                  failure.stage,
                  stage != nullptr && stage->uncovered ? "is left to OpenCV"
                                                       : "has a smaller schedule, which may be slower"),
      {{"kernel", failure.kernel}, {"log", failure.message}});
}

/// "25.0 MB to the host and 25.0 MB back, which takes 7.10 ms".
std::string movement(const LaneContext& context, const Stage& stage) {
  const std::string time = stage.transfer_ms ? format_ms(*stage.transfer_ms) : "an unknown time";
  const std::string bytes = format_bytes(stage.bytes_to_host.value_or(0));
  if (context.run.device && context.run.device->unified_memory && stage.bytes_mapped == stage.bytes_to_host) {
    return fmt::format("maps {} to the host, which copies nothing but waits for the device ({})", bytes,
                       time);
  }
  return fmt::format("downloads {}{}, which takes {}", bytes,
                     stage.bytes_to_device > 0 ? " and uploads " + format_bytes(*stage.bytes_to_device) : "",
                     time);
}

std::map<std::string, Plain> movement_evidence(const Stage& stage) {
  std::map<std::string, Plain> evidence = {{"ran_on", result::name_of(stage.ran_on)}};
  for (const auto& [key, value] :
       {std::pair("bytes_to_host", stage.bytes_to_host), std::pair("bytes_to_device", stage.bytes_to_device),
        std::pair("transfer_ms", stage.transfer_ms), std::pair("device_ms", stage.device_ms)}) {
    if (value) evidence[key] = *value;
  }
  return evidence;
}

std::string closeness_text(const result::NearbyCall& call) {
  return !call.same_output          ? ""
         : call.max_abs_diff == 0.0 ? ", with the same output"
         : call.max_abs_diff        ? fmt::format(", with an output within {:.3g}", *call.max_abs_diff)
                                    : ", with an output within its tolerance";
}

/// What was seen of calls that differ in one thing.
std::string advice_from(const result::Nearby& nearby) {
  Names ways;
  bool keeps_output = false;
  for (const result::NearbyCall& call : nearby.on_device) {
    ways.push_back(describe(call) + closeness_text(call));
    keeps_output = keeps_output || call.same_output;
  }
  if (!ways.empty())
    return "It runs on the device with " + join(ways, "; or with ") +
           (keeps_output      ? "."
            : ways.size() > 1 ? ". Each changes the output."
                              : ", which changes the output.");
  return describe_no_way(nearby, "pipeline");
}

void report_fallback(const LaneContext& context, const Stage& stage) {
  const auto& failures = context.lane.failures;
  const bool failed = failures && std::any_of(failures->begin(), failures->end(),
                                              [&](const Failure& f) { return f.stage == stage.name; });
  const char* cause = failed                                    ? ", after an OpenCL call failed"
                      : stage.kernels && stage.kernels->empty() ? ": OpenCV launched no kernel for it"
                                                                : "";
  const bool has_way = stage.nearby && !stage.nearby->on_device.empty();
  const std::string advice =
      contains(stage.allow, "fallback")
          ? (has_way ? advice_from(*stage.nearby) + " " : "") + "The pipeline allows it."
      : stage.op == "mean" && !has_way ? "If it has no mask, divide cv::sum by the pixel count instead."
      : failed                         ? "Keep it on Mat until that is cured."
      : stage.once ? "It is set-up, so no frame pays for that; `run_on: cpu` says that it is meant."
                   : advice_from(stage.nearby.value_or(result::Nearby{}));
  std::map<std::string, Plain> evidence = movement_evidence(stage);
  if (stage.nearby) evidence["runs_on_device_with"] = result::to_raw_json(stage.nearby->on_device);
  context
      .add("cpu-fallback", &stage,
           fmt::format("{}{} ran {}on the CPU{}.{} {}",
                       context.lane_name == lanes::kUMat ? "" : "On " + context.title() + ", ", stage.name,
                       stage.ran_on == result::RanOn::kMixed ? "partly " : "", cause,
                       stage.bytes_to_host > 0 ? " Each call " + movement(context, stage) + "." : "", advice),
           evidence)
      .cost_ms = stage.time ? std::optional(stage.time->median_ms) : std::nullopt;
}

void report_hidden_transfer(const LaneContext& context, const Stage& stage) {
  context
      .add("hidden-transfer", &stage,
           fmt::format("{} runs on the device, yet each call {}{}. {}", stage.name, movement(context, stage),
                       stage.device_ms ? ", around " + format_ms(*stage.device_ms) + " of kernels" : "",
                       stage.op == "GaussianBlur"
                           ? "Add BORDER_ISOLATED to its borderType, unless its input is a ROI."
                           : "`tapibench tune` tries ways around it."),
           movement_evidence(stage))
      .cost_ms = stage.once ? std::nullopt : stage.transfer_ms;
}

}  // namespace

void find_fallbacks(const LaneContext& context) {
  if (!context.on_opencl()) return;
  for (const Failure& failure : context.lane.failures.value_or(std::vector<Failure>{}))
    report_failure(context, failure);
  for (const compiler::KernelFailure& failure : context.lane.schedule.value_or(compiler::Schedule{}).failures)
    report_failure(context, failure);
  for (const Stage& stage : context.lane.stages) {
    if (stage.fell_back()) report_fallback(context, stage);
    if (stage.hides_transfer()) report_hidden_transfer(context, stage);
  }
}

}  // namespace tapibench::analysis
