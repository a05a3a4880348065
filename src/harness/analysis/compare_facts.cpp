// Changes that fail the gate whatever the clock says.
#include <fmt/format.h>

#include <set>
#include <tuple>

#include "harness/analysis/comparing.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::analysis {
namespace {

using result::RanOn;
using result::Status;

/// What any run of the baseline showed of a stage.
struct Past {
  std::string op;
  bool ran = false;
  bool observed = false;
  bool on_cpu = false;
  bool partly_on_cpu = false;
  bool hid_transfer = false;
  bool mismatched = false;
};

std::string ending_of(const result::Lane& lane) {
  const auto& error = lane.error;
  return result::name_of(lane.status) + (error && error->stage ? " at " + *error->stage : "") +
         (error ? ": " + error->message : "");
}

class Facts {
 public:
  explicit Facts(const Pool& base) {
    for (const Instance& instance : base) {
      for (const auto& [name, lane] : instance.measured->lanes) {
        if (lane.status == Status::kOk) worked_.insert(name);
        if (lane.failed()) failed_.emplace(name, ending_of(lane));
        for (const result::Stage& stage : lane.stages) remember(past_[{name, stage.name}], stage);
      }
    }
  }

  void examine(const std::string& name, const result::Lane& lane) {
    present_.insert(name);
    const std::string title = result::lane_title(name);
    if (lane.status != Status::kOk &&
        (worked_.count(name) != 0 || (lane.failed() && failed_.count(name) == 0))) {
      add({"lane-failed", name, lane.error ? lane.error->stage : std::nullopt,
           fmt::format("in NEW, {} now ends as {}", title, ending_of(lane))});
    } else if (lane.failed()) {
      add({"lane-still-fails",
           name,
           {},
           fmt::format(
               "{} fails in both, so its times cannot be compared. In BASE it ends as {}. In NEW, as {}",
               title, failed_.at(name), ending_of(lane)),
           Verdict::kInconclusive});
    } else if (failed_.count(name) != 0 && worked_.count(name) == 0) {
      add({"lane-new",
           name,
           {},
           fmt::format("{} has no baseline: in BASE it ends as {}", title, failed_.at(name)),
           Verdict::kNegligible});
    } else if (lane.status == Status::kOk && worked_.count(name) == 0) {
      add({"lane-new", name, {}, title + " has no baseline", Verdict::kNegligible});
    }
    for (const result::Stage& stage : lane.stages) {
      if (lanes::on_device(name) && lane.status == Status::kOk && !stage.peer)
        examine(name, stage, past_of(name, lane, stage));
    }
  }

  std::vector<Fact> finish() {
    for (const std::string& name : worked_) {
      if (present_.count(name) == 0)
        add({"lane-gone", name, {}, result::lane_title(name) + " is in BASE, but not in NEW"});
    }
    return std::move(facts_);
  }

 private:
  static void remember(Past& past, const result::Stage& stage) {
    past.op = stage.op;
    past.ran |= stage.time.has_value();
    past.observed |= stage.ran_on != RanOn::kUnknown;
    past.on_cpu |= stage.ran_on == RanOn::kCpu;
    past.partly_on_cpu |= stage.on_cpu();
    past.hid_transfer |= stage.hides_transfer();
    past.mismatched |= stage.mismatched();
  }

  /// A stage that BASE lacks may be one of its own under another name. If not, whatever is wrong with it is
  /// new.
  Past past_of(const std::string& name, const result::Lane& lane, const result::Stage& stage) const {
    if (const auto same = past_.find({name, stage.name}); same != past_.end()) return same->second;
    Past blameless;
    for (const auto& [key, past] : past_) {
      if (key.first != name) continue;
      if (past.op == stage.op && lane.stage(key.second) == nullptr) return past;
      blameless.observed |= past.observed;
    }
    return blameless;
  }

  void examine(const std::string& lane, const result::Stage& stage, const Past& past) {
    const auto note = [&](const char* code, const char* what, Verdict verdict) {
      add({code, lane, stage.name, fmt::format("on {}, {} {}", result::lane_title(lane), stage.name, what),
           verdict});
    };
    const auto unless_allowed = [&](const char* fault) {
      return contains(stage.allow, fault) ? Verdict::kNegligible : Verdict::kRegression;
    };
    if (stage.mismatched() && !past.mismatched)
      note("new-mismatch", "now differs from Mat", unless_allowed("mismatch"));
    if (!past.observed) {
      if (past.ran && stage.fell_back() && !contains(stage.allow, "fallback"))
        note("unobserved",
             "falls back to the CPU, and was not observed in BASE; make a baseline with the tap",
             Verdict::kInconclusive);
      return;
    }
    if (stage.ran_on == RanOn::kUnknown)
      note("unobserved", "was not observed, so a new fallback cannot be ruled out; run with the tap",
           Verdict::kInconclusive);
    if (stage.fell_back() && !(stage.ran_on == RanOn::kCpu ? past.on_cpu : past.partly_on_cpu))
      note("new-fallback", "now falls back to the CPU", unless_allowed("fallback"));
    if (stage.hides_transfer() && !past.hid_transfer && !past.partly_on_cpu)
      note("new-hidden-transfer", "now has a hidden transfer", Verdict::kRegression);
  }

  void add(Fact fact) {
    if (told_.emplace(fact.code, fact.lane, fact.stage).second) facts_.push_back(std::move(fact));
  }

  std::set<std::string> worked_;
  std::map<std::string, std::string> failed_;  ///< By lane: how.
  std::set<std::string> present_;
  std::map<std::pair<std::string, std::string>, Past> past_;
  std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> told_;
  std::vector<Fact> facts_;
};

}  // namespace

std::vector<Fact> changed_facts(const Pool& base, const Pool& fresh) {
  Facts facts(base);
  for (const Instance& instance : fresh) {
    for (const std::string& name : instance.measured->lane_order())
      facts.examine(name, *instance.measured->lane(name));
  }
  return facts.finish();
}

}  // namespace tapibench::analysis
