#include "cli/report/acceleration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/base/units.hpp"
#include "result/profile.hpp"

namespace tapibench::report {

namespace {

using result::AcceleratedSite;
using result::SwapStatus;
using result::title_of_site;

size_t count_swapped(const result::Acceleration& outcome) {
  return std::count_if(outcome.sites.begin(), outcome.sites.end(),
                       [](const AcceleratedSite& site) { return site.status == SwapStatus::kSwapped; });
}

std::string acceleration_heading(const result::Acceleration& outcome) {
  const size_t swapped = count_swapped(outcome);
  const std::string device = outcome.device ? " on " + *outcome.device : "";
  if (swapped == 0) return "No line is swapped" + device;
  const std::string lines = counted(static_cast<double>(swapped), "line") + " swapped" + device;
  if (!outcome.frame_before_ms || !outcome.frame_after_ms) return lines + "; whole frames were not timed";
  return fmt::format("A frame takes {} and took {}, a speed-up of {}, with {}",
                     format_ms(*outcome.frame_after_ms), format_ms(*outcome.frame_before_ms),
                     format_ratio(*outcome.frame_before_ms / *outcome.frame_after_ms), lines);
}

Table table_of_tried(const result::Acceleration& outcome) {
  Table table{{"<each call", "<input", "calls", "swapped", "before", "after", "speed-up", "<status"}, {}};
  for (const AcceleratedSite& site : outcome.sites) {
    if (site.swapped_calls == 0 && !site.after_ms) continue;
    const auto time = [](const std::optional<double>& ms) { return ms ? format_ms(*ms) : ""; };
    table.rows.push_back(
        {title_of_site(site), site.input, std::to_string(site.calls), std::to_string(site.swapped_calls),
         time(site.before_ms), time(site.after_ms),
         site.before_ms && site.after_ms ? format_ratio(*site.before_ms / *site.after_ms) : "",
         result::name_of(site.status)});
  }
  table.drop_empty_columns();
  return table;
}

/// The gravest reasons come first.
void add_reasons(Page& page, const result::Acceleration& outcome) {
  constexpr size_t kMostNamed = 6;
  for (const SwapStatus status :
       {SwapStatus::kDiffers, SwapStatus::kFailed, SwapStatus::kSlower, SwapStatus::kUncovered}) {
    std::map<std::string, Names> by_reason;
    for (const AcceleratedSite& site : outcome.sites) {
      if (site.status == status) add_once(by_reason[site.reason.value_or("")], title_of_site(site));
    }
    for (auto& [reason, titles] : by_reason) {
      const std::string more =
          titles.size() > kMostNamed ? fmt::format(" and {} more", titles.size() - kMostNamed) : "";
      titles.resize(std::min(titles.size(), kMostNamed));
      page.item(result::name_of(status), fmt::format("{}{}: {}.", join(titles, ", "), more, reason));
    }
  }
  for (const AcceleratedSite& site : outcome.sites) {
    if (!site.umat_differs) continue;
    page.item("wrong on UMat",
              title_of_site(site) + ": OpenCV's own call on UMat differs from Mat's by more than rounding. " +
                  (site.status == SwapStatus::kSwapped ? "The calls that are swapped give Mat's result."
                                                       : "The program still makes that call."));
  }
  page.gap();
}

}  // namespace

void add_acceleration(Page& page, const result::Acceleration& outcome) {
  page.heading(acceleration_heading(outcome));
  if (const Table table = table_of_tried(outcome); !table.rows.empty()) page.table(table);
  add_reasons(page, outcome);
  if (outcome.saved_ms && *outcome.saved_ms != 0)
    page.paragraph(fmt::format("With its checks and trials, this run's calls took {} {}.",
                               format_ms(std::abs(*outcome.saved_ms)),
                               *outcome.saved_ms > 0 ? "less" : "more"));
  if (outcome.pinned_mats)
    page.paragraph("Large Mats were given pinned memory, which the device reaches faster.");
  const auto has_no_device = [](const AcceleratedSite& site) { return site.reason == result::kNoDevice; };
  if (std::any_of(outcome.sites.begin(), outcome.sites.end(), has_no_device))
    page.paragraph(
        "By itself OpenCV uses only a GPU. `tapibench devices` lists what there is, and --device chooses.");
  if (count_swapped(outcome) > 1)
    page.paragraph(
        "Each swapped call still has its own launches and writes its whole output, and on Mat it crosses the "
        "bus both ways. "
        "`tapibench record` and `export` merge the calls of a frame; `run --lanes native,fused` measures "
        "what that adds.");
  for (const std::string& note : outcome.notes) page.paragraph(note);
}

}  // namespace tapibench::report
