// The times that a comparison is about.
#include <algorithm>
#include <cmath>

#include "harness/analysis/comparing.hpp"

namespace tapibench::analysis {
namespace {

/// A stage below this share of the resident time cannot matter, and its noise would only cost the others
/// power.
constexpr double kNegligibleShare = 0.01;

const std::optional<result::Timing>* timing_in(const result::Lane& lane, const TimeChange& which) {
  if (!which.stage) return which.figure == "resident" ? &lane.resident : &lane.end_to_end;
  const result::Stage* stage = lane.stage(*which.stage);
  return stage != nullptr ? &stage->time : nullptr;
}

class LaneFigures {
 public:
  LaneFigures(const Pool& base, const Pool& fresh, const std::string& name, bool of_failed)
      : name_(name), base_(lanes_in(base, of_failed)), fresh_(lanes_in(fresh, of_failed)) {}

  void add_to(std::vector<Figure>& figures) const {
    Names stages;
    for (const auto* side : {&base_, &fresh_}) {
      for (const result::Lane* lane : *side) {
        for (const result::Stage& stage : lane->stages) {
          add_once(stages, stage.name);
        }
      }
    }
    const Figure resident = figure_of({name_, {}, "resident"});
    std::vector<Figure> all = {resident, figure_of({name_, {}, "end_to_end"})};
    for (const std::string& stage : stages) {
      TimeChange& change = all.emplace_back(figure_of({name_, stage, "stage"})).change;
      if (std::max(change.base_ms, change.new_ms) < kNegligibleShare * resident.change.base_ms.value_or(0))
        change.verdict = Verdict::kNegligible;
    }
    for (Figure& figure : all) {
      const bool in_base = !figure.base.empty();
      const bool in_new = !figure.fresh.empty();
      if ((in_base && (in_new || has_failed(fresh_))) || (in_new && has_failed(base_)))
        figures.push_back(std::move(figure));
    }
  }

 private:
  using Lanes = std::vector<const result::Lane*>;

  static bool has_failed(const Lanes& lanes) {
    return !lanes.empty() && lanes[0]->status != result::Status::kOk;
  }

  Lanes lanes_in(const Pool& pool, bool of_failed) const {
    Lanes lanes;
    for (const Instance& instance : pool) {
      if (const result::Lane* lane =
              of_failed ? instance.measured->lane(name_) : instance.measured->ok_lane(name_))
        lanes.push_back(lane);
    }
    return lanes;
  }

  Figure figure_of(TimeChange which) const {
    Figure figure{std::move(which)};
    const auto gather = [&](const Lanes& lanes, std::vector<const result::Timing*>& into,
                            std::optional<double>& typical_ms) {
      for (const result::Lane* lane : lanes) {
        const auto* timing = timing_in(*lane, figure.change);
        if (timing != nullptr && *timing) into.push_back(&**timing);
      }
      if (!into.empty()) typical_ms = std::exp(level_of(into).mean);
    };
    gather(base_, figure.base, figure.change.base_ms);
    gather(fresh_, figure.fresh, figure.change.new_ms);
    return figure;
  }

  const std::string& name_;
  Lanes base_;
  Lanes fresh_;
};

}  // namespace

stats::Level level_of(const std::vector<const result::Timing*>& runs) {
  std::vector<stats::Samples> medians;
  for (const result::Timing* timing : runs) medians.push_back(timing->process_medians());
  return stats::level_of(medians);
}

std::vector<Figure> figures_of(const Pool& base, const Pool& fresh, bool of_failed) {
  std::vector<Figure> figures;
  Names done;
  for (const Instance& instance : base) {
    for (const std::string& name : instance.measured->lane_order()) {
      if (contains(done, name)) continue;
      done.push_back(name);
      LaneFigures(base, fresh, name, of_failed).add_to(figures);
    }
  }
  return figures;
}

}  // namespace tapibench::analysis
