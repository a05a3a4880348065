#include "cli/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/report/across_lanes.hpp"
#include "cli/report/answer.hpp"
#include "cli/report/long_runs.hpp"
#include "core/base/units.hpp"
#include "harness/analysis/findings.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

using result::Lane;
using result::Stage;

std::string ms_text(const std::optional<double>& ms) { return ms ? format_ms(*ms) : ""; }

std::string check_text(const std::optional<result::Check>& check, const Names& allow = {}) {
  if (!check) return "unchecked";
  if (check->status == result::Match::kMismatch)
    return contains(allow, "mismatch") ? "mismatch, allowed" : "MISMATCH";
  if (check->distance_px > 0.0) return fmt::format("match, {:.2g} px", *check->distance_px);
  if (check->overlap && *check->overlap < 1) return "match, overlap " + format_percent(*check->overlap);
  return std::string(check->max_abs_diff == 0.0 ? "exact" : "match") + (check->trivial ? " (flat)" : "");
}

/// The group of several stages that this one is in, if any.
const result::Group* merged_group(const Lane& lane, const Stage& stage) {
  if (!lane.groups) return nullptr;
  const auto found = std::find_if(lane.groups->begin(), lane.groups->end(), [&](const result::Group& group) {
    return group.stages.size() > 1 && contains(group.stages, stage.name);
  });
  return found == lane.groups->end() ? nullptr : &*found;
}

/// Stages are merged by what they read, so a group's need not be neighbours in the table.
std::string members_text(const Lane& lane, const result::Group& group) {
  const auto is_named = [](const Stage& stage, const std::string& name) { return stage.name == name; };
  const bool are_neighbours = std::search(lane.stages.begin(), lane.stages.end(), group.stages.begin(),
                                          group.stages.end(), is_named) != lane.stages.end();
  return are_neighbours ? fmt::format("these {}", group.stages.size()) : join(group.stages, " + ");
}

Names group_row(const Lane& lane, const result::Group& group, bool rough) {
  double launches = 0;
  for (const result::Kernel& kernel : group.kernels.value_or(std::vector<result::Kernel>{}))
    launches += kernel.count;
  return {fmt::format("= {}{}", members_text(lane, group),
                      group.kernels ? ", " + counted(launches, "kernel") : ""),
          "",
          describe(group.time, rough),
          "",
          "",
          group.device_ms > 0 ? ms_text(group.device_ms) : "",
          check_text(group.check)};
}

void add_uncovered(Page& page, const Lane& lane) {
  for (const Stage& stage : lane.stages) {
    if (stage.uncovered && stage.op != "kernel" && !stage.placed_on_cpu)
      page.paragraph(fmt::format("The compiler does not cover {}. {} runs {}{}.", *stage.uncovered,
                                 stage.name,
                                 stage.placed == result::Placed::kMat ? "on Mat" : "as its UMat call",
                                 stage.why_placed ? ", since " + *stage.why_placed : ""));
  }
  page.gap();
}

void add_peer_calls(Page& page, const Lane& lane) {
  for (const Stage& stage : lane.stages) {
    if (!stage.peer || !stage.peer->calls) continue;
    std::string text = *stage.peer->calls + ".";
    if (stage.peer->differences) text += " It " + *stage.peer->differences + ".";
    if (const auto& check = stage.check; check && check->max_abs_diff != 0.0)
      text += fmt::format(
          " Measured: {} from Mat's{}.",
          check->max_abs_diff ? fmt::format("up to {:.3g}", *check->max_abs_diff) : "infinitely far",
          check->mismatch_fraction > 0
              ? ", and " + format_percent(check->mismatch_fraction) + " beyond rounding"
              : "");
    page.item(stage.name, text);
  }
  page.gap();
}

std::string place_text(const Stage& stage) {
  if (stage.placed == result::Placed::kMat && !stage.placed_on_cpu) return "CPU, chosen";
  if (stage.ran_on == result::RanOn::kCpu) return stage.placed_on_cpu ? "CPU, asked" : "CPU";
  return result::name_of(stage.ran_on);
}

std::string cpu_text(const Lane& lane) {
  return lane.cpu_load ? fmt::format("{:.2f} cores", *lane.cpu_load) : "";
}

/// One lane beside Mat. Either may be absent.
Table lane_table(const Lane* mat_lane, const Lane* other_lane, const std::string& name, bool rough) {
  const Lane none;
  const Lane& mat = mat_lane != nullptr ? *mat_lane : none;
  const Lane& lane = other_lane != nullptr ? *other_lane : none;
  Table table{{"<stage", "Mat", result::lane_title(name), "speed-up", "<ran on", "kernels", "<output"}, {}};
  for (const Stage& stage : other_lane != nullptr ? lane.stages : mat.stages) {
    const Stage* base = mat.stage(stage.name);
    Names& row = table.rows.emplace_back(Names{stage.name + (stage.once ? " (set-up)" : ""),
                                               base != nullptr ? describe(base->time, rough) : ""});
    if (other_lane == nullptr) continue;
    if (stage.is_lacking()) {
      if (!stage.once) row.emplace_back("lacking");
      continue;
    }
    const result::Group* group = merged_group(lane, stage);
    row.insert(row.end(), {group != nullptr ? "merged" : describe(stage.time, rough), speedup_text(stage),
                           place_text(stage), stage.device_ms > 0 ? ms_text(stage.device_ms) : "",
                           stage.peer && stage.differs() ? "differs" : check_text(stage.check, stage.allow)});
    if (group != nullptr && group->stages.back() == stage.name)
      table.rows.push_back(group_row(lane, *group, rough));
  }
  table.rows.emplace_back();

  const auto add = [&](Names row) {
    if (!row[1].empty() || !row[2].empty()) table.rows.push_back(std::move(row));
  };
  add({"resident", describe(mat.resident, rough), describe(lane.resident, rough),
       speedup_text(lane, lane.speedup.resident)});
  add({"upload", "", describe(lane.upload, rough)});
  add({"download", "", describe(lane.download, rough)});
  add({lanes::kind_of(name).pinned ? "end to end, pinned" : "end to end", describe(mat.end_to_end, rough),
       describe(lane.end_to_end, rough), speedup_text(lane, lane.speedup.end_to_end)});
  add({"end to end, pinned", "", describe(lane.end_to_end_pinned, rough)});
  add({"streamed, pinned", "", describe(lane.streamed, rough)});
  // Where memory had no room for a batch, the figure is only the resident time again.
  const auto batched = [&](const Lane& of) {
    return of.pipelined_depth == 1 ? "" : describe(of.pipelined, rough);
  };
  add({"pipelined", batched(mat), batched(lane)});
  add({"first call", ms_text(mat.first_call_ms), ms_text(lane.first_call_ms)});
  add({"Device start-up", "", ms_text(lane.startup_ms)});
  add({"CPU time", ms_text(mat.cpu_ms), ms_text(lane.cpu_ms)});
  add({"CPU load", cpu_text(mat), cpu_text(lane)});
  add({"device memory", "",
       lane.peak_device_bytes ? format_bytes(static_cast<double>(*lane.peak_device_bytes)) : ""});
  table.drop_empty_columns();
  return table;
}

void add_findings(Page& page, const result::Case& measured) {
  const auto leading = analysis::leading_findings(measured);
  for (const result::Finding* finding : leading) page.item(finding->code, finding->message);
  Names hidden;
  for (const result::Finding& finding : measured.findings) {
    if (std::count(leading.begin(), leading.end(), &finding) > 0) continue;
    if (page.is_verbose()) {
      page.item(finding.code, finding.message);
    } else if (!contains(hidden, finding.code)) {
      hidden.push_back(finding.code);
    }
  }
  if (!hidden.empty())
    page.paragraph(fmt::format("--verbose shows {} more: {}.", measured.findings.size() - leading.size(),
                               join(hidden, ", ")));
  page.gap();
}

void add_flat_outputs(Page& page, const Lane& lane) {
  Names flat;
  for (const Stage& stage : lane.stages) {
    if (stage.check && stage.check->trivial && !stage.mismatched()) flat.push_back(stage.name);
  }
  if (flat.empty()) return;
  page.paragraph("The output of " + join(flat, ", ") +
                 " is empty or one constant on both sides, so its agreement proves little. Check the input "
                 "and the parameters.");
  page.gap();
}

const char* cause_of_chain_difference(const Lane& lane) {
  const auto any = [&](auto holds) { return std::any_of(lane.stages.begin(), lane.stages.end(), holds); };
  if (any([](const Stage& stage) { return !stage.check || stage.differs(); })) return "";
  return any([](const Stage& stage) { return stage.check->max_abs_diff != 0.0; })
             ? " No stage is wrong: that is what their tolerated differences add up to."
             : " Each stage alone was exact, so this is unexplained; the device's results may vary between "
               "calls.";
}

void add_chain(Page& page, const std::string& name, const Lane& lane) {
  Names parts;
  for (const result::ChainDifference& output : lane.chain.value_or(std::vector<result::ChainDifference>{})) {
    if (output.differing_fraction == 0) continue;
    parts.push_back(fmt::format(
        "{}'{}'{}", output.scalar ? "" : format_percent(output.differing_fraction) + " of ", output.output,
        output.max_abs_diff ? fmt::format(" (by up to {:.3g})", *output.max_abs_diff) : ""));
  }
  if (parts.empty()) return;
  if (parts.size() > 4) parts = {fmt::format("{} of its {} outputs", parts.size(), lane.chain->size())};
  page.paragraph(fmt::format("After the whole chain, {} differs from Mat in {}.{}", result::lane_title(name),
                             join(parts, ", "), cause_of_chain_difference(lane)));
  page.gap();
}

}  // namespace

std::string describe(const std::optional<result::Timing>& timing, bool rough) {
  if (!timing) return "";
  const auto spread = timing->uncertainty();
  if (!spread || rough) return format_ms(timing->median_ms);
  return fmt::format("{} {:>5}", format_ms(timing->median_ms),
                     *spread >= kWideUncertainty
                         ? "±wide"
                         : fmt::format("±{:.{}f}%", *spread * 100, *spread < 0.0995 ? 1 : 0));
}

void add_hardware(Page& page, const result::Result& run) {
  constexpr size_t kLabelWidth = 6;
  if (run.label) page.item("Label", *run.label, kLabelWidth);
  page.item("Device",
            run.device ? run.device->label() + ", driver " + run.device->driver : "none, so Mat runs alone",
            kLabelWidth);
  page.item(
      "Host",
      fmt::format("{}, {}; OpenCV {} with {}", run.host.cpu.value_or(run.host.architecture),
                  counted(run.host.cores, "core"), run.opencv.version, counted(run.opencv.threads, "thread")),
      kLabelWidth);
  if (run.settings.quick) page.item("Quick", "a brief run, so any figures are rough", kLabelWidth);
  page.gap();
}

void add_case(Page& page, const result::Result& run, const result::Case& measured) {
  page.heading(measured.id);
  add_answer(page, run, measured);
  add_variants(page, measured, run.settings.quick);
  bool shown = false;
  for (const std::string& name : measured.lane_order()) {
    const Lane& lane = *measured.lane(name);
    if (!lanes::on_device(name) || (!lane.resident && !lane.chain && !lane.untimed_stage)) continue;
    page.table(lane_table(measured.lane(lanes::kMat), &lane, name, run.settings.quick));
    if (lane.end_to_end_pinned) {
      page.paragraph(
          "The pinned times are from and to the memory of an exported class's allocate(). Mat's and UMat's "
          "are from ordinary memory.");
      page.gap();
    }
    if (lane.pinned_error) {
      page.paragraph(
          "An exported class's allocate() and submit() could not be timed here: " + *lane.pinned_error + ".");
      page.gap();
    }
    add_uncovered(page, lane);
    add_peer_calls(page, lane);
    add_flat_outputs(page, lane);
    add_chain(page, name, lane);
    shown = true;
  }
  const Lane* mat = measured.lane(lanes::kMat);
  if (!shown && mat != nullptr && (mat->resident || mat->untimed_stage))
    page.table(lane_table(mat, nullptr, "", run.settings.quick));
  if (measured.true_device_clock == false) page.paragraph(kFalseClock);
  add_floor(page, measured);
  add_long_runs(page, measured);
  add_findings(page, measured);
}

void add_export_check(Page& page, const result::Result& run, const result::Case& measured) {
  const Lane& lane = *measured.lane(lanes::kFused);
  if (lane.failed() || lane.mismatched() || (lane.schedule && !lane.schedule->failures.empty()))
    return add_case(page, run, measured);
  page.heading(measured.id);
  add_answer(page, run, measured);
  add_uncovered(page, lane);
  add_flat_outputs(page, lane);
  add_chain(page, lanes::kFused, lane);
}

}  // namespace tapibench::report
