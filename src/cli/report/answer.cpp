#include "cli/report/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/base/units.hpp"
#include "harness/analysis/gate.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

constexpr size_t kLabelWidth = 10;

std::string verdict(const std::string& title, const result::Speedup& speedup, const std::string& other,
                    bool rough) {
  const bool faster = speedup.ratio >= 1;
  const auto turned = [&](double ratio) { return format_ratio(faster ? ratio : 1 / ratio); };
  const std::string claim =
      fmt::format("{} {} than {}", turned(speedup.ratio), faster ? "faster" : "slower", other);
  if (!speedup.low || !speedup.high)
    return fmt::format("{} was {} in one process, which gives no interval", title, claim);
  if (rough)
    return speedup.surely_faster() || speedup.surely_slower()
               ? fmt::format("{} is about {}", title, claim)
               : fmt::format("{} seems {}, but that is not sure", title, claim);
  if (!speedup.surely_faster() && !speedup.surely_slower()) {
    if (is_wide(*speedup.low, *speedup.high))
      return fmt::format("the processes differ too much to compare {} with {}", title, other);
    return fmt::format("no clear difference; {} runs at {} {}'s speed (95%)", title,
                       format_ratios(*speedup.low, *speedup.high), other);
  }
  return fmt::format("{} is {} (95%: {} to {})", title, claim, turned(faster ? *speedup.low : *speedup.high),
                     turned(faster ? *speedup.high : *speedup.low));
}

Names lines_of(const std::string& text) {
  constexpr size_t kMostLines = 30;
  std::istringstream stream(text);
  Names lines;
  for (std::string line; lines.size() < kMostLines && std::getline(stream, line);) lines.push_back(line);
  return lines.empty() ? Names{""} : lines;
}

std::string listed(Names names) {
  constexpr size_t kMostNamed = 4;
  if (names.size() <= kMostNamed) return join(names, ", ");
  const size_t more = names.size() - kMostNamed + 1;
  names.resize(kMostNamed - 1);
  return fmt::format("{} and {} more", join(names, ", "), more);
}

Names wrong_stages(const result::Lane& lane) {
  Names names;
  for (const result::Stage& stage : lane.stages) {
    if (stage.mismatched()) names.push_back(stage.name);
  }
  return names;
}

std::string marked(const std::optional<result::Speedup>& speedup, bool wrong, bool on_cpu) {
  if (!speedup) return "";
  return on_cpu ? "-" : format_ratio(speedup->ratio) + (wrong ? " (wrong)" : "");
}

std::string caveats(const result::Lane& lane) {
  Names on_cpu;
  for (const result::Stage& stage : lane.stages) {
    if (stage.on_cpu() && !stage.once) on_cpu.push_back(stage.name);
  }
  const Names wrong = wrong_stages(lane);
  Names other;
  for (const result::Stage& stage : lane.stages) {
    if (stage.peer && stage.differs()) other.push_back(stage.name);
  }
  return (other.empty() ? "" : ", with other output from " + listed(other)) +
         (on_cpu.empty() ? "" : ", with " + listed(on_cpu) + " on the CPU") +
         (wrong.empty() ? "" : ", but with WRONG output from " + listed(wrong));
}

void add_figure(Page& page, const result::Case& measured, bool rough, const char* label,
                std::optional<result::Timing> result::Lane::*timing,
                std::optional<result::Speedup> result::LaneSpeedup::*speedup) {
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    const auto is_compared = [&](const auto& entry) { return (entry.second.speedup.*speedup).has_value(); };
    if (!(lane.*timing) ||
        (!lanes::on_device(name) && std::any_of(measured.lanes.begin(), measured.lanes.end(), is_compared)))
      continue;
    const auto title_of = timing == &result::Lane::end_to_end ? lanes::end_to_end_title : result::lane_title;
    const std::string title = title_of(name);
    const auto& ratio = lane.speedup.*speedup;
    const std::string time = format_ms((lane.*timing)->median_ms);
    const std::string text = lanes::on_device(name) && lane.all_on_cpu()
                                 ? fmt::format("{} takes {}, which is no figure for the device", title, time)
                             : ratio ? verdict(title, *ratio, "Mat", rough)
                                     : title + " takes " + time;
    page.item(label, text + (!lanes::on_device(name) ? "" : caveats(lane)), kLabelWidth);
    if (const auto umat = lane.speedup_over.find(lanes::kUMat);
        umat != lane.speedup_over.end() && umat->second.*speedup)
      page.item(label, verdict(title, *(umat->second.*speedup), "UMat", rough) + caveats(lane), kLabelWidth);
    for (const auto& [other, over] : lane.speedup_over) {
      const result::Lane* rival = measured.lane(other);
      if (rival == nullptr || rival->stages.empty() || !rival->stages[0].peer || !(over.*speedup)) continue;
      page.item(label, verdict(title, *(over.*speedup), title_of(other), rough) + caveats(lane), kLabelWidth);
    }
  }
}

void add_pace(Page& page, const result::Settings& settings, const result::Case& measured) {
  const result::Lane* mat = measured.lane(lanes::kMat);
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    if (!lane.end_to_end) continue;
    const double p95 = lane.end_to_end->p95_ms;
    const std::string title = lanes::end_to_end_title(name);
    if (const auto meets = analysis::meets_deadline(settings, lane)) {
      page.item("Deadline",
                fmt::format("{} {} {} (p95 {})", title, *meets ? "meets" : "MISSES",
                            format_ms(*settings.deadline_ms), format_ms(p95)),
                kLabelWidth);
    }
    if (!settings.fps) continue;
    const double period = 1e3 / *settings.fps;
    std::string text =
        fmt::format("{} {} (p95 {} of {})", title, p95 <= period ? "holds it" : "does NOT hold it",
                    format_ms(p95), format_ms(period));
    if (lane.cpu_load) text += fmt::format(" on {:.2f} cores", *lane.cpu_load);
    if (lanes::on_device(name) && lane.cpu_ms && mat != nullptr && mat->cpu_ms) {
      const double freed = *mat->cpu_ms - *lane.cpu_ms;
      text += fmt::format(", and {} {} of CPU a frame{}", freed >= 0 ? "frees" : "takes",
                          format_ms(std::abs(freed)), freed >= 0 ? "" : " more than Mat");
    }
    page.item(number_text(*settings.fps) + " fps", text, kLabelWidth);
  }
}

}  // namespace

std::string speedup_text(const result::Lane& lane, const std::optional<result::Speedup>& speedup) {
  return marked(speedup, lane.mismatched(), lane.all_on_cpu());
}

std::string speedup_text(const result::Stage& stage) {
  return marked(stage.speedup, stage.mismatched(), stage.on_cpu());
}

void add_answer(Page& page, const result::Result& run, const result::Case& measured) {
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    if (lane.unobserved)
      page.item(result::lane_title(name), "where its stages ran is unknown: " + *lane.unobserved,
                kLabelWidth);
    Names lacking;
    for (const result::Stage& stage : lane.stages) {
      if (stage.is_lacking() && !stage.once) lacking.push_back(stage.name);
    }
    if (!lacking.empty()) {
      page.item(result::lane_title(name), "its totals are unknown, since this lane lacks " + listed(lacking),
                kLabelWidth);
    } else if (lane.untimed_stage) {
      page.item(result::lane_title(name),
                fmt::format(
                    "its totals are unknown, since the kernel stage {} has no `same_as`, and so is unchecked",
                    *lane.untimed_stage),
                kLabelWidth);
    }
    if (!lane.error) continue;
    const Names lines = lines_of(lane.error->message);  // A compiler's log keeps its lines.
    page.item(result::lane_title(name),
              fmt::format("{}{}: {}", result::name_of(lane.status),
                          lane.error->stage ? " at " + *lane.error->stage : "", lines[0]),
              kLabelWidth);
    for (size_t i = 1; i < lines.size(); ++i) page.item("", lines[i], kLabelWidth);
  }
  add_figure(page, measured, run.settings.quick, "Resident", &result::Lane::resident,
             &result::LaneSpeedup::resident);
  add_figure(page, measured, run.settings.quick, "End to end", &result::Lane::end_to_end,
             &result::LaneSpeedup::end_to_end);
  add_pace(page, run.settings, measured);
  page.gap();
}

}  // namespace tapibench::report
