// tapibench-worker: does the one job that the driver hands it, in a process that may crash or be killed.

#include <array>
#include <cstdio>
#include <map>
#include <opencv2/core/utility.hpp>
#include <stdexcept>

#include "core/os/file.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"
#include "core/os/terminal.hpp"
#include "harness/device/devices.hpp"
#include "harness/measure/cuda_watch.hpp"
#include "harness/measure/schedules.hpp"
#include "harness/measure/session.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/trial.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/load.hpp"
#include "watch/swap/swap.hpp"

namespace tapibench::measure {
namespace {

using Files = std::array<os::File, kWorkerFiles>;

Files inherited_files() {
  const Names handles = split(os::variable(kFilesVariable).value_or(""), ',');
  Files files;
  if (handles.size() != files.size())
    throw std::runtime_error("this program is started by a tapibench of its own release, not by hand");
  for (size_t i = 0; i < files.size(); ++i) files[i] = os::File::inherited(std::stol(handles[i]));
  return files;
}

/// The tasks on one lane.
void work_on_lane(const Work& work) {
  static const std::map<Task, std::pair<Phase, void (*)(const Work&)>> tasks = {
      {Task::kProbe, {Phase::kProbing, probe_fallbacks}},
      {Task::kSoak, {Phase::kSoaking, soak}},
      {Task::kStreams, {Phase::kStreaming, run_streams}},
      {Task::kReplay, {Phase::kChecking, replay}},
      {Task::kTurns, {Phase::kOpeningDevice, take_turns}}};
  const Job& job = work.job;
  work.progress.lane = 0;
  work.progress.phase = tasks.at(job.task).first;
  try {
    if (job.threads) cv::setNumThreads(*job.threads);
    if (lanes::on_device(job.lanes[0])) bind_device(job);
    tasks.at(job.task).second(work);
  } catch (const std::exception& error) {
    const int stage = work.progress.stage;
    work.report.error = {stage >= 0 ? std::optional(work.pipeline.stages[stage].name) : std::nullopt,
                         describe(error)};
  }
}

/// Builds and runs the kernels that `accelerate` is about to give a user's program.
std::optional<result::LaneError> rehearse(const Job& job) {
  try {
    bind_device(job);
    const accelerate::Answer answer = accelerate::decode_answer(job.answer).value();
    accelerate::Swap(answer).rehearse(accelerate::decode_request(job.request).value().values);
  } catch (const std::exception& error) {
    return result::LaneError{std::nullopt, describe(error)};
  }
  return std::nullopt;
}

void work() {
  const Files files = inherited_files();
  // The tap reads it until the process ends.
  static const auto& page = *new os::Mapping(files[kProgressFile], 0, sizeof(Progress));
  Progress& progress = *static_cast<Progress*>(page.data());
  const Job job = decode_job(files[kJobFile].tail());

  Report report;
  report.release = TAPIBENCH_VERSION;
  files[kReportFile].write(encode(report));  // So that the driver knows a worker from any other program.
  if (job.version != kVersion)
    throw std::runtime_error(
        "this worker is of another release than tapibench, and they cannot talk; build both from one source");
  const std::function<void()> publish = [&] {
    report.peak_resident_bytes = os::peak_resident_bytes();
    files[kReportFile].write(encode(report));
    if (!report.done) return;
    std::fflush(nullptr);
    os::exit_at_once(0);  // OpenCL drivers are known to crash and hang in their exit handlers.
  };
  if (job.task == Task::kSurvey) {
    report.survey = device::survey(job.runtime, job.lists_cuda);
    report.loaded = device::describe_loaded(*report.survey);
  } else if (job.task == Task::kCheckClock) {
    for (const device::Info& info : device::survey(job.runtime, false).devices) {
      if (info.name.rfind(job.device_name, 0) != 0 || report.true_clock)
        continue;  // The tap may cut a long name.
      device::bind(info.index, info.name);
      report.true_clock = device::has_true_clock();
    }
  } else if (job.task == Task::kOpenPeer) {
    try {
      if (job.device_index >= 0) bind_device(job);
      lanes::require_peer(job.lanes[0], job.device_index >= 0);
    } catch (const std::exception& error) {
      report.error = {std::nullopt, describe(error)};
    }
  } else if (job.task == Task::kRehearse) {
    report.error = rehearse(job);
  } else {
    spec::Case pipeline = spec::parse_resolved(job.spec);
    pipeline.sizing = job.sizing;
    const lanes::Source source{files[kInputsFile], job.inputs};
    if (job.task != Task::kTrial) load_modules(pipeline);
    if (job.task == Task::kMeasure) return measure_case(job, pipeline, source, progress, report, publish);
    if (job.task == Task::kSchedule)
      return choose_schedules(job, pipeline, source, progress, report, publish);
    if (job.task == Task::kTrial) {
      report.refusal = try_pipeline(pipeline, source, job.memory_bytes, progress, report);
    } else {
      work_on_lane(
          {job, pipeline, source, progress, report, publish, files[kTurnsPipe], files[kAnswersPipe]});
    }
  }
  report.done = true;
  publish();
}

}  // namespace
}  // namespace tapibench::measure

int main() {
  tapibench::os::print_promptly();  // So that a driver's last words survive its crash.
  try {
    tapibench::measure::work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tapibench-worker: %s\n", error.what());
    return 1;
  }
  return 0;
}
