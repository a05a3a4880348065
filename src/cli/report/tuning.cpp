#include "cli/report/tuning.hpp"

#include <fmt/format.h>

#include "cli/report/summary.hpp"
#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

constexpr size_t kTuningLabelWidth = 10;

std::string change_text(const stats::Estimate& gain) {
  if (!gain.low || !gain.high) return format_ratio(gain.value);
  const char* verdict = *gain.low > 1 ? "" : *gain.high < 1 ? ", a loss" : ", no clear change";
  return fmt::format("{} (95%: {}){}", format_ratio(gain.value), format_ratios(*gain.low, *gain.high),
                     verdict);
}

void add_totals(Page& page, const tune::Tuning& tuning) {
  const result::Lane& before = tuning.before;
  const result::Lane& after = tuning.after;
  const result::Lane& mat = *tuning.original.measured.lane(lanes::kMat);
  const auto add = [&](const char* label, std::optional<result::Timing> result::Lane::*figure,
                       const stats::Estimate& gain) {
    page.item(label,
              fmt::format("{} to {}, a gain of {}", format_ms((before.*figure)->median_ms),
                          format_ms((after.*figure)->median_ms), change_text(gain)),
              kTuningLabelWidth);
  };
  add("Resident", &result::Lane::resident, tuning.gain->resident);
  add("End to end", &result::Lane::end_to_end, tuning.gain->end_to_end);
  page.paragraph(
      "Both are UMat's, from fresh processes of the original and the tuned pipeline, which took turns.");

  Table table{{"<stage", "Mat", "UMat before", "UMat after", "gain"}, {}};
  for (const result::Stage& stage : before.stages) {
    int parts = 0;
    double after_ms = 0;
    for (const result::Stage& part : after.stages) {
      if (!part.time || !tune::is_part_of(part.name, stage.name) ||
          (part.name != stage.name && before.stage(part.name) != nullptr))
        continue;
      ++parts;
      after_ms += part.time->median_ms;
    }
    if (!stage.time || parts == 0) continue;
    table.rows.push_back({stage.name, describe(mat.stage(stage.name)->time, true), describe(stage.time, true),
                          parts == 1 ? describe(after.stage(stage.name)->time, true)
                                     : fmt::format("{} in {}", format_ms(after_ms), counted(parts, "call")),
                          format_ratio(stage.time->median_ms / after_ms)});
  }
  table.rows.push_back({"end to end", describe(mat.end_to_end, true), describe(before.end_to_end, true),
                        describe(after.end_to_end, true), format_ratio(tuning.gain->end_to_end.value)});
  page.table(table);
}

}  // namespace

void add_tuning(Page& page, const tune::Tuning& tuning) {
  page.heading(tuning.original.measured.id);
  if (tuning.gain) {
    add_totals(page, tuning);
  } else if (tuning.tuned) {
    page.paragraph("Interrupted. These changes each helped, but their sum has not been confirmed.");
  } else {
    const result::Lane& umat = *tuning.original.measured.lane(lanes::kUMat);
    page.paragraph(fmt::format("Nothing helped. UMat takes {} resident and {} end to end.",
                               format_ms(umat.resident->median_ms), format_ms(umat.end_to_end->median_ms)));
  }
  Table rest{{"<also tried", "resident", "end to end", "<"}, {}};
  int number = 0;
  for (const tune::Attempt& attempt : tuning.attempts) {
    const auto& gain = attempt.gain;
    if (!attempt.kept) {
      rest.rows.push_back({attempt.what, gain ? format_ratio(gain->resident.value) : "",
                           gain ? format_ratio(gain->end_to_end.value) : "",
                           attempt.remark.empty() ? "no sure gain" : attempt.remark});
      continue;
    }
    page.heading(fmt::format("{}. {}{}", ++number, attempt.what,
                             attempt.remark.empty() ? "" : " (" + attempt.remark + ")"));
    page.item("Resident", change_text(gain->resident), kTuningLabelWidth);
    page.item("End to end", change_text(gain->end_to_end), kTuningLabelWidth);
    page.item("How", attempt.how, kTuningLabelWidth);
  }
  if (!rest.rows.empty()) page.table(rest);
  page.gap();
}

void add_export_outlook(Page& page, const result::Case& measured) {
  const result::Lane& fused = *measured.lane(lanes::kFused);
  const auto over = fused.speedup_over.find(lanes::kUMat);
  page.heading("With `tapibench export`, as generated kernels");
  if (fused.status != result::Status::kOk || fused.mismatched() || over == fused.speedup_over.end() ||
      !over->second.end_to_end) {
    page.paragraph(
        "What that would give is unknown: the fused lane failed or was wrong. `tapibench run --lanes "
        "mat,umat,fused` says how.");
    return page.gap();
  }
  const auto add = [&](const char* label, const result::Timing& time, const result::Speedup& gain) {
    page.item(label,
              fmt::format("{}, a gain over the best UMat of {}", format_ms(time.median_ms),
                          change_text({gain.ratio, gain.low, gain.high})),
              kTuningLabelWidth);
  };
  add("Resident", *fused.resident, *over->second.resident);
  add("End to end", *fused.end_to_end, *over->second.end_to_end);
  page.gap();
}

}  // namespace tapibench::report
