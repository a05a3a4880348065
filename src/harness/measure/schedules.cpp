#include "harness/measure/schedules.hpp"

#include "core/base/files.hpp"
#include "core/base/output_file.hpp"
#include "core/os/paths.hpp"
#include "harness/device/devices.hpp"
#include "harness/lanes/scheduler.hpp"
#include "harness/measure/cuda_watch.hpp"
#include "harness/measure/placement.hpp"
#include "harness/translate/device_machine.hpp"
#include "pipeline/spec/digest.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::measure {

namespace {

/// Empty if the user has no cache folder.
std::string cache_file(const std::string& identity) {
  const std::string folder = os::cache_folder().value_or("");
  return folder.empty()
             ? ""
             : folder + "/tapibench/schedules/" + spec::cache_name_of(identity + TAPIBENCH_VERSION) + ".json";
}

std::optional<unsigned> seed_of(std::string wanted) {
  return strip_prefix(wanted, "random:") ? std::optional<unsigned>(std::stoul(wanted)) : std::nullopt;
}

compiler::Schedule choose(lanes::Scheduler& scheduler, const device::Info& device, const std::string& wanted,
                          double seconds) {
  if (wanted == "safe") return scheduler.fit(scheduler.safe());
  if (const auto seed = seed_of(wanted)) return scheduler.fit(scheduler.random(*seed));
  const std::string path =
      cache_file(join({device.name, device.driver, device.version, scheduler.identity()}, "\n"));
  if (auto cached = decode_schedule(read_if_there(path)); cached && scheduler.adopt(*cached)) {
    cached->origin = "cached";
    return scheduler.fit(*cached);
  }
  if (wanted == "cached") return scheduler.fit(scheduler.safe());
  compiler::Schedule found = scheduler.fit(scheduler.search(seconds));
  try {
    if (!path.empty() && found.failures.empty()) {
      make_folder(folder_of(path));
      write_file(path, encode(found));
    }
  } catch (const std::runtime_error&) {  // A read-only home only means searching again.
  }
  return found;
}

}  // namespace

void choose_schedules(const Job& job, const spec::Case& pipeline, const lanes::Source& source,
                      Progress& progress, Report& report, const std::function<void()>& publish) {
  constexpr double kSearchSeconds = 9;
  progress.phase = Phase::kOpeningDevice;
  bind_device(job);
  progress.phase = Phase::kScheduling;
  const device::Info device = device::describe_bound();
  const compiler::Machine machine = translate::machine_for(job.target, device);
  const bool may_use_doubles = !job.target;  // A family of devices need not have them.
  std::map<std::string, lanes::Scheduler> schedulers;
  double searches = 0;
  for (const auto& [lane, wanted] : job.wanted_schedules) {
    const auto beat = [&](int stage) { progress.at_stage(stage); };
    report.kernel_schedules[lane] =
        schedulers
            .try_emplace(lane, pipeline, source, job.shapes, lanes::kind_of(lane).merges_stages, machine,
                         may_use_doubles, beat)
            .first->second.safe();
    searches += wanted == "search" ? 1 : 0;
  }
  for (const auto& [lane, wanted] : job.wanted_schedules) {
    publish();
    report.kernel_schedules[lane] =
        choose(schedulers.at(lane), device, wanted, kSearchSeconds / std::max(searches, 1.0));
  }
  const auto has_calls = [](const auto& entry) { return entry.second.leaves_calls(); };
  if (std::any_of(schedulers.begin(), schedulers.end(), has_calls)) {
    publish();
    place_calls(pipeline, source, {job.shapes, report.kernel_schedules},
                seed_of(job.wanted_schedules.begin()->second), progress,
                [&](const std::vector<compiler::Placement>& placements) {
                  for (auto& entry : report.kernel_schedules) entry.second.placements = placements;
                  publish();
                });
  }
  report.done = true;
  publish();
}

}  // namespace tapibench::measure
