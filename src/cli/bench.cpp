#include "cli/bench.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <functional>

#include "cli/report/summary.hpp"
#include "harness/analysis/findings.hpp"
#include "harness/analysis/gate.hpp"
#include "harness/device/host.hpp"
#include "harness/device/select.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "result/shareable.hpp"

namespace tapibench::cli {
device::OpenCv describe_opencv(const os::Environment& environment) {
  device::OpenCv opencv = device::describe_opencv();
  for (const auto& [key, value] : environment) {
    if (key.rfind("OPENCV_", 0) == 0) opencv.settings[key] = value;
  }
  opencv.settings = result::shareable_settings(opencv.settings);
  return opencv;
}

Bench::Bench(const BenchOptions& options, Context& context, std::vector<spec::Case>& cases)
    : Bench(options, context.console, {context.environment}, cases) {
  report::Page page;
  result::Result shown = result_;
  if (options.is_always_quick) shown.settings.quick = false;
  report::add_hardware(page, shown);
  console_.show(page.text());
}

Bench::Bench(const BenchOptions& options, Console& console, const driver::Site& site,
             std::vector<spec::Case>& cases)
    : console_(console), driver_(options.settings, site) {
  if (!options.trace.empty()) trace_.emplace(options.trace);
  if (!(log_path_ = options.worker_log).empty()) OutputFile::require_writable(log_path_);
  result_.label = options.label;
  const std::time_t now = std::time(nullptr);
  result_.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", *std::gmtime(&now));
  result_.tool = {"tapibench", TAPIBENCH_VERSION, TAPIBENCH_BUILD_TYPE};
  result_.settings = options.settings;
  result_.host = device::describe_host();
  result_.opencv = describe_opencv(site.environment);

  options.require_judgeable(cases);
  const bool mat_alone = same_name(options.device, "cpu");
  target_.lanes = mat_alone ? Names{lanes::kMat} : options.lanes;
  const bool lists = !mat_alone && !(!lanes::need_device(target_.lanes) && same_name(options.device, "auto"));
  if (lists || site.is_paired) driver_.start_listing(lists);

  if (cases.size() > 1) console_.progress(fmt::format("Checking {} cases", cases.size()), "on Mat");
  for (spec::Case& pipeline : cases) {
    driver_.validate(pipeline);
    for (const std::string& text : driver_.inputs_of(pipeline).warnings) console_.warning(text);
    for (const std::string& text : pipeline.warnings) console_.warning(text);
  }
  if (lists || site.is_paired) {
    const driver::Listing listing = driver_.finish_listing();
    if (lists) choose_device(options, listing);
    if ((loaded_ = listing.loaded)) {  // A side's worker may have another OpenCV than this program.
      loaded_->opencv.settings = result_.opencv.settings;
      result_.opencv = loaded_->opencv;
    }
  }
  for (const std::string& name : target_.lanes) {
    if (!lanes::kind_of(name).is_peer()) continue;
    if (const auto problem = driver_.problem_of_peer(name, target_.device))
      throw DeviceMissing("the " + name + " lane cannot run: " + *problem);
  }
  result_.opencv.threads = options.settings.threads.value_or(result_.opencv.threads);
}

void Bench::choose_device(const BenchOptions& options, const driver::Listing& listing) {
  if (result_.opencv.settings.count("OPENCV_OPENCL_DEVICE") != 0)
    console_.warning("OPENCV_OPENCL_DEVICE is ignored; --device chooses");
  if (listing.failure) {
    target_.status = *listing.failure;
    target_.reason = *listing.survey.problem;
    return;
  }
  const std::optional<device::Api> api = options.needed_api();
  target_.device = device::select(listing.survey, options.device, api);
  target_.reason = listing.survey.problem.value_or("no device is usable; see `tapibench devices`");
  if (target_.device && api && target_.device->api != *api) {
    const std::string who = options.settings.target ? "--target " + *options.settings.target
                                                    : "the " + options.lane_for_opencl().value() + " lane";
    target_.reason = fmt::format("{} needs {}, which {} is not on", who,
                                 *api == device::Api::kCuda ? "CUDA" : "OpenCL", target_.device->label());
    if (!options.settings.target || !same_name(options.device, "auto")) throw DeviceMissing(target_.reason);
    target_.device.reset();
  }
  if (lanes::need_device(target_.lanes)) result_.device = target_.device;
  // There only these can show what the device does.
  if (target_.device && target_.device->is_cuda() && target_.lanes == BenchOptions().lanes)
    target_.lanes.insert(target_.lanes.end(), {lanes::kNative, lanes::kFused});
  if (target_.device) return;
  if (options.insists_on_device())
    throw DeviceMissing(fmt::format("{} needs a device, but {}",
                                    options.names_lanes ? "--lanes" : "--fail-on mismatch", target_.reason));
}

driver::Watch Bench::watch(const std::string& step, const std::string& name) {
  driver::Watch made;
  made.show = [this, step](const driver::Activity& activity) {
    console_.progress(step, activity.process == 0
                                ? activity.doing
                                : fmt::format("process {}, {}", activity.process, activity.doing));
  };
  if (!log_path_.empty())
    made.log = [this, name](const std::string& text) {
      log_ += text.empty() ? "" : "== " + name + "\n" + text + "\n";
    };
  return made;
}

result::Case Bench::measure(spec::Case& pipeline, const std::string& step, const std::string& title,
                            std::function<void(const result::Case&)> keep) {
  driver::Watch watching = watch(step, pipeline.id);
  watching.keep = std::move(keep);
  if (trace_ && !title.empty()) watching.draw = [&](const result::Span& span) { trace_->add(title, span); };
  result::Case measured = driver_.measure(pipeline, target_, watching);
  measured.findings = analysis::find(result_, measured);
  return measured;
}

int Bench::conclude() {
  report::Page page;
  bool breached = false;
  bool failed = false;
  bool measured_any = false;
  for (const result::Case& measured : result_.cases) {
    for (const analysis::Breach& breach : analysis::breaches(result_.settings, measured)) {
      page.item("Failed", fmt::format("{}: {}.", measured.id, breach.message));
      breached = true;
    }
    for (const auto& [name, lane] : measured.lanes) {
      if (lane.failed())
        page.item("Failed", fmt::format("{}: {}: {}.", measured.id, result::lane_title(name),
                                        result::name_of(lane.status)));
      failed = failed || lane.failed();
      measured_any = measured_any || lane.status != result::Status::kSkipped;
    }
  }
  result_.interrupted = os::interrupted();
  if (!measured_any && !failed && !result_.interrupted) {
    page.item("Failed", "every lane was skipped, so nothing was measured.");
    failed = true;
  }
  if (result_.interrupted) page.paragraph("Interrupted. What was measured is kept.");
  console_.show(page.text());
  return result_.interrupted ? kInterrupted : failed ? kLaneFailed : breached ? kGateFailed : kDone;
}

int Bench::finish_files(int code) {
  bool saved = !trace_ || trace_->finish(console_);
  try {
    if (!log_path_.empty()) write_file(log_path_, log_);
  } catch (const InputError& error) {
    console_.error(error.what());
    saved = false;
  }
  return !saved && code == kDone ? kBadInput : code;
}

}  // namespace tapibench::cli
