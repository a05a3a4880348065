#include "harness/measure/placement.hpp"

#include <fmt/format.h>

#include <random>

#include "core/base/units.hpp"
#include "harness/measure/check.hpp"
#include "harness/measure/trial.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "runtime/backend.hpp"

namespace tapibench::measure {

namespace {

/// Mat's call is exact and builds nothing, so it keeps a stage unless UMat's is clearly faster.
constexpr double kLeastGainOfUMat = 1.1;
constexpr double kPlacingMs = 3000;

enum class Side { kMat, kUMat };

/// Stages that share an object, and so must run on one side. Most are alone.
struct Movable {
  std::vector<int> stages;
  bool on_mat = true;
  std::string reason;
  double mat_ms = 0;  ///< What their first call took there, as a rough rank of their cost.
};

class Placer {
 public:
  Placer(const spec::Case& pipeline, const lanes::Source& source, lanes::Compilation compilation,
         Progress& progress)
      : case_(pipeline),
        source_(source),
        compilation_(std::move(compilation)),
        progress_(progress),
        alone_lane_(lanes::kind_of(lanes::kFused).checked_with),
        timed_lane_(compilation_.schedules.count(lanes::kFused) != 0 ? lanes::kFused : alone_lane_) {}

  void run(std::optional<unsigned> seed, const KeepPlacements& keep) {
    find_movables();
    if (runtime::backend().is_cuda()) {
      move_all(Side::kMat, "UMat needs OpenCL");
      return keep(placements());
    }
    // This stands if the worker dies in the trials.
    move_all(Side::kMat, "the trial of the UMat calls crashed, hung or failed");
    keep(placements());
    drop_wrong_ones();
    if (seed) {
      std::mt19937 random(*seed);
      for (Movable& movable : movables_)
        movable = {movable.stages, random() % 2 == 0, "the schedule is random"};
    } else if (!movables_.empty()) {
      place_by_time();
    }
    keep(placements());
  }

 private:
  struct OpenLane {
    std::unique_ptr<lanes::InspectableLane> lane;
    LaneRecord record;
    Runner runner;

    OpenLane(std::unique_ptr<lanes::InspectableLane> made, const std::string& name, Placer& placer)
        : lane(std::move(made)),
          record{name},
          runner{Timer(*lane, placer.case_.first_timed_stage(), placer.clock_, placer.progress_), record, 0,
                 0, lane.get()} {
      record.stages.resize(placer.case_.stages.size());
    }
  };

  OpenLane open(const std::string& name) {
    for (auto& entry : compilation_.schedules) entry.second.placements = placements();
    return {lanes::make_lane(name, case_, source_, compilation_), name, *this};
  }

  std::vector<compiler::Placement> placements() const {
    std::vector<compiler::Placement> all;
    for (const std::vector<Movable>* list : {&settled_, &movables_}) {
      for (const Movable& movable : *list) {
        for (const int stage : movable.stages) all.push_back({stage, movable.on_mat, movable.reason});
      }
    }
    return all;
  }

  /// Those for which `why` gives a reason stay on Mat for good.
  void settle_on_mat(const std::function<std::string(const Movable&)>& why) {
    for (const Movable& movable : std::exchange(movables_, {})) {
      const std::string reason = why(movable);
      if (reason.empty()) {
        movables_.push_back(movable);
      } else {
        settled_.push_back({movable.stages, true, reason});
      }
    }
  }

  void find_movables() {
    std::map<size_t, Movable> by_owner;
    const OpenLane timed = open(timed_lane_);
    for (const lanes::Unit& unit : timed.lane->units()) {
      if (unit.on_mat)
        by_owner[case_.owner_of_object(unit.last)].stages.push_back(static_cast<int>(unit.last));
    }
    for (const auto& entry : by_owner) movables_.push_back(entry.second);
    settle_on_mat([&](const Movable& movable) -> std::string {
      const auto asks_for_cpu = [&](int stage) { return case_.stages[stage].on_cpu; };
      if (std::any_of(movable.stages.begin(), movable.stages.end(), asks_for_cpu))
        return "the pipeline asks for that";
      return case_.stages[movable.stages.back()].once ? "it runs only once" : "";
    });
  }

  void move_all(Side side, const std::string& reason) {
    for (Movable& movable : movables_) {
      movable.on_mat = side == Side::kMat;
      movable.reason = reason;
    }
  }

  static std::string doubt_about(const std::optional<result::Check>& check) {
    if (!check) return "its UMat call could not be checked";
    if (check->status == result::Match::kMismatch)
      return "its UMat call differs from Mat's" + (check->detail ? " (" + *check->detail + ")" : "");
    return check->trivial ? "its result is flat here, and so cannot show whether its UMat call is right" : "";
  }

  void drop_wrong_ones() {
    while (!movables_.empty()) {
      move_all(Side::kUMat, "");
      OpenLane mat = open(lanes::kMat);
      OpenLane alone = open(alone_lane_);
      const size_t before = movables_.size();
      try {
        Checker(case_, mat.runner, alone.runner, progress_).check_units();
        return settle_on_mat([&](const Movable& movable) {
          std::string doubt;
          for (const int stage : movable.stages) {
            if (doubt.empty() && !case_.stages[stage].once)
              doubt = doubt_about(alone.record.stages[stage].check);
          }
          return doubt;
        });
      } catch (const std::exception& error) {
        settle_on_mat([&](const Movable& movable) {
          const bool has_thrown =
              std::count(movable.stages.begin(), movable.stages.end(), progress_.stage) > 0;
          return has_thrown ? "its UMat call fails (" + describe(error) + ")" : "";
        });
        if (movables_.size() == before) throw;
      }
    }
  }

  /// The fastest of a few frames, end to end, with the stages where they now are.
  double frame_ms() {
    constexpr size_t kMostFrames = 9;
    constexpr double kBudgetMs = 100;
    OpenLane timed = open(timed_lane_);
    timed.runner.timer.set_up();
    timed.runner.timer.first_call(timed.record);
    const std::vector<double>& frames = timed.record.end_to_end_ms;
    const double end = clock_.now_ms() + kBudgetMs;
    while (frames.empty() || (frames.size() < kMostFrames && clock_.now_ms() < end))
      timed.runner.timer.end_to_end(timed.record);
    for (Movable& movable : movables_) {
      if (movable.mat_ms == 0)
        movable.mat_ms = timed.record.stages[movable.stages.back()].first_call_ms.value_or(0);
    }
    return *std::min_element(frames.begin(), frames.end());
  }

  static std::string times_text(double on_mat_ms, double on_umat_ms, const std::string& who) {
    return fmt::format("a frame takes {} with {} on Mat, and {} on UMat", format_ms(on_mat_ms), who,
                       format_ms(on_umat_ms));
  }

  /// Neighbours share their transfers, so all are first tried on one side. Then each is tried on the other,
  /// the costliest first, for as long as there is time.
  void place_by_time() {
    move_all(Side::kMat, "");
    const double all_on_mat_ms = frame_ms();
    move_all(Side::kUMat, "");
    const double all_on_umat_ms = frame_ms();
    const bool starts_on_mat = all_on_umat_ms * kLeastGainOfUMat > all_on_mat_ms;
    move_all(starts_on_mat ? Side::kMat : Side::kUMat,
             times_text(all_on_mat_ms, all_on_umat_ms, movables_.size() == 1 ? "it" : "all such stages"));
    if (movables_.size() == 1) return;

    std::stable_sort(movables_.begin(), movables_.end(),
                     [](const Movable& a, const Movable& b) { return a.mat_ms > b.mat_ms; });
    double present_ms = starts_on_mat ? all_on_mat_ms : all_on_umat_ms;
    const double end = clock_.now_ms() + kPlacingMs;
    for (auto movable = movables_.begin(); movable != movables_.end() && clock_.now_ms() < end; ++movable) {
      movable->on_mat = !starts_on_mat;
      const double moved_ms = frame_ms();
      const double on_mat_ms = starts_on_mat ? present_ms : moved_ms;
      const double on_umat_ms = starts_on_mat ? moved_ms : present_ms;
      movable->on_mat = on_umat_ms * kLeastGainOfUMat > on_mat_ms;
      movable->reason = times_text(on_mat_ms, on_umat_ms, "it");
      present_ms = movable->on_mat ? on_mat_ms : on_umat_ms;
    }
  }

  const spec::Case& case_;
  const lanes::Source& source_;
  lanes::Compilation compilation_;
  Progress& progress_;
  std::string alone_lane_;  ///< It runs each stage alone, and so can check each.
  std::string timed_lane_;
  SystemClock clock_;
  std::vector<Movable> movables_;
  std::vector<Movable> settled_;
};

}  // namespace

void place_calls(const spec::Case& pipeline, const lanes::Source& source, lanes::Compilation compilation,
                 std::optional<unsigned> seed, Progress& progress, const KeepPlacements& keep) {
  Placer(pipeline, source, std::move(compilation), progress).run(seed, keep);
}

}  // namespace tapibench::measure
