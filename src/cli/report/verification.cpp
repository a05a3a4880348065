#include "cli/report/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/report/across_lanes.hpp"

namespace tapibench::report {

namespace {

using result::Outcome;

size_t count_with(const std::vector<result::Verified>& all, Outcome outcome) {
  return std::count_if(all.begin(), all.end(),
                       [&](const result::Verified& one) { return one.outcome == outcome; });
}

void add_tally(Page& page, const char* label, const std::vector<result::Verified>& all) {
  constexpr size_t kLabelWidth = 11;
  if (all.empty()) return;
  Names parts = {fmt::format("{} of {} match Mat", count_with(all, Outcome::kMatch), all.size())};
  for (const auto& [outcome, words] :
       {std::pair(Outcome::kMismatch, "differ"), std::pair(Outcome::kFailed, "failed"),
        std::pair(Outcome::kLeftToOpenCv, "left to OpenCV"), std::pair(Outcome::kUnchecked, "not checked")}) {
    if (const size_t count = count_with(all, outcome); count > 0)
      parts.push_back(fmt::format("{} {}", count, words));
  }
  page.item(label, join(parts, "; "), kLabelWidth);
}

/// Those that were reduced are shown whole. The result has all.
void add_faults(Page& page, const result::Verification& verification,
                const std::vector<result::Fault>& faults) {
  size_t others = 0;
  for (const result::Fault& fault : faults) {
    others += fault.is_reduced ? 0 : 1;
    if (!fault.is_reduced) continue;
    page.paragraph(fmt::format("{}, in {}: {}. Save this as fault.yaml, and run the line below it.",
                               join(fault.ops, ", "), fault.part, printable(fault.message)));
    page.listing(fault.pipeline);
    page.command(fmt::format("tapibench run fault.yaml --device {} --lanes mat,{} --schedule safe{}",
                             verification.device.index, fault.lane,
                             verification.target ? " --target " + *verification.target : ""));
  }
  if (others > 0)
    page.paragraph("The result has " + counted(static_cast<double>(others), "more fault") +
                   ", each with a pipeline.");
}

std::string verdict_of(const result::Verification& verification) {
  if (!verification.faults.empty())
    return "The generated kernels have " + counted(static_cast<double>(verification.faults.size()), "fault") +
           " here.";
  const bool is_whole = verification.has_all_parts && !verification.interrupted &&
                        count_with(verification.rules, Outcome::kUnchecked) +
                                count_with(verification.pipelines, Outcome::kUnchecked) ==
                            0;
  return is_whole ? "The generated kernels have no fault in any check."
                  : "The generated kernels have no fault in the part that was checked.";
}

}  // namespace

void add_verification(Page& page, const result::Verification& verification) {
  page.heading(verdict_of(verification));
  if (!verification.has_all_parts)
    page.paragraph("Only these parts were checked: " + join(verification.parts, ", ") + ".");
  if (verification.interrupted) page.paragraph("Interrupted. What was checked is kept.");
  add_tally(page, "Rules", verification.rules);
  add_tally(page, "Pipelines", verification.pipelines);
  for (const result::Verified& rule : verification.rules) {
    if (rule.outcome == Outcome::kUnchecked && !verification.interrupted) {
      page.paragraph("The first rule that was not checked: " + printable(rule.reason.value_or("")) + ".");
      break;
    }
  }
  page.paragraph(
      "That covers the safe schedule, on small images. `run` and `export` check the kernels that they make "
      "for other schedules and sizes.");
  if (verification.floor) page.paragraph(describe(*verification.floor));
  add_faults(page, verification, verification.faults);
  if (verification.faults_of_umat.empty()) return;
  page.heading("OpenCV's own UMat calls have " +
               counted(static_cast<double>(verification.faults_of_umat.size()), "fault") + " here.");
  add_faults(page, verification, verification.faults_of_umat);
}

}  // namespace tapibench::report
