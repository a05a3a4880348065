#include <fmt/format.h>

#include <algorithm>

#include "core/base/files.hpp"
#include "harness/driver/driver.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::driver {

// What a case may need after it is measured. Each has a worker of its own, whose failure loses none of the
// figures.

namespace {

/// Whether OpenCV chose the CPU, and was not driven there by a failure.
bool fell_back_by_choice(const result::Lane& lane, const result::Stage& stage) {
  const auto is_its = [&](const result::Failure& failure) {
    return failure.stage == stage.name || !failure.stage;
  };
  return stage.fell_back() && !stage.once && lane.failures &&
         std::none_of(lane.failures->begin(), lane.failures->end(), is_its);
}

std::string key_of(const spec::Case& pipeline, const std::string& name) {
  const std::vector<spec::Node>& stages = pipeline.resolved.find("stages")->items;
  spec::Node stage = *std::find_if(stages.begin(), stages.end(),
                                   [&](const spec::Node& node) { return node.find("name")->text == name; });
  for (const char* key : {"in", "out", "alloc"})
    stage.erase(key);  // `tune` changes these, but never a stage's pixels.
  std::string key = pipeline.id + to_json(stage);
  for (const spec::Input& input : pipeline.inputs) key += input.digest;
  return key;
}

}  // namespace

Outcome Driver::follow_up(const protocol::Job& job, const spec::Case& pipeline, const Target& target,
                          const Watch& watch) const {
  // A call that the user never asked for must not hang the run for long.
  constexpr double kProbeTimeoutS = 30;
  const double timeout_s = job.task == protocol::Task::kProbe ? std::min(settings_.timeout_s, kProbeTimeoutS)
                                                              : settings_.timeout_s;
  Outcome outcome = start_measuring(job, pipeline, target).wait(timeout_s, [&](const Position& at) {
    watch.show({0, result::lane_title(job.lanes[0]) + " " + result::name_of(at.phase)});
  });
  if (watch.log) watch.log(outcome.log);
  return outcome;
}

void Driver::probe(spec::Case& pipeline, const Target& target, const Watch& watch, result::Case& measured) {
  protocol::Job job = job_for(pipeline, protocol::Task::kProbe);
  job.lanes = {lanes::kUMat};
  std::vector<result::Stage*> stages;
  for (auto& [name, lane] : measured.lanes) {
    for (size_t i = 0; lanes::on_device(name) && i < lane.stages.size(); ++i) {
      if (!fell_back_by_choice(lane, lane.stages[i]) || pipeline.stages[i].op->is_own_kernel) continue;
      stages.push_back(&lane.stages[i]);
      if (nearby_.emplace(key_of(pipeline, lane.stages[i].name), std::nullopt).second)
        job.fallbacks.push_back(static_cast<int>(i));
    }
  }
  if (!job.fallbacks.empty() && !os::interrupted()) {
    for (const auto& [name, found] : follow_up(job, pipeline, target, watch).report.nearby)
      nearby_[key_of(pipeline, name)] = found;
  }
  for (result::Stage* stage : stages) stage->nearby = nearby_.at(key_of(pipeline, stage->name));
}

Replay Driver::replay(spec::Case& pipeline, int frames, const std::optional<device::Info>& device) {
  protocol::Job job = job_for(pipeline, protocol::Task::kReplay);
  job.lanes = {device ? lanes::kUMat : lanes::kMat};
  job.frames = frames;
  const Outcome outcome = start_measuring(job, pipeline, {job.lanes, device}).wait(settings_.timeout_s);
  if (os::interrupted()) throw Interrupted{};
  const protocol::Report& report = outcome.report;
  if (report.error) return {{}, {}, report.error->message};
  if (!report.done) return {{}, {}, "its worker " + outcome.cause};
  Replay replay;
  replay.frames.resize(frames);
  auto next = report.outputs.begin();
  for (auto& frame : replay.frames) {
    for (size_t stage = pipeline.first_timed_stage(); stage < pipeline.stages.size(); ++stage) {
      const auto count = static_cast<std::ptrdiff_t>(pipeline.stages[stage].results.size());
      frame.emplace_back(next, next + count);
      next += count;
    }
  }
  replay.ran_on_device.resize(pipeline.stages.size() - pipeline.first_timed_stage());
  for (const int stage : report.device_stages)
    replay.ran_on_device[stage - pipeline.first_timed_stage()] = true;
  return replay;
}

void Driver::run_long(spec::Case& pipeline, const Target& target, const Watch& watch,
                      result::Case& measured) {
  for (const protocol::Task task : {protocol::Task::kStreams, protocol::Task::kSoak}) {
    const bool soaks = task == protocol::Task::kSoak;
    if (soaks ? !settings_.soak_s : !settings_.streams) continue;
    protocol::Job job = job_for(pipeline, task);
    job.seconds = soaks ? *settings_.soak_s : settings_.quick ? 0.5 : 2;
    job.streams = settings_.streams.value_or(0);
    job.schedule.iterations = settings_.iterations;
    job.schedule.period_ms = settings_.fps ? 1e3 / *settings_.fps : 0;
    for (const std::string& name : measured.lane_order()) {
      result::Lane& lane = measured.lanes.at(name);
      if (lane.status != result::Status::kOk || !lane.end_to_end || os::interrupted()) continue;
      if (watch.keep) watch.keep(measured);
      job.lanes = {name};
      repeat_choices(name, lane, job);
      Outcome outcome = follow_up(job, pipeline, target, watch);
      soaks ? void(lane.soak = outcome.report.soak) : void(lane.streams = outcome.report.streams);
      if (!outcome.failed() && !outcome.report.error) continue;
      lane.status = outcome.status();
      lane.error = error_of(outcome, pipeline);
      if (!soaks) lane.error->stage.reset();  // The streams are at different stages.
    }
  }
}

}  // namespace tapibench::driver
