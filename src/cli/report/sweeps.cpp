#include <fmt/format.h>

#include "cli/report/answer.hpp"
#include "cli/report/summary.hpp"
#include "harness/analysis/crossover.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

std::string sentence(const result::Crossover& found) {
  using Verdict = result::Crossover::Verdict;
  const std::string title =
      found.figure == "end_to_end" ? lanes::end_to_end_title(found.lane) : result::lane_title(found.lane);
  const auto value = [](const std::optional<Plain>& plain) { return plain ? plain_text(*plain) : ""; };
  switch (found.verdict) {
    case Verdict::kAlways:
      return fmt::format("{} is faster at every {} measured, from {} up", title, found.param,
                         value(found.above));
    case Verdict::kNever:
      return fmt::format("{} never overtakes Mat, up to {} {}", title, found.param, value(found.below));
    case Verdict::kUnclear:
      return fmt::format("no clear crossover: {} is not surely faster and right at the largest {}", title,
                         found.param);
    default:
      break;
  }
  if (!found.below)
    return fmt::format("{} is faster from {} {} up; below that it is not surely faster and right", title,
                       found.param, value(found.above));
  return fmt::format("{} overtakes Mat between {} {} and {}", title, found.param, value(found.below),
                     value(found.above));
}

Table series_table(const analysis::Series& series, const std::string& name, bool rough) {
  const std::string title = result::lane_title(name);
  Table table{{"<" + series.param, "Mat", title + " resident", "speed-up",
               lanes::end_to_end_title(name) + " end to end", "speed-up"},
              {}};
  for (const result::Case* measured : series.cases) {
    const result::Lane* mat = measured->lane(lanes::kMat);
    const result::Lane* lane = measured->lane(name);
    if (mat == nullptr || lane == nullptr) continue;
    const auto speedup = [&](const std::optional<result::Speedup>& figure) {
      if (lane->failed()) return result::name_of(lane->status);
      return speedup_text(*lane, figure) +
             (figure && lane->fell_back() && !lane->all_on_cpu() ? " (part CPU)" : "");
    };
    table.rows.push_back({plain_text(measured->params.at(series.param)), describe(mat->resident, rough),
                          describe(lane->resident, rough), speedup(lane->speedup.resident),
                          describe(lane->end_to_end, rough), speedup(lane->speedup.end_to_end)});
  }
  return table;
}

}  // namespace

void add_sweeps(Page& page, const result::Result& run) {
  constexpr size_t kLabelWidth = 10;
  std::multimap<std::string, const result::Crossover*> by_id;
  for (const result::Crossover& found : run.crossovers) by_id.emplace(found.id, &found);
  for (const analysis::Series& series : analysis::series_of(run.cases)) {
    Names lanes;
    for (auto [at, end] = by_id.equal_range(series.id); at != end; ++at) {
      const result::Crossover& found = *at->second;
      if (lanes.empty()) page.heading(series.id);
      add_once(lanes, found.lane);
      page.item(found.figure == "resident" ? "Resident" : "End to end", sentence(found), kLabelWidth);
    }
    for (const std::string& lane : lanes) page.table(series_table(series, lane, run.settings.quick));
  }
}

}  // namespace tapibench::report
