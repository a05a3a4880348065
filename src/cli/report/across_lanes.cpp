#include "cli/report/across_lanes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/report/summary.hpp"
#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {

using result::Stage;

void add_variants(Page& page, const result::Case& measured, bool rough) {
  std::multimap<double, Names> ranked;
  std::string first;
  for (const auto& [name, lane] : measured.lanes) {
    for (const result::Variant& variant : lane.variants) {
      if (!variant.time) continue;
      first = lane.variants.front().name;
      const std::string picture = variant.name == first   ? ""
                                  : !variant.max_abs_diff ? "DIFFERENT"
                                  : *variant.max_abs_diff == 0
                                      ? "the same"
                                      : fmt::format("within {:.3g}, in {} of pixels", *variant.max_abs_diff,
                                                    format_percent(variant.differing_fraction));
      const auto on_cpu = [&stages = variant.stages](const Stage& stage) {
        return stage.on_cpu() && contains(stages, stage.name);
      };
      const bool fell_back =
          lanes::on_device(name) && std::any_of(lane.stages.begin(), lane.stages.end(), on_cpu);
      ranked.emplace(variant.time->median_ms,
                     Names{variant.name, result::lane_title(name) + (fell_back ? ", with a fallback" : ""),
                           describe(variant.time, rough), picture});
    }
  }
  Table table{{"rank", "<variant", "<lane", "time", "<beside " + first}, {}};
  for (auto& entry : ranked) {
    entry.second.insert(entry.second.begin(), std::to_string(table.rows.size() + 1));
    table.rows.push_back(entry.second);
  }
  if (!ranked.empty()) page.table(table);
}

std::string describe(const result::Floor& floor) {
  const auto rate = [](const char* what, const std::optional<double>& gb_per_s) {
    return gb_per_s ? fmt::format(", {} at {}/s", what, format_bytes(*gb_per_s * 1e9)) : "";
  };
  return fmt::format("The device launches in {}{}{}{}.", format_ms(floor.launch_ms),
                     rate("copies", floor.copy_gb_per_s), rate("uploads", floor.upload_gb_per_s),
                     rate("downloads", floor.download_gb_per_s));
}

void add_floor(Page& page, const result::Case& measured) {
  if (!measured.floor) return;
  page.paragraph(describe(*measured.floor));
  Table table{{"<stage", "bytes", "floor"}, {}};
  const Names lanes = measured.lane_order();
  for (const std::string& name : lanes) table.header.push_back(result::lane_title(name) + "/floor");
  Names listed;
  for (const std::string& source : lanes) {
    for (const Stage& stage : measured.lane(source)->stages) {
      if (!stage.floor_ms || !stage.data_bytes || stage.once || contains(listed, stage.name)) continue;
      listed.push_back(stage.name);
      Names& row = table.rows.emplace_back(Names{
          stage.name, format_bytes(static_cast<double>(*stage.data_bytes)), format_ms(*stage.floor_ms)});
      for (const std::string& name : lanes) {
        const Stage* same = measured.lane(name)->stage(stage.name);
        row.push_back(same != nullptr && same->time ? format_ratio(same->time->median_ms / *stage.floor_ms)
                                                    : "");
      }
    }
  }
  table.drop_empty_columns();
  if (table.rows.empty()) return;
  page.paragraph("A stage's floor is one launch, and its bytes at the copy's rate.");
  page.table(table);
}

}  // namespace tapibench::report
