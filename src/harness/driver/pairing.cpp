#include "harness/driver/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <random>

#include "harness/driver/figures.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::driver {
namespace {

using protocol::Turn;

/// Pairs differ by several percent, so more rounds than this within one add little.
constexpr int kMostRounds = 30;
/// What waking a process costs is a visible part of a turn shorter than this, so untimed iterations come
/// first.
constexpr double kShortTurnMs = 2;

/// A side's process, for one lane of one pair.
struct Contender {
  Contender(const Side& of, const std::string& lane, Records& into)
      : side(of),
        records(into),
        worker(of.driver.start_turns(of.pipeline, of.target, lane, *of.measured.lane(lane))) {}

  const Side& side;
  Records& records;
  Worker worker;
  bool is_ready = false;
};

/// One lane of both sides.
class PairedLane {
 public:
  PairedLane(const std::array<Side, 2>& sides, std::string name) : sides_(sides), name_(std::move(name)) {}

  void measure_pair(int number, const Watch& watch, std::mt19937& random) {
    const result::Settings& settings = sides_[0].driver.settings();
    std::array<size_t, 2> order = {0, 1};
    std::shuffle(order.begin(), order.end(), random);
    std::list<Contender> contenders;
    for (const size_t i : order) {
      if (sides_[i].measured.ok_lane(name_) == nullptr) continue;
      watch.show({0, fmt::format("pair {}, {}", number, result::lane_title(name_))});
      Contender& started = contenders.emplace_back(sides_[i], name_, records_[i]);
      started.is_ready = started.worker.await_ready(settings.timeout_s);
    }
    take_turns(contenders, settings, random);
    for (Contender& contender : contenders) {
      Outcome outcome = contender.worker.wait(settings.timeout_s);
      if (watch.log) watch.log(outcome.log.empty() ? "" : contender.side.title + ":\n" + outcome.log);
      if (outcome.failed() || outcome.report.error) {
        result::Lane& lane = contender.side.measured.lanes.at(name_);
        lane.status = outcome.status();
        lane.error = error_of(outcome, contender.side.pipeline);
      } else if (outcome.report.done && !outcome.report.lanes[0].end_to_end_ms.empty()) {
        contender.records.push_back(std::move(outcome.report.lanes[0]));
      }
    }
  }

  void finish() {
    for (size_t i = 0; i < sides_.size(); ++i) {
      if (sides_[i].measured.lane(name_) != nullptr)
        replace_times(records_[i], sides_[i].pipeline, sides_[i].measured.lanes.at(name_));
    }
  }

 private:
  void take_turns(std::list<Contender>& contenders, const result::Settings& settings,
                  std::mt19937& random) const {
    std::vector<Contender*> order;
    for (Contender& contender : contenders) order.push_back(&contender);
    const bool leads_in = is_short() && !settings.flush_caches;
    const double end_s = now_s() + (settings.quick ? 0.2 : 1);
    for (int round = 0; round < settings.iterations.value_or(kMostRounds) && !os::interrupted(); ++round) {
      if (round > 0 && !settings.iterations && now_s() > end_s) break;
      for (const bool is_end_to_end : {false, true}) {
        // A paced frame waits for the beat of the one before.
        const Turn turn{is_end_to_end, leads_in || (settings.fps && is_end_to_end)};
        std::shuffle(order.begin(), order.end(), random);
        for (Contender* contender : order) {
          if (!contender->is_ready) continue;
          contender->worker.give(turn);
          contender->is_ready = contender->worker.await_ready(settings.timeout_s);
        }
      }
    }
  }

  /// Of either side, since both must be treated alike.
  bool is_short() const {
    return std::any_of(sides_.begin(), sides_.end(), [&](const Side& side) {
      const result::Lane* lane = side.measured.lane(name_);
      return lane != nullptr && lane->resident && lane->resident->median_ms < kShortTurnMs;
    });
  }

  /// A figure that the inspection left unknown stays so.
  void replace_times(const Records& records, const spec::Case& pipeline, result::Lane& lane) const {
    if (lane.resident) lane.resident = timing(records, &LaneRecord::resident_ms);
    if (lane.end_to_end) lane.end_to_end = timing(records, &LaneRecord::end_to_end_ms);
    // Alone in its process, Mat has only zeros in place of what an unchecked kernel writes.
    const std::vector<bool> follows = pipeline.follows_unchecked();
    for (size_t i = 0; i < lane.stages.size(); ++i) {
      std::optional<result::Timing>& time = lane.stages[i].time;
      if (follows[i] && !lanes::on_device(name_)) time.reset();
      if (time)
        time = timing(
            records, [&](const LaneRecord& r) -> const auto& { return r.stages[i].time_ms; });
    }
    add_failures_in_pairs(records, lane);
  }

  /// A failed call sends its stage to the CPU. A buffer that only a pair is refused is neither side's fault.
  static void add_failures_in_pairs(const Records& records, result::Lane& lane) {
    const auto is_refusal = [](const result::Failure& failure) {
      return failure.call == result::Failure::Call::kAllocation;
    };
    if (!lane.failures) return;
    const bool fitted_alone = std::none_of(lane.failures->begin(), lane.failures->end(), is_refusal);
    for (const LaneRecord& record : records) {
      if (fitted_alone && std::any_of(record.failures.begin(), record.failures.end(), is_refusal)) {
        lane.status = result::Status::kError;
        lane.error = {std::nullopt,
                      "the device has memory for one side, but not for both; use a smaller size, or `run` "
                      "and `compare`"};
        return;
      }
      for (const result::Failure& failure : record.failures) {
        for (result::Stage& stage : lane.stages) {
          if (failure.stage == stage.name && stage.ran_on == result::RanOn::kDevice)
            stage.ran_on = result::RanOn::kMixed;
        }
      }
    }
  }

  const std::array<Side, 2>& sides_;
  std::string name_;
  std::array<Records, 2> records_;
};

}  // namespace

int default_pairs(const result::Settings& settings) { return settings.quick ? 8 : 16; }

void measure_in_pairs(const std::array<Side, 2>& sides, int pairs, const Watch& watch) {
  std::mt19937 random(std::random_device{}());
  std::vector<PairedLane> paired;
  for (const std::string& name : sides[0].target.lanes) paired.emplace_back(sides, name);
  for (int pair = 1; pair <= pairs; ++pair) {
    for (PairedLane& lane : paired) {
      if (!os::interrupted()) lane.measure_pair(pair, watch, random);
    }
  }
  for (PairedLane& lane : paired) lane.finish();
}

}  // namespace tapibench::driver
