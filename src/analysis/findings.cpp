#include "tapibench/analysis/findings.hpp"

#include <algorithm>
#include <tuple>

#include "finders.hpp"

namespace tapibench::analysis {

result::Finding& LaneContext::add(const char* code, const result::Stage* stage, std::string message,
                                  std::map<std::string, Plain> evidence) const {
  return findings.emplace_back(result::Finding{code, lane_name,
                                               stage != nullptr ? std::optional(stage->name) : std::nullopt,
                                               std::move(message), std::nullopt, std::move(evidence)});
}

std::vector<result::Finding> find(const result::Result& run, const result::Case& measured) {
  std::vector<result::Finding> findings;
  for (const auto finder : {find_wrong_outputs, find_fallbacks, find_overheads, find_unfair_conditions}) {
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
