#include "harness/analysis/findings.hpp"

#include <algorithm>
#include <tuple>

#include "harness/analysis/finders.hpp"

namespace tapibench::analysis {

result::Finding& LaneContext::add(const char* code, const result::Stage* stage, std::string message,
                                  std::map<std::string, Plain> evidence) const {
  return findings.emplace_back(result::Finding{code, lane_name,
                                               stage != nullptr ? std::optional(stage->name) : std::nullopt,
                                               std::move(message), std::nullopt, std::move(evidence)});
}

std::vector<const result::Finding*> leading_findings(const result::Case& measured) {
  constexpr size_t kLeading = 3;
  std::vector<const result::Finding*> leading;
  for (const result::Finding& finding : measured.findings) {
    const result::Lane* lane = finding.lane ? measured.lane(*finding.lane) : nullptr;
    const bool slight = finding.code == "hidden-transfer" && finding.cost_ms && lane != nullptr &&
                        lane->resident &&
                        *finding.cost_ms < result::kMaterialShare * lane->resident->median_ms;
    const bool is_repeat =
        finding.code == "cpu-fallback" && std::any_of(leading.begin(), leading.end(), [&](const auto* other) {
          return other->code == finding.code && other->stage == finding.stage;
        });
    if (!slight && !is_repeat) leading.push_back(&finding);
  }
  // These have no cost of their own, but make the outputs or all the times wrong, or are what an option asked
  // about, or are paid once.
  const Names grave = {"output-mismatch",   "in-place-hazard",     "debug-build",
                       "allocation-failed", "kernel-build-failed", "kernel-launch-failed",
                       "memory-growth",     "poor-scaling",        "slow-startup"};
  std::stable_partition(leading.begin(), leading.end(),
                        [&](const auto* finding) { return contains(grave, finding->code); });
  leading.resize(std::min(leading.size(), kLeading));
  return leading;
}

std::vector<result::Finding> find(const result::Result& run, const result::Case& measured) {
  std::vector<result::Finding> findings;
  for (const auto finder :
       {find_wrong_outputs, find_long_run_troubles, find_fallbacks, find_overheads, find_unfair_conditions}) {
    for (const std::string& name : measured.lane_order())
      finder({run, measured, name, *measured.lane(name), findings});
  }
  // A wrong output costs more than any time does.
  const auto weight = [](const result::Finding& finding) {
    return std::tuple(finding.code == "output-mismatch" || finding.code == "in-place-hazard",
                      finding.cost_ms);
  };
  std::stable_sort(findings.begin(), findings.end(),
                   [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  return findings;
}

}  // namespace tapibench::analysis
