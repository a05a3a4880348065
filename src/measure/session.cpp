#include "session.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <opencv2/core/utility.hpp>
#include <stdexcept>
#include <utility>

#include "calibration.hpp"
#include "check.hpp"
#include "floor.hpp"
#include "observer.hpp"
#include "tapibench/device/opencl.hpp"
#include "tapibench/native/native.hpp"
#include "trial.hpp"
#include "variants.hpp"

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
    publish_();
    if (job_.check) check();

    Sampler sampler(job_.schedule, clock_,
                    {[this](Runner& runner, Phase phase, const auto& work) { guard(runner, phase, work); },
                     publish_, [this] { calibrate(clock_, report_); }});
    for (Runner& runner : runners_) sampler.warm_up(runner);
    sampler.sample(runners_);
    if (job_.observe && bound_) check_clock();
    if (job_.floor && job_.observe && bound_) add_floor();
    for (Runner& runner : runners_) {
      if (job_.observe) guard(runner, Phase::kObserving, [&] { observer_.observe(runner, job_.timeline); });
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
    } catch (const native::Unsupported& missing) {
      record.status = result::Status::kSkipped;
      record.error = {missing.stage, missing.what()};
    } catch (const std::exception& error) {
      const int stage = progress_.stage;
      record.status = result::Status::kError;
      record.error = {stage >= 0 ? std::optional(case_.stages[stage].name) : std::nullopt, describe(error)};
    }
    observer_.collect(phase);
  }
  void guard(Runner& runner, Phase phase, const std::function<void()>& work) {
    attempt(runner.record, runner.index, phase, work);
  }

  Runner runner_for(lanes::Lane& lane, LaneRecord& record, int index) {
    record.stages.resize(case_.stages.size());
    return {Timer(lane, case_.first_timed_stage(), case_.stages.size(), clock_, progress_), record, index};
  }

  void open_lane(int index) {
    LaneRecord& record = report_.lanes[index];
    record.lane = job_.lanes[index];
    if (const auto depth = job_.depths.find(record.lane); depth != job_.depths.end())
      record.depth = depth->second;
    attempt(record, index, Phase::kOpeningDevice, [&] {
      if (record.lane != "mat" && !bound_) {
        device::bind(job_.device_index, job_.device_name);
        bound_ = true;
      }
      lanes_.push_back(record.lane == "native" ? native::make_lane(case_, source_)
                                               : lanes::make_lane(record.lane, case_, source_));
      runners_.push_back(runner_for(*lanes_.back(), record, index));
    });
  }

  void first_call(Runner& runner) {
    guard(runner, Phase::kFirstCall, [&] {
      runner.timer.set_up();
      runner.timer.first_call(runner.record);
      if (job_.observe) runner.record.variants = compare_variants(case_, runner.timer.lane());
    });
  }

  void check_clock() {
    report_.true_clock = job_.true_clock;
    const auto is_tapped = [](const Runner& runner) { return runner.alive() && runner.record.tapped; };
    if (report_.true_clock || std::none_of(runners_.begin(), runners_.end(), is_tapped)) return;
    LaneRecord no_lane;
    attempt(no_lane, static_cast<int>(job_.lanes.size()) - 1, Phase::kCheckingClock,
            [&] { report_.true_clock = device::has_true_clock(); });
  }

  void add_floor() {
    LaneRecord no_lane;  // If the device refuses, as when it is short of memory, the floor stays unknown.
    attempt(no_lane, static_cast<int>(job_.lanes.size()) - 1, Phase::kMeasuringFloor,
            [&] { report_.floor = measure_floor(source_, clock_, progress_); });
  }

  void check() {
    if (runners_.empty()) return;
    // Without a Mat lane to time, the checks still need one to compare with.
    const bool timed = runners_.front().record.lane == "mat";
    const auto untimed_lane = timed ? nullptr : lanes::make_lane("mat", case_, source_);
    LaneRecord untimed_record;
    Runner mat = timed ? runners_.front() : runner_for(*untimed_lane, untimed_record, 0);
    if (!timed) first_call(mat);
    bool fresh = true;
    for (Runner& runner : runners_) {
      if (runner.record.lane == "mat" || (timed && !mat.alive())) continue;
      const double start = clock_.now_ms();
      guard(runner, Phase::kChecking, [&] {
        if (!mat.alive())
          throw std::runtime_error("Mat, which outputs are checked against, failed: " +
                                   mat.record.error->message);
        Checker checker(case_, mat, runner, progress_);
        checker.check_chain(std::exchange(fresh, false));
        checker.check_stages();
      });
      runner.record.check_ms = clock_.now_ms() - start;
      publish_();
    }
  }

  const Job& job_;
  const spec::Case& case_;
  const lanes::Source& source_;
  Progress& progress_;
  Report& report_;
  const std::function<void()>& publish_;
  SystemClock clock_;
  Observer observer_{case_, progress_, clock_, report_};
  bool bound_ = false;
  std::vector<std::unique_ptr<lanes::Lane>> lanes_;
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
