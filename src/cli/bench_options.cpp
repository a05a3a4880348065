#include "cli/bench_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "core/base/files.hpp"
#include "core/os/paths.hpp"
#include "core/os/platform.hpp"
#include "harness/analysis/gate.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::cli {
namespace {

Names read_lanes(const std::string& text) {
  Names wanted;
  for (const std::string& word : split(text, ','))
    wanted.push_back(choose(word, tapibench::lanes::installed_names()));
  Names lanes;
  std::copy_if(tapibench::lanes::installed_names().begin(), tapibench::lanes::installed_names().end(),
               std::back_inserter(lanes), [&](const std::string& lane) { return contains(wanted, lane); });
  return lanes;
}

void add_gates(BenchOptions& options, const std::string& text) {
  Names& gates = options.settings.fail_on;
  Names choices = analysis::gate_names();
  choices.emplace_back("none");
  for (const std::string& word : split(text, ',')) {
    const std::string gate = choose(word, choices);
    if (gate == "none" || gate == "mismatch") options.names_mismatch = gate == "mismatch";
    if (gate == "none") {
      gates.clear();
    } else if (!contains(gates, gate)) {
      gates.push_back(gate);
    }
  }
}

Option schedule_option(std::string& schedule) {
  return {"--schedule", "HOW",
          "For generated kernels and peers. auto (default): time candidates on the device, and take the "
          "best. safe: "
          "the default shapes. "
          "random:N: any that fit, to test a driver with.",
          [&schedule](std::string text) {
            if (!strip_prefix(text, "random:")) return void(schedule = choose(text, {"auto", "safe"}));
            std::optional<int> seed;
            count_into(seed, 0, std::numeric_limits<int>::max())(text);
            schedule = "random:" + std::to_string(*seed);
          }};
}

Option target_option(std::optional<std::string>& target) {
  Names names;
  for (const auto& entry : compiler::targets()) names.push_back(entry.first);
  return {"--target", "FAMILY",
          "Schedule generated kernels for a family of devices, and not for the one that runs them: " +
              join(names, ", ") + ".",
          [&target, names](const std::string& text) { target = choose(text, names); }};
}

}  // namespace

std::vector<Option> override_options(spec::Overrides& overrides) {
  return {{"--input", "[NAME=]FILE",
           "Use an image, a video, a folder or a pattern of images in place of an input; the first, unless "
           "one is named.",
           into(overrides.inputs), true},
          {"--file-range", "[NAME=]BLACK,WHITE",
           "The values that are black and white in that image, such as 0,1023.", into(overrides.file_ranges),
           true},
          {"--set", "KEY=VALUE", "Give a parameter a value.", into(overrides.sets), true},
          {"--sweep", "KEY=A,B,C", "Make a case of each value. Several sweeps multiply.",
           into(overrides.sweeps), true}};
}

std::vector<Option> BenchOptions::declare(std::vector<Option> own) {
  constexpr int kMost = 1000000;
  constexpr int kMostProcesses = 1000;
  own.insert(
      own.end(),
      {{"--device", "D",
        "auto (default): a GPU, else any OpenCL device, else Mat alone. gpu: a real GPU. cpu: Mat alone. "
        "opencl-cpu; cuda or cuda:N; an index; or part of a name.",
        into(device)},
       {"--lanes", "LIST",
        "Among " + join(tapibench::lanes::names(), ", ") +
            "; the default is mat,umat, and on CUDA native and fused too.",
        [this](const std::string& text) {
          lanes = read_lanes(text);
          names_lanes = true;
        }}});
  for (Option& option : override_options(overrides)) own.push_back(std::move(option));
  own.insert(
      own.end(),
      {{"--quick", "", "Take a few seconds, for wider intervals.", into(settings.quick)},
       schedule_option(settings.schedule),
       target_option(settings.target),
       {"--processes", "N", "Measure in N fresh processes; adaptive by default.",
        count_into(settings.processes, 1, kMostProcesses)},
       {"--warmup", "N", "Untimed iterations in each process; adaptive by default.",
        count_into(settings.warmup, 0, kMost)},
       {"--iterations", "N", "Samples of each figure in each process; adaptive by default.",
        count_into(settings.iterations, 1, kMost)},
       {"--timeout", "SECONDS",
        fmt::format("Stop a worker that makes no progress for this long; {:g} by default.",
                    settings.timeout_s),
        [this](const std::string& text) { settings.timeout_s = positive_number(text); }},
       {"--cold", "", "Turn the kernel caches off, so that the first call pays for compiling.",
        into(settings.cold)},
       {"--flush-caches", "", "Empty the CPU's and the device's caches before each sample.",
        into(settings.flush_caches)},
       {"--no-tap", "", "Leave the tap out, so that where stages ran is unknown.",
        [this](const std::string&) { settings.tap = false; }},
       {"--threads", "N", "OpenCV's CPU threads.", count_into(settings.threads, 1, kMostProcesses)},
       {"--fps", "N", "Pace the end-to-end loop as a camera would, and say whether it keeps up.",
        [this](const std::string& text) {
          constexpr double kSlowestFps = 0.1;
          settings.fps = positive_number(text);
          if (*settings.fps < kSlowestFps)
            throw InputError(fmt::format("must be at least {}, got '{}'", kSlowestFps, text));
        }},
       {"--deadline", "MS", "Fail if the last lane's end-to-end p95 is over this.",
        [this](const std::string& text) { settings.deadline_ms = positive_number(text); }},
       {"--trace", "FILE", "Also write a time line of stages, calls and kernels, for Perfetto.", into(trace)},
       {"--worker-log", "FILE", "Keep what OpenCV and the driver print while measuring.", into(worker_log)},
       verbose_option(verbose),
       {"--label", "TEXT", "A name for this run, such as a commit or a board.", into(label)},
       {"--fail-on", "LIST",
        "What else gives exit 1, beside mismatch: fallback, slower. none clears the list.",
        [this](const std::string& text) { add_gates(*this, text); }, true}});
  return own;
}

std::optional<std::string> BenchOptions::lane_for_opencl() const {
  for (const std::string& lane : names_lanes || is_about_umat ? lanes : Names{}) {
    if (tapibench::lanes::kind_of(lane).needs_opencl) return lane;
  }
  return std::nullopt;
}

std::optional<device::Api> BenchOptions::needed_api() const {
  if (settings.target && compiler::targets().at(*settings.target).is_cuda) return device::Api::kCuda;
  return settings.target || lane_for_opencl() ? std::optional(device::Api::kOpenCl) : std::nullopt;
}

bool BenchOptions::insists_on_device() const {
  // Mat is the reference for every check. It is itself checked only in several streams, against one.
  const bool mat_alone = same_name(device, "cpu") || !tapibench::lanes::need_device(lanes);
  const bool checks_device = names_mismatch && !(mat_alone && settings.streams > 1);
  return (names_lanes && tapibench::lanes::need_device(lanes)) || checks_device;
}

void BenchOptions::require_judgeable(const std::vector<spec::Case>& cases) const {
  const bool mat_alone = same_name(device, "cpu");
  const auto device_lane = std::find_if(lanes.begin(), lanes.end(), tapibench::lanes::on_device);
  if (mat_alone && names_lanes && device_lane != lanes.end())
    throw InputError("--device cpu runs Mat alone, so the " + *device_lane +
                     " lane cannot run; for OpenCL on the CPU, give --device opencl-cpu");
  if (lane_for_opencl() && needed_api() == device::Api::kCuda)
    throw InputError("--target cuda runs on CUDA, where the " + *lane_for_opencl() + " lane cannot");
  const bool has_device_lane = !mat_alone && device_lane != lanes.end();
  const auto is_judged = [](const std::string& lane) {
    return tapibench::lanes::on_device(lane) && !tapibench::lanes::kind_of(lane).is_peer();
  };
  if (names_mismatch && has_device_lane && std::none_of(lanes.begin(), lanes.end(), is_judged))
    throw InputError("--fail-on mismatch does not judge a peer lane, and --lanes has no other on a device");
  for (const std::string& gate : settings.fail_on) {
    if (!has_device_lane && (gate != "mismatch" || insists_on_device()))
      throw InputError(fmt::format("--fail-on {} judges the lanes on a device, and {} runs Mat alone", gate,
                                   mat_alone ? "--device cpu" : "--lanes"));
  }
  if (contains(settings.fail_on, "slower") && !contains(lanes, tapibench::lanes::kMat))
    throw InputError("--fail-on slower compares with the mat lane, which --lanes leaves out");
  if (contains(settings.fail_on, "slower") && settings.processes == 1)
    throw InputError("--fail-on slower needs an interval, which takes --processes 2 or more");
  for (const spec::Case& pipeline : cases) {
    for (const spec::Stage& stage : pipeline.stages) {
      if (names_mismatch && stage.is_unchecked() && !contains(stage.allow, "mismatch"))
        throw InputError(stage.where, "--fail-on mismatch cannot judge " + stage.name +
                                          "; give it a `same_as`, or exempt it with `allow: [mismatch]`");
    }
  }
}

void BenchOptions::require_distinct_files(const std::string& output,
                                          const std::vector<spec::Case>& cases) const {
  std::set<std::string> read;
  for (const spec::Case& pipeline : cases) {
    read.insert(pipeline.file);
    for (const spec::Stage& stage : pipeline.stages) read.insert(stage.files.begin(), stage.files.end());
    for (const spec::Input& input : pipeline.inputs) read.insert(input.files.begin(), input.files.end());
  }
  Names written;
  for (const std::string& path : {output, trace, worker_log}) {
    if (path.empty() || path == "-" || path == os::platform().null_device) continue;
    if (contains(written, resolve_path(".", path)))
      throw InputError(path + ": two options would write this file");
    written.push_back(resolve_path(".", path));
    const auto is_it = [&](const std::string& file) { return os::is_same_file(file, path); };
    if (std::any_of(read.begin(), read.end(), is_it))
      throw InputError(path + ": this is a pipeline or an input, and would be overwritten");
  }
}

}  // namespace tapibench::cli
