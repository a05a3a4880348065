#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/report/markup.hpp"
#include "cli/report/writers.hpp"
#include "core/base/units.hpp"
#include "harness/analysis/gate.hpp"

namespace tapibench::report {
namespace {

class Suite {
 public:
  explicit Suite(const std::string& name) : name_(escaped(name)) {}

  /// `outcome` is "failure", "error", "skipped", or empty for a pass.
  void add(const std::string& name, std::optional<double> ms, const std::string& outcome,
           const std::string& message) {
    ++counts_[outcome];
    ++tests_;
    cases_ += fmt::format(R"(    <testcase classname="{}" name="{}"{})", name_, escaped(name),
                          ms ? fmt::format(R"( time="{:.9f}")", *ms / 1e3) : "");
    cases_ += outcome.empty()
                  ? "/>\n"
                  : fmt::format("><{0} message=\"{1}\">{1}</{0}></testcase>\n", outcome, escaped(message));
  }

  std::string text() {
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        name_, tests_, counts_["failure"], counts_["error"], counts_["skipped"], cases_);
  }

 private:
  std::string name_;
  std::string cases_;
  int tests_ = 0;
  std::map<std::string, int> counts_;
};

std::string document(const std::string& suites) {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tapibench\">\n" + suites +
         "</testsuites>\n";
}

std::string cut_short(const std::string& title) {
  Suite suite(title);
  suite.add("complete", std::nullopt, "error", "the run was cut short, so cases may be missing");
  return suite.text();
}

std::optional<double> median_of(const std::optional<result::Timing>& timing) {
  return timing ? std::optional(timing->median_ms) : std::nullopt;
}

std::string suite_of(const result::Result& run, const result::Case& measured, const std::string& title) {
  Suite suite(title);
  std::map<std::pair<std::string, std::optional<std::string>>, Names> breaches;
  for (const analysis::Breach& breach : analysis::breaches(run.settings, measured))
    breaches[{breach.lane, breach.stage}].push_back(breach.message);
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    const auto add = [&](const std::optional<std::string>& stage,
                         const std::optional<result::Timing>& timing) {
      const Names& messages = breaches[{name, stage}];
      suite.add(name + "/" + (stage ? "stage/" + *stage : "end_to_end"), median_of(timing),
                messages.empty() ? "" : "failure", join(messages, "; "));
    };
    if (lane.status == result::Status::kOk) {
      add(std::nullopt, lane.end_to_end);
    } else {
      const bool breached = !breaches[{name, std::nullopt}].empty();
      suite.add(name + "/end_to_end", std::nullopt,
                lane.failed() ? "error"
                : breached    ? "failure"
                              : "skipped",
                fmt::format("{}{}: {}", result::name_of(lane.status),
                            lane.error && lane.error->stage ? " at " + *lane.error->stage : "",
                            lane.error ? lane.error->message : ""));
    }
    for (const result::Stage& stage : lane.stages) {
      if (stage.time || stage.check) add(stage.name, stage.time);
    }
  }
  return suite.text();
}

}  // namespace

std::string to_junit(const Results& runs) {
  const Names boards = boards_of(runs);
  const bool several = std::set(boards.begin(), boards.end()).size() > 1;
  std::map<std::string, int> uses;  // GitLab keeps only the first test of a name.
  std::string suites;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::string place = several ? " on " + boards[i] : "";
    const auto title = [&](const std::string& name) {
      const int use = ++uses[name + place];
      return name + place + (use > 1 ? fmt::format(" (run {})", use) : "");
    };
    for (const result::Case& measured : runs[i].cases)
      suites += suite_of(runs[i], measured, title(measured.id));
    if (runs[i].interrupted) suites += cut_short(title("the run"));
  }
  return document(suites);
}

std::string to_junit(const analysis::Comparison& comparison) {
  using analysis::Verdict;
  const auto outcome = [](Verdict verdict) {
    return verdict == Verdict::kRegression ? "failure" : verdict == Verdict::kInconclusive ? "skipped" : "";
  };
  std::string suites;
  for (const analysis::CaseChange& change : comparison.cases) {
    Suite suite(change.id + " against its baseline");
    for (const analysis::Fact& fact : change.facts) {
      suite.add(
          (fact.lane ? *fact.lane + "/" : "") + (fact.stage ? "stage/" + *fact.stage + "/" : "") + fact.code,
          std::nullopt, outcome(fact.verdict), fact.message);
    }
    for (const analysis::TimeChange& time : change.times) {
      suite.add(time.lane + "/" + time.figure + (time.stage ? "/" + *time.stage : ""), time.new_ms,
                outcome(time.verdict),
                fmt::format("{}: {} to {}, {}{}", result::name_of(time.verdict), ms_or_unknown(time.base_ms),
                            ms_or_unknown(time.new_ms), time.ratio ? format_ratio(*time.ratio) : "no ratio",
                            time.note ? "; " + *time.note : ""));
    }
    suites += suite.text();
  }
  if (comparison.interrupted) suites += cut_short("the comparison");
  return document(suites);
}

}  // namespace tapibench::report
