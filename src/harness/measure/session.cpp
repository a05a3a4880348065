#include "harness/measure/session.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <opencv2/core/utility.hpp>
#include <stdexcept>
#include <utility>

#include "core/base/units.hpp"
#include "harness/device/devices.hpp"
#include "harness/measure/calibration.hpp"
#include "harness/measure/check.hpp"
#include "harness/measure/cuda_watch.hpp"
#include "harness/measure/evictor.hpp"
#include "harness/measure/floor.hpp"
#include "harness/measure/observer.hpp"
#include "harness/measure/tasks.hpp"
#include "harness/measure/trial.hpp"
#include "harness/measure/variants.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::measure {
namespace {

class Session {
 public:
  Session(const Job& job, const spec::Case& pipeline, const lanes::Source& source, Progress& progress,
          Report& report, const std::function<void()>& publish)
      : job_(job),
        case_(pipeline),
        source_(source),
        progress_(progress),
        report_(report),
        publish_(publish) {}

  void run() {
    if (job_.threads) cv::setNumThreads(*job_.threads);
    report_.lanes.resize(job_.lanes.size());
    // Mat makes its buffers before a driver has used the heap, as it would in a program without OpenCL.
    device::keep_closed();
    for (size_t i = 0; i < job_.lanes.size(); ++i) {
      open_lane(static_cast<int>(i));
      if (report_.lanes[i].status == result::Status::kOk) first_call(runners_.back());
    }
    const bool is_fresh = !lend_kernel_outputs();
    publish_();
    if (job_.check) check(is_fresh);

    Sampler sampler(job_.schedule, clock_,
                    {[this](Runner& runner, Phase phase, const auto& work) { guard(runner, phase, work); },
                     publish_, [this] { calibrate(clock_, report_); }});
    for (Runner& runner : runners_) sampler.warm_up(runner);
    sampler.sample(runners_);
    if (job_.observe && startup_ms_) check_clock();
    if (job_.floor && job_.observe && startup_ms_) add_floor();
    for (Runner& runner : runners_) {
      if (job_.observe) guard(runner, Phase::kObserving, [&] { observer_.observe(runner, job_.timeline); });
    }
    for (Runner& runner : runners_) {
      if (job_.pinned) add_pinned_figures(runner, sampler);
    }
  }

 private:
  /// Ends a lane whose work throws, and lets the others go on.
  void attempt(LaneRecord& record, int index, Phase phase, const std::function<void()>& work) {
    if (record.status != result::Status::kOk) return;
    progress_.lane = index;
    progress_.phase = phase;
    progress_.at_stage(-1);
    try {
      work();
    } catch (const std::exception& error) {
      // The other lanes are then measured in a new process, as they are after a crash.
      if (device::is_lost()) throw std::runtime_error(describe(error));
      const int stage = progress_.stage;
      record.status = result::Status::kError;
      record.error = {stage >= 0 ? std::optional(case_.stages[stage].name) : std::nullopt, describe(error)};
    }
    observer_.collect(phase);
  }
  void guard(Runner& runner, Phase phase, const std::function<void()>& work) {
    attempt(runner.record, runner.index, phase, work);
  }

  static void describe_units(const lanes::Lane& lane, LaneRecord& record) {
    record.units.clear();
    for (const lanes::Unit& unit : lane.units()) {
      record.units.push_back({unit.first, unit.last, unit.generated, unit.uncovered, unit.why_it_ends,
                              unit.peer, unit.exact, unit.skipped, unit.on_mat, unit.why_placed});
      if (unit.peer && !unit.peer->calls) record.stages[unit.last].is_untimed = true;
    }
  }

  Runner make_runner(LaneRecord& record, int index) {
    lanes::InspectableLane& lane =
        *lanes_.emplace_back(lanes::make_lane(record.lane, case_, source_, compilation_of(job_)));
    record.stages.resize(case_.stages.size());
    describe_units(lane, record);
    std::function<void()> evict;
    if (job_.flush_caches)
      evict = [this, on_device = lanes::on_device(record.lane)] { evictor_.evict(on_device); };
    return {Timer(lane, case_.first_timed_stage(), clock_, progress_, evict), record, index, 0, &lane};
  }

  void open_lane(int index) {
    LaneRecord& record = report_.lanes[index];
    record.lane = job_.lanes[index];
    if (const auto depth = job_.depths.find(record.lane); depth != job_.depths.end())
      record.depth = depth->second;
    attempt(record, index, Phase::kOpeningDevice, [&] {
      if (lanes::on_device(record.lane) && !startup_ms_) {
        const double start = clock_.now_ms();
        bind_device(job_);
        startup_ms_ = rounded_ms(clock_.now_ms() - start);
      }
      if (lanes::on_device(record.lane)) record.startup_ms = startup_ms_;
      runners_.push_back(make_runner(record, index));
    });
  }

  void first_call(Runner& runner) {
    guard(runner, Phase::kFirstCall, [&] {
      runner.timer.set_up();
      runner.timer.first_call(runner.record);
      if (job_.observe && !lanes::kind_of(runner.record.lane).merges_stages)
        runner.record.variants = compare_variants(case_, *runner.buffers);
      runner.timer.lane().choose_ways();
      describe_units(runner.timer.lane(), runner.record);
    });
  }

  /// Mat cannot run an unchecked kernel, so its later stages work on what a device has made of the first
  /// frame. Without a device they have only zeros, and their times mean nothing. Says whether there is such a
  /// kernel.
  bool lend_kernel_outputs() {
    const std::vector<bool> follows = case_.follows_unchecked();
    Runner* mat = timed_runner(lanes::kMat);
    if (mat == nullptr || std::count(follows.begin(), follows.end(), true) == 0) return false;
    bool is_lent = false;
    for (Runner& runner : runners_) {
      if (is_lent || &runner == mat || lanes::kind_of(runner.record.lane).is_peer()) continue;
      guard(runner, Phase::kFirstCall, [&] {
        lanes::Lane& lane = runner.timer.lane();
        lane.reset();
        for (size_t i = 0; i < lane.units().size(); ++i) {
          if (i == runner.timer.first_timed_unit()) {
            lane.end_setup();
            lane.prepare(lanes::Lane::Start::kOnDevice);
          }
          const size_t index = lane.units()[i].last;
          const spec::Stage& stage = case_.stages[index];
          progress_.at_stage(static_cast<int>(index));
          lane.run(i);
          for (size_t k = 0; stage.is_unchecked() && k < stage.results.size(); ++k) {
            const cv::Mat content = runner.buffers->fetch(stage.results[k]);
            if (!content.empty()) mat->buffers->stand_in(index, k, content);
          }
        }
        is_lent = true;
      });
    }
    guard(*mat, Phase::kFirstCall, [&] { mat->timer.set_up(); });
    for (size_t i = 0; i < follows.size(); ++i)
      mat->record.stages[i].is_untimed = case_.stages[i].is_unchecked() || (follows[i] && !is_lent);
    return true;
  }

  void check_clock() {
    report_.true_clock = job_.true_clock;
    const auto is_tapped = [](const Runner& runner) { return runner.alive() && runner.record.tapped; };
    if (report_.true_clock || std::none_of(runners_.begin(), runners_.end(), is_tapped)) return;
    LaneRecord no_lane;
    attempt(no_lane, static_cast<int>(job_.lanes.size()) - 1, Phase::kCheckingClock,
            [&] { report_.true_clock = device::has_true_clock(); });
  }

  /// They take buffers of their own, so they come after the lane's memory is observed. If the device has no
  /// room for those, the figures stay unknown.
  void add_pinned_figures(Runner& runner, Sampler& sampler) {
    LaneRecord no_lane;
    if (!runner.alive() || !lanes::kind_of(runner.record.lane).merges_stages) return;
    publish_();
    attempt(no_lane, runner.index, Phase::kSubmitting, [&] { sampler.sample_pinned(runner); });
    if (no_lane.error) runner.record.pinned_error = no_lane.error->message;
  }

  void add_floor() {
    LaneRecord no_lane;  // If the device refuses, as when it is short of memory, the floor stays unknown.
    attempt(no_lane, static_cast<int>(job_.lanes.size()) - 1, Phase::kMeasuringFloor,
            [&] { report_.floor = measure_floor(source_, clock_, progress_); });
  }

  Runner* timed_runner(const std::string& lane) {
    const auto found = std::find_if(runners_.begin(), runners_.end(),
                                    [&](const Runner& runner) { return runner.record.lane == lane; });
    return found == runners_.end() ? nullptr : &*found;
  }

  void check(bool fresh) {
    if (runners_.empty()) return;
    const size_t timed_lanes = lanes_.size();
    // Without a Mat lane to time, the checks still need one to compare with.
    const Runner* timed = timed_runner(lanes::kMat);
    LaneRecord untimed{lanes::kMat};
    Runner mat = timed != nullptr ? *timed : make_runner(untimed, 0);
    if (timed == nullptr) first_call(mat);
    for (Runner& runner : runners_) {
      const lanes::Kind kind = lanes::kind_of(runner.record.lane);
      if (!kind.on_device || (timed != nullptr && !mat.alive())) continue;
      const double start = clock_.now_ms();
      guard(runner, Phase::kChecking, [&] {
        if (!mat.alive())
          throw std::runtime_error("Mat, which outputs are checked against, failed: " +
                                   mat.record.error->message);
        Checker checker(case_, mat, runner, progress_);
        // A peer's first call came before it chose its ways.
        checker.check_chain(std::exchange(fresh, false) && !kind.is_peer());
        kind.merges_stages ? check_groups(mat, runner, kind.checked_with) : checker.check_units();
      });
      runner.record.check_ms = clock_.now_ms() - start;
      publish_();
    }
    lanes_.resize(timed_lanes);
  }

  /// Tolerances do not add up along a chain. So each stage is checked alone against Mat, on the lane that
  /// runs the same code stage by stage, and each group against that lane.
  void check_groups(Runner& mat, Runner& runner, const std::string& alone_lane) {
    Runner* timed = timed_runner(alone_lane);
    const bool checked = timed != nullptr && timed->alive();
    LaneRecord untimed{alone_lane};
    Runner alone = checked ? *timed : make_runner(untimed, runner.index);
    if (!checked) Checker(case_, mat, alone, progress_).check_units();
    for (size_t i = 0; i < case_.stages.size(); ++i)
      runner.record.stages[i].check = alone.record.stages[i].check;
    Checker(case_, alone, runner, progress_).check_units();
  }

  const Job& job_;
  const spec::Case& case_;
  const lanes::Source& source_;
  Progress& progress_;
  Report& report_;
  const std::function<void()>& publish_;
  SystemClock clock_;
  Evictor evictor_{progress_};
  Observer observer_{case_, progress_, clock_, report_};
  std::optional<double> startup_ms_;  ///< Nothing until the device is bound.
  std::vector<std::unique_ptr<lanes::InspectableLane>> lanes_;
  std::vector<Runner> runners_;
};

}  // namespace

void measure_case(const Job& job, const spec::Case& pipeline, const lanes::Source& source, Progress& progress,
                  Report& report, const std::function<void()>& publish) {
  Session session(job, pipeline, source, progress, report, publish);
  session.run();
  report.done = true;
  publish();  // Before the lanes are freed: a driver that fails in its clean-up has still been measured.
}

}  // namespace tapibench::measure
