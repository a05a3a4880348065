#include "harness/driver/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/files.hpp"
#include "harness/device/host.hpp"
#include "harness/device/throttle.hpp"
#include "harness/driver/gather.hpp"
#include "harness/driver/plan.hpp"
#include "harness/driver/tap_environment.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::driver {
namespace {

std::string describe(const Position& at, const Names& lanes, const spec::Case& pipeline) {
  std::string text = names_of(at.phase)[static_cast<size_t>(at.phase)];
  if (at.lane >= 0) text = result::lane_title(lanes[at.lane]) + " " + text;
  if (at.stage >= 0 && at.phase != protocol::Phase::kSampling) text += " " + pipeline.stages[at.stage].name;
  return text;
}

/// Blames a crash or a hang on the lane that was running. What the others took in that process is dropped,
/// since another process will measure them in full.
void record_failure(Outcome& outcome, const Names& lanes, const spec::Case& pipeline) {
  const Position& at = outcome.position;
  std::vector<protocol::LaneRecord> kept;
  for (size_t i = 0; i < lanes.size(); ++i) {
    protocol::LaneRecord record =
        i < outcome.report.lanes.size() ? outcome.report.lanes[i] : protocol::LaneRecord{};
    record.lane = lanes[i];
    if (at.lane < 0 || at.lane == static_cast<int>(i)) {
      record.status = outcome.status();
      record.error = error_of(outcome, pipeline);
    }
    if (record.status != result::Status::kOk) kept.push_back(std::move(record));
  }
  outcome.report.lanes = std::move(kept);
}

bool shows_floor(const Names& names) {
  return std::any_of(names.begin(), names.end(),
                     [](const std::string& name) { return lanes::kind_of(name).shows_floor; });
}

/// A CPU device takes its buffers from the heap, where glibc's caches of small blocks keep freed images from
/// being joined and reused, and a worker grows to twice its need. Beside large images, those caches save no
/// time.
void keep_heap_compact(os::Environment& environment, uint64_t input_bytes) {
  constexpr uint64_t kLargeBytes = 4 << 20;
  if (input_bytes >= kLargeBytes)
    environment.emplace("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0");
}

void name_device(protocol::Job& job, const device::Info& device) {
  job.device_index = device.index;
  job.device_name = device.name;
  job.cuda_index = device.cuda_index;
}

std::string why_unobserved(const result::Lane& lane, const result::Settings& settings) {
  if (!settings.tap) return "--no-tap was given";
  if (find_companion(library_name(tap::kLibrary)).empty())
    return library_name(tap::kLibrary) + " is missing; keep it beside tapibench";
  if (lane.failures || lane.status != result::Status::kOk) return "the lane ended before it was observed";
  return "this OpenCV reaches OpenCL neither through OPENCV_OPENCL_RUNTIME nor through a shared library, so "
         "the tap cannot attach";
}

}  // namespace

result::Case describe_case(const spec::Case& pipeline) {
  result::Case described;
  described.id = pipeline.id;
  described.pipeline = pipeline.name;
  described.params = pipeline.params;
  described.spec = {spec::to_json(pipeline.resolved)};
  return described;
}

std::optional<std::string> why_unfit(const std::string& lane, const device::Info& device,
                                     const spec::Case* pipeline) {
  const lanes::Kind kind = lanes::kind_of(lane);
  if (!device.is_cuda()) return std::nullopt;
  if (kind.needs_opencl) return kind.title + " needs OpenCL, and this device is CUDA's";
  for (size_t i = 0; pipeline != nullptr && kind.is_compiled() && i < pipeline->stages.size(); ++i) {
    if (pipeline->stages[i].op->is_own_kernel)
      return "the stage " + pipeline->stages[i].name + " is an OpenCL kernel, and this device is CUDA's";
  }
  return std::nullopt;
}

os::Environment Driver::environment_for(const spec::Case* pipeline, bool opencl, bool tapped) const {
  os::Environment environment = site_.environment;
  environment.erase("OPENCV_OPENCL_DEVICE");  // --device chooses.
  if (!opencl) environment["OPENCV_OPENCL_RUNTIME"] = "disabled";
  environment.erase(tap::kLogVariable);
  if (opencl && tapped && settings_.tap) attach_tap(environment);
  if (settings_.cold) {
    environment["OPENCV_OPENCL_CACHE_ENABLE"] = environment["POCL_KERNEL_CACHE"] =
        environment["NEO_CACHE_PERSISTENT"] = "0";
    environment["CUDA_CACHE_DISABLE"] = "1";
    environment["MESA_SHADER_CACHE_DISABLE"] = "true";
  }
  if (pipeline != nullptr && pipeline->buffer_pool_bytes) {
    // OpenCV keeps a second pool for USAGE_ALLOCATE_HOST_MEMORY.
    environment["OPENCV_OPENCL_BUFFERPOOL_LIMIT"] = environment["OPENCV_OPENCL_HOST_PTR_BUFFERPOOL_LIMIT"] =
        std::to_string(*pipeline->buffer_pool_bytes);
  }
  return environment;
}

os::Environment Driver::environment_on(const std::optional<device::Info>& device, const spec::Case* pipeline,
                                       bool tapped) const {
  os::Environment environment = environment_for(pipeline, device && !device->is_cuda(), tapped);
  if (device && device->is_cuda() && tapped && settings_.tap) environment[protocol::kWatchCudaVariable] = "1";
  return environment;
}

uint64_t Driver::room_for_one_lane() const {
  // A run holds the inputs, Mat's buffers, the device's, and copies to restore from. Each side of a pair has
  // only one lane's.
  return device::available_memory() / (site_.is_paired ? 6 : 4);
}

void Driver::start_listing(bool opencl) {
  protocol::Job job;
  job.task = protocol::Task::kSurvey;
  job.lists_cuda = opencl;
  if (const auto runtime = site_.environment.find("OPENCV_OPENCL_RUNTIME");
      runtime != site_.environment.end())
    job.runtime = runtime->second;
  lister_.emplace(site_.worker, job, environment_for(nullptr, opencl));
}

Listing Driver::finish_listing() {
  const Outcome outcome = lister_->wait(settings_.timeout_s);
  lister_.reset();
  if (outcome.end == Outcome::End::kInterrupted) throw Interrupted{};
  if (!outcome.failed()) return {*outcome.report.survey, std::nullopt, outcome.report.loaded};
  const std::string problem =
      fmt::format("the worker {} while listing the devices{}; check the driver with clinfo", outcome.cause,
                  last_words(outcome));
  return {{{}, problem}, outcome.status()};
}

bool Driver::has_true_clock(const std::string& device_name) const {
  protocol::Job job;
  job.task = protocol::Task::kCheckClock;
  job.device_name = trim(device_name);
  return Worker(site_.worker, job, environment_for(nullptr, true))
      .wait(settings_.timeout_s)
      .report.true_clock.value_or(false);
}

std::optional<std::string> Driver::problem_of_peer(const std::string& lane,
                                                   const std::optional<device::Info>& device) const {
  protocol::Job job;
  job.task = protocol::Task::kOpenPeer;
  job.lanes = {lane};
  if (device) name_device(job, *device);
  const Outcome outcome =
      Worker(site_.worker, job, environment_on(device, nullptr)).wait(settings_.timeout_s);
  if (os::interrupted()) throw Interrupted{};
  if (outcome.failed()) return "the worker that opened it " + outcome.cause + last_words(outcome);
  return outcome.report.error ? std::optional(outcome.report.error->message) : std::nullopt;
}

std::optional<std::string> Driver::rehearse(const std::string& request, const std::string& answer,
                                            const device::Info& device) const {
  protocol::Job job;
  job.task = protocol::Task::kRehearse;
  job.request = request;
  job.answer = answer;
  name_device(job, device);
  const Outcome outcome =
      Worker(site_.worker, job, environment_on(device, nullptr, false)).wait(settings_.timeout_s);
  if (os::interrupted()) throw Interrupted{};
  if (outcome.failed()) return "the worker that tried its kernels " + outcome.cause + last_words(outcome);
  return outcome.report.error ? std::optional(outcome.report.error->message) : std::nullopt;
}

void Driver::repeat_choices(const std::string& name, const result::Lane& lane, protocol::Job& job) {
  if (lane.schedule) job.kernel_schedules[name] = *lane.schedule;
  Names ways;
  for (const result::Stage& stage : lane.stages) {
    if (stage.peer) ways.push_back(stage.peer->calls.value_or(""));
  }
  if (!ways.empty()) job.peer_ways[name] = ways;
}

const inputs::Store& Driver::inputs_of(spec::Case& pipeline) {
  const auto sources = [&] {
    const spec::Node* const arguments = pipeline.resolved.find("arguments");
    return to_json(*pipeline.resolved.find("inputs")) + (arguments != nullptr ? to_json(*arguments) : "");
  };
  if (loaded_ != sources()) {
    loaded_.clear();
    store_ = {};
    store_ = inputs::load(pipeline, room_for_one_lane());
    loaded_ = sources();
  }
  return store_;
}

protocol::Job Driver::job_for(spec::Case& pipeline, protocol::Task task) {
  protocol::Job job;
  job.task = task;
  job.inputs = inputs_of(pipeline).frames;
  job.spec = spec::to_json(pipeline.resolved);
  job.sizing = pipeline.sizing;
  job.memory_bytes = room_for_one_lane();
  job.threads = settings_.threads;
  if (shapes_.count(job.spec) != 0) job.shapes = shapes_.at(job.spec);
  return job;
}

std::vector<protocol::Fingerprint> Driver::validate(spec::Case& pipeline) {
  const protocol::Job job = job_for(pipeline, protocol::Task::kTrial);
  const Outcome outcome =
      Worker(site_.worker, job, environment_for(&pipeline, false), &store_.file).wait(settings_.timeout_s);
  if (os::interrupted()) throw Interrupted{};
  const auto refuse = [&](int index, const std::string& message) {
    const std::string context = pipeline.params.empty() ? "" : ", in " + pipeline.id;
    if (index < 0) throw InputError(pipeline.file + ": " + message + context);
    throw InputError(pipeline.stages[index].where,
                     pipeline.stages[index].op->name + ": " + message + context);
  };
  // A pipeline that is only slow is left for the measurement to time out, with what it has by then. So is one
  // side's crash, which must not cost the other its figures.
  if (outcome.end == Outcome::End::kCrashed && !site_.is_paired) {
    refuse(outcome.position.stage, "a trial on Mat " + outcome.cause + last_words(outcome));
  }
  if (outcome.report.refusal) refuse(outcome.report.refusal->stage, outcome.report.refusal->message);
  shapes_[job.spec] = outcome.report.shapes;
  return outcome.report.outputs;
}

Worker Driver::start_measuring(protocol::Job job, const spec::Case& pipeline, const Target& target) const {
  const std::optional<device::Info> device = lanes::need_device(job.lanes) ? target.device : std::nullopt;
  // The tap has locks of its own, at which streams would wait.
  os::Environment environment = environment_on(device, &pipeline, job.task != protocol::Task::kStreams);
  if (device && device->type == device::Type::kCpu) keep_heap_compact(environment, store_.file.size());
  if (device) name_device(job, *device);
  return {site_.worker, job, environment, &store_.file};
}

spec::Shapes Driver::shapes_of(spec::Case& pipeline) {
  return job_for(pipeline, protocol::Task::kTrial).shapes;
}

std::map<std::string, compiler::Schedule> Driver::schedule(spec::Case& pipeline, const Target& target,
                                                           const Watch& watch) {
  const bool brief = settings_.quick || settings_.processes || settings_.iterations || settings_.warmup;
  // Were only one side's program in the cache, its schedule would be the better one.
  const char* unsearched = site_.is_paired ? "safe" : "cached";
  const std::string wanted = settings_.schedule != "auto"       ? settings_.schedule
                             : settings_.target                 ? "safe"
                             : brief && !target.always_searches ? unsearched
                                                                : "search";
  protocol::Job job = job_for(pipeline, protocol::Task::kSchedule);
  job.target = settings_.target;
  for (const std::string& name : target.lanes) {
    const lanes::Kind kind = lanes::kind_of(name);
    if (target.device && why_unfit(name, *target.device, &pipeline)) continue;
    if (kind.is_compiled()) job.wanted_schedules[name] = wanted;
    if (!kind.checked_with.empty()) job.wanted_schedules.emplace(kind.checked_with, "safe");
  }
  if (job.wanted_schedules.empty() || !target.device || job.shapes.results.empty()) return {};
  name_device(job, *target.device);
  os::Environment environment = site_.environment;
  if (target.device->is_cuda()) environment["OPENCV_OPENCL_RUNTIME"] = "disabled";
  environment.erase("OPENCV_OPENCL_DEVICE");
  environment["OPENCV_OPENCL_CACHE_ENABLE"] = "0";  // Most candidates are never built again.
  if (target.device->is_cuda() && wanted == "search") environment["CUDA_CACHE_DISABLE"] = "1";
  const double start = now_s();
  watch.show({0, "choosing a schedule"});
  const Outcome outcome = Worker(site_.worker, job, environment, &store_.file).wait(settings_.timeout_s);
  if (watch.log) watch.log(outcome.log);
  started_s_ += now_s() - start;  // It takes nothing from the time for measuring.
  std::map<std::string, compiler::Schedule> schedules = outcome.report.kernel_schedules;
  for (auto& entry : schedules) entry.second.placements = target.placements.value_or(entry.second.placements);
  return schedules;
}

result::Case Driver::measure(spec::Case& pipeline, const Target& target, const Watch& watch) {
  return measure(pipeline, target, Plan::of(settings_), watch);
}

result::Case Driver::inspect(spec::Case& pipeline, const Target& target, const Watch& watch) {
  return measure(pipeline, target, Plan::inspection(), watch);
}

Worker Driver::start_turns(spec::Case& pipeline, const Target& target, const std::string& name,
                           const result::Lane& inspected) {
  protocol::Job job = job_for(pipeline, protocol::Task::kTurns);
  job.lanes = {name};
  repeat_choices(name, inspected, job);
  job.schedule = Plan::of(settings_).schedule;
  job.flush_caches = settings_.flush_caches;
  return start_measuring(job, pipeline, target);
}

result::Case Driver::measure(spec::Case& pipeline, const Target& target, const Plan& plan,
                             const Watch& watch) {
  const double first_start = now_s();
  device::ThrottleWatch throttling;
  bool wants_floor = shows_floor(target.lanes) && !site_.is_paired;
  bool wants_pinned = true;
  const auto schedules = schedule(pipeline, target, watch);
  Gatherer gatherer(pipeline, target.lanes);
  for (const std::string& name : target.lanes) {
    if (!target.device && lanes::on_device(name)) gatherer.end_lane(name, target.status, target.reason);
    if (const auto reason = target.device ? why_unfit(name, *target.device, &pipeline) : std::nullopt)
      gatherer.end_lane(name, result::Status::kSkipped, *reason);
  }

  const auto figures = [&] {
    result::Case so_far = describe_case(pipeline);
    gatherer.fill(so_far);
    so_far.true_device_clock = true_clock_;
    for (auto& [name, lane] : so_far.lanes) {
      if (schedules.count(name) != 0) lane.schedule = schedules.at(name);
    }
    return so_far;
  };
  result::Case measured = figures();
  double process_s = 0;
  for (int process = 1; !os::interrupted() && !gatherer.live_lanes().empty(); ++process) {
    const double start = now_s();
    if (plan.is_met(gatherer, start - started_s_ + process_s)) break;
    protocol::Job job = job_for(pipeline, protocol::Task::kMeasure);
    job.lanes = gatherer.live_lanes();
    job.kernel_schedules = schedules;
    for (const auto& [name, lane] : measured.lanes) repeat_choices(name, lane, job);
    if (std::string wanted = settings_.schedule; wanted != "auto")
      job.way_number = strip_prefix(wanted, "random:") ? std::stoi(wanted) : 0;
    job.schedule = plan.next_schedule(gatherer);
    job.check = gatherer.wants_check(plan.cheap_check_ms);
    job.observe = gatherer.wants_observation();
    job.floor = wants_floor;
    job.pinned = wants_pinned && !job.schedule.brief;
    job.true_clock = true_clock_;
    job.timeline = watch.draw != nullptr && !gatherer.observed();
    job.depths = gatherer.depths();
    job.flush_caches = settings_.flush_caches;
    watch.show({process, "starting"});
    Outcome outcome =
        start_measuring(job, pipeline, target).wait(settings_.timeout_s, [&](const Position& at) {
          throttling.look(now_s());
          watch.show({process, describe(at, job.lanes, pipeline)});
        });
    if (watch.log) watch.log(outcome.log);
    // Only a lane that shows the floor is blamed for its kernels.
    const bool in_floor = outcome.failed() && outcome.position.phase == protocol::Phase::kMeasuringFloor;
    if (in_floor) wants_floor = false;
    // Nor for the clock's. The process is then run again without that check.
    const bool in_clock = outcome.failed() && outcome.position.phase == protocol::Phase::kCheckingClock;
    true_clock_ = in_clock ? false : true_clock_ ? true_clock_ : outcome.report.true_clock;
    if (in_clock) continue;
    if (outcome.failed() && outcome.position.phase == protocol::Phase::kSubmitting) {
      // Only `submit` calls the driver from several threads. The lane's other figures are whole by then.
      outcome.report.lanes.at(outcome.position.lane).pinned_error = error_of(outcome, pipeline).message;
      wants_pinned = false;
    } else if (outcome.failed() && (!in_floor || shows_floor(job.lanes)))
      record_failure(outcome, job.lanes, pipeline);
    for (const result::Span& span : outcome.report.timeline) watch.draw(span);
    gatherer.add(std::move(outcome.report));
    measured = figures();
    if (watch.keep) watch.keep(measured);
    process_s = now_s() - start;
  }
  measured.true_device_clock = true_clock_;
  if (!site_.is_paired) probe(pipeline, target, watch, measured);
  run_long(pipeline, target, watch, measured);
  started_s_ = now_s();
  measured.duration_s = std::round((now_s() - first_start) * 1e3) / 1e3;
  measured.throttling = throttling.finish();

  for (auto& [name, lane] : measured.lanes) {
    if (lanes::on_device(name) && lane.resident && lane.stages.front().ran_on == result::RanOn::kUnknown)
      lane.unobserved = why_unobserved(lane, settings_);
  }
  return measured;
}

}  // namespace tapibench::driver
