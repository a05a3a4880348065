#include "harness/measure/observer.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/os/thread.hpp"
#include "harness/measure/tap_link.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "runtime/backend.hpp"
#include "watch/observe/describe.hpp"

namespace tapibench::measure {
namespace {

using Start = lanes::Lane::Start;

constexpr int kLeastIterations = 2;
constexpr int kMostIterations = 9;
constexpr double kBudgetMs = 60;

}  // namespace

Observer::Observer(const spec::Case& pipeline, Progress& progress, Clock& clock, Report& report)
    : case_(pipeline),
      progress_(progress),
      clock_(clock),
      report_(report),
      tap_(find_tap()),
      release_ms_(pipeline.stages.size()) {
  if (tap_ != nullptr) tap_->label_with(&progress.lane, &progress.stage);
}

std::vector<tap::Record> Observer::drain(Phase phase) {
  std::vector<std::pair<tap::Record, std::string>> seen;
  if (tap_ == nullptr) return {};
  tap_->drain([](void* into, const tap::Record& record,
                 std::string_view log) { static_cast<decltype(seen)*>(into)->emplace_back(record, log); },
              &seen);
  std::vector<tap::Record> records;
  for (const auto& [record, log] : seen) {
    attached_ = true;
    if (phase == Phase::kCheckingClock ||
        (record.on_device && record.status == 0 && report_.true_clock != true))
      continue;
    records.push_back(record);
    peak_bytes_ = std::max(peak_bytes_, record.live_bytes);
    if (record.lane < 0 || phase == Phase::kMeasuringFloor) continue;
    LaneRecord& lane = report_.lanes[record.lane];
    const auto stage = record.stage >= 0 ? std::optional(case_.stages[record.stage].name) : std::nullopt;
    if (record.status != 0) {
      result::Failure failure = observe::failure_of(record, log);
      failure.stage = stage;
      failure.while_timing = phase == Phase::kSampling;
      result::add_failure(lane.failures, failure);
    } else if (record.kind == tap::Kind::kBuild && phase <= Phase::kFirstCall) {
      lane.builds.push_back({stage, record.name.data(), record.ms(), record.from_binary});
    } else if (record.kind == tap::Kind::kRelease && stage && record.thread == os::thread_id()) {
      release_ms_[record.stage] += record.ms();
    }
  }
  return records;
}

void Observer::collect(Phase phase) {
  drain(phase);
  for (LaneRecord& lane : report_.lanes)
    lane.tapped = attached_ && lanes::on_device(lane.lane) && !lanes::kind_of(lane.lane).is_peer();
}

observe::StageTrace Observer::watch_unit(Runner& runner, size_t index) {
  lanes::Lane& lane = runner.timer.lane();
  const lanes::Unit& unit = lane.units()[index];
  const spec::Stage& stage = case_.stages[unit.last];
  observe::StageTrace trace;
  std::set<int> read;
  trace.makes_view = !unit.has_work;
  std::set<int> written;
  for (const size_t i : lanes::stages_of(unit)) {
    runner.buffers->look_after(i);
    for (const ops::Value& operand : case_.stages[i].operands) {
      if (operand.buffer < 0 || written.count(operand.buffer) != 0) continue;
      const lanes::Inspector::Storage storage = runner.buffers->storage(operand.buffer);
      if (storage.handle != 0) trace.operands.push_back(storage.handle);
      trace.input_bytes = std::max(trace.input_bytes, storage.bytes);
      if (!trace.makes_view && read.insert(operand.buffer).second) trace.data_bytes += storage.bytes;
    }
    if (case_.stages[i].op->yields != ops::Yields::kView)
      written.insert(case_.stages[i].results.begin(), case_.stages[i].results.end());
  }
  runner.timer.evict();
  drain(Phase::kObserving);
  progress_.at_stage(static_cast<int>(unit.last));
  const double start = clock_.now_ms();
  lane.run(index);
  lane.finish();
  trace.wall_ms = clock_.now_ms() - start;
  trace.records = drain(Phase::kObserving);
  // That last wait is the harness's own.
  const auto is_wait = [](const tap::Record& record) { return record.kind == tap::Kind::kWait; };
  const auto wait = std::find_if(trace.records.rbegin(), trace.records.rend(), is_wait);
  if (wait != trace.records.rend()) wait->blocking = false;

  for (const int buffer : unit.results) {
    if (unit.writers.count(buffer) != 0) runner.buffers->look_after(unit.writers.at(buffer) + 1);
    const lanes::Inspector::Storage storage = runner.buffers->storage(buffer);
    if (is_on_host(case_.buffers[buffer].holds) || storage.bytes == 0) continue;
    trace.results.push_back(storage.handle);
    if (!trace.makes_view) trace.data_bytes += storage.bytes;
  }
  const auto& failures = runner.record.failures;
  trace.has_failed = std::any_of(failures.begin(), failures.end(),
                                 [&](const result::Failure& f) { return f.stage == stage.name; });
  trace.release_ms = std::exchange(release_ms_[unit.last], 0);
  return trace;
}

void Observer::watch_setup(Runner& runner, std::vector<std::vector<observe::StageTrace>>& traces) {
  lanes::Lane& lane = runner.timer.lane();
  lane.reset();
  for (size_t i = 0; i < runner.timer.first_timed_unit(); ++i) traces[i].push_back(watch_unit(runner, i));
  progress_.at_stage(-1);
  lane.end_setup();
}

void Observer::observe(Runner& runner, bool with_timeline) {
  lanes::Lane& lane = runner.timer.lane();
  if (runner.record.tapped) {
    const int lane_index = progress_.lane.exchange(-1);  // What the watch itself needs is no lane's.
    tap_->observe(true);
    progress_.lane = lane_index;
    if (!std::exchange(profiling_, true)) runtime::backend().queue()->sibling()->bind();
    std::vector<std::vector<observe::StageTrace>> traces(lane.units().size());
    watch_setup(runner, traces);
    const double start = clock_.now_ms();
    // The first iteration allocates the pipeline's own buffers, so it is left out.
    for (int i = 0; i <= kLeastIterations || (i <= kMostIterations && clock_.now_ms() - start < kBudgetMs);
         ++i) {
      progress_.at_stage(-1);
      lane.prepare(Start::kOnDevice);
      lane.finish();
      if (i == 1) {
        drain(Phase::kObserving);
        peak_bytes_ = tap_->live_bytes(runner.index);
      }
      for (size_t unit = runner.timer.first_timed_unit(); unit < traces.size(); ++unit) {
        observe::StageTrace trace = watch_unit(runner, unit);
        if (i > 0) traces[unit].push_back(std::move(trace));
      }
    }
    for (size_t i = 0; i < traces.size(); ++i) {
      StageRecord& stage = runner.record.stages[lane.units()[i].last];
      stage.observation = observe::summarise(traces[i]);
      if (i >= runner.timer.first_timed_unit())
        stage.without_transfers_ms = observe::times_without_transfers(traces[i]);
    }
    runner.record.peak_device_bytes = peak_bytes_ - std::min(peak_bytes_, lane.footprint().kept_device_bytes);
  }
  if (with_timeline) draw_timeline(runner);
  if (runner.record.tapped) tap_->observe(false);
}

/// Two end-to-end iterations: one as a program would run it, and one with a finish after each stage.
void Observer::draw_timeline(Runner& runner) {
  lanes::Lane& lane = runner.timer.lane();
  const std::string title = result::lane_title(runner.record.lane);
  const auto span = [&](const std::string& name, const char* category, const auto& work) {
    const double start = clock_.now_ms();
    work();
    report_.timeline.push_back(
        {name, category, "stages: " + title, start * 1e3, (clock_.now_ms() - start) * 1e3});
  };
  for (const bool stepwise : {false, true}) {
    const auto step = [&](const std::string& name, int stage, const auto& work) {
      progress_.at_stage(stage);
      span(name, "stage", [&] {
        work();
        if (stepwise) lane.finish();
      });
    };
    progress_.at_stage(-1);
    lane.prepare(Start::kOnHost);
    lane.finish();
    drain(Phase::kObserving);
    span(stepwise ? "end to end, finishing each stage" : "end to end", "iteration", [&] {
      step("upload", -1, [&] { lane.upload(); });
      for (size_t i = runner.timer.first_timed_unit(); i < lane.units().size(); ++i) {
        const lanes::Unit& unit = lane.units()[i];
        const std::string from = unit.first < unit.last ? case_.stages[unit.first].name + " to " : "";
        step(from + case_.stages[unit.last].name, static_cast<int>(unit.last), [&] { lane.run(i); });
      }
      step("download", -1, [&] {
        lane.download();
        lane.release();
      });
      lane.finish();
    });
    for (const tap::Record& record : drain(Phase::kObserving))
      report_.timeline.push_back(observe::span_of(record));
  }
}

}  // namespace tapibench::measure
