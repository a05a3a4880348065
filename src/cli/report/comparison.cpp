#include <fmt/format.h>

#include "cli/report/writers.hpp"
#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

using analysis::Verdict;

std::string headline(const analysis::Comparison& comparison) {
  const std::string threshold = format_percent(comparison.threshold);
  const auto count = [&](Verdict verdict, const char* what) {
    return counted(static_cast<double>(comparison.count(verdict)), what);
  };
  if (comparison.verdict == Verdict::kRegression)
    return fmt::format("REGRESSION: {} failed, at a threshold of {}.", count(Verdict::kRegression, "check"),
                       threshold);
  if (comparison.interrupted) return "Inconclusive: it was interrupted. What was measured is kept.";
  if (comparison.verdict == Verdict::kOk)
    return fmt::format("No regression: every time is surely less than {} slower.", threshold);
  if (comparison.count(Verdict::kInconclusive) == 0)
    return "Inconclusive: BASE and NEW have no time in common.";
  return fmt::format(
      "Inconclusive: no regression is proven, but the data cannot settle {} at a threshold of {}.",
      count(Verdict::kInconclusive, "check"), threshold);
}

std::string verdict_text(Verdict verdict) {
  return verdict == Verdict::kRegression ? "REGRESSION" : result::name_of(verdict);
}

void add_case_change(Page& page, const analysis::CaseChange& change) {
  page.heading(change.id);
  for (const analysis::Fact& fact : change.facts)
    page.item(fact.verdict == Verdict::kNegligible ? "note" : verdict_text(fact.verdict), fact.message + ".");
  if (change.machine_ratio)
    page.item("note",
              fmt::format("the machine ran its calibration load {} slower in NEW, which is allowed for.",
                          format_percent(*change.machine_ratio - 1)));
  Table table{{"<lane", "<figure", "base", "new", "new/base", "95% interval", "<verdict"}, {}};
  std::map<std::pair<std::string, std::string>, Names> notes;
  for (const analysis::TimeChange& time : change.times) {
    const std::string lane =
        time.figure == "end_to_end" ? lanes::end_to_end_title(time.lane) : result::lane_title(time.lane);
    table.rows.push_back({lane, time.title(), ms_or_unknown(time.base_ms), ms_or_unknown(time.new_ms),
                          time.ratio ? format_ratio(*time.ratio) : "",
                          time.low ? format_ratios(*time.low, *time.high) : "none",
                          verdict_text(time.verdict)});
    if (time.note) notes[{verdict_text(time.verdict), *time.note}].push_back(lane + " " + time.title());
  }
  if (!table.rows.empty()) page.table(table);
  for (const auto& [note, figures] : notes)
    page.item(note.first, fmt::format("{}: {}.", join(figures, ", "), note.second));
}

void add_setup(Page& page, const char* title, const analysis::Setup& setup) {
  constexpr size_t kSideWidth = 4;
  const auto from = [](const std::optional<std::string>& library) {
    return library ? " from " + *library : "";
  };
  page.item(
      title,
      setup.opencv ? "OpenCV " + *setup.opencv + from(setup.opencv_library) : "what it loaded is unknown",
      kSideWidth);
  if (setup.device)
    page.item(title, *setup.device + ", driver " + *setup.driver + from(setup.driver_library), kSideWidth);
}

}  // namespace

std::string ms_or_unknown(const std::optional<double>& ms) { return ms ? format_ms(*ms) : "unknown"; }

void add_comparison(Page& page, const analysis::Comparison& comparison) {
  page.paragraph(headline(comparison));
  for (const std::string& line : comparison.warnings) page.item("warning", line + ".");
  for (const analysis::CaseChange& change : comparison.cases) add_case_change(page, change);
  const bool differs = !comparison.incompatibilities.empty() || !comparison.environment.empty();
  if (differs || comparison.pairs) page.heading("What differs");
  for (const std::string& line : comparison.incompatibilities)
    page.item(comparison.pairs ? "work" : "forced", line + ".");
  for (const std::string& line : comparison.environment) page.item("environment", line + ".");
  if (comparison.pairs) {
    if (!differs) page.paragraph("Nothing that tapibench can see.");
    page.heading(
        fmt::format("What ran, in {} of processes for each lane", counted(*comparison.pairs, "pair")));
    add_setup(page, "BASE", comparison.sides.at("base"));
    add_setup(page, "NEW", comparison.sides.at("new"));
  }
  if (!comparison.ab_command) return;
  page.heading("To settle it");
  page.paragraph(
      "Measure both at the same time. If their OpenCV or driver differed, name it with --base-env or "
      "--base-worker.");
  page.command(*comparison.ab_command);
}

}  // namespace tapibench::report
