#include "harness/analysis/crossover.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::analysis {
namespace {

using Verdict = result::Crossover::Verdict;

enum class Side { kSlower, kUnclear, kFaster };

/// A lane that failed, was wrong, or that never used the device, has not overtaken anything.
std::optional<Side> side_of(const result::Lane* lane, bool resident) {
  if (lane == nullptr) return std::nullopt;
  const auto& speedup = resident ? lane->speedup.resident : lane->speedup.end_to_end;
  if (lane->failed()) return Side::kUnclear;
  if (!speedup) return std::nullopt;
  if (speedup->surely_slower()) return Side::kSlower;
  return speedup->surely_faster() && !lane->mismatched() && !lane->all_on_cpu() ? Side::kFaster
                                                                                : Side::kUnclear;
}

std::optional<result::Crossover> crossover(const Series& series, const std::string& lane, bool resident) {
  std::vector<std::pair<Plain, Side>> points;
  for (const result::Case* measured : series.cases) {
    if (const auto side = side_of(measured->lane(lane), resident))
      points.emplace_back(measured->params.at(series.param), *side);
  }
  if (points.size() < 2) return std::nullopt;
  result::Crossover found{series.id, series.param, lane, resident ? "resident" : "end_to_end"};
  size_t first_ahead = points.size();  // From there on, it is always faster.
  while (first_ahead > 0 && points[first_ahead - 1].second == Side::kFaster) --first_ahead;
  bool ever_faster = false;
  for (size_t i = 0; i < first_ahead; ++i) {
    if (points[i].second == Side::kSlower) found.below = points[i].first;
    ever_faster = ever_faster || points[i].second == Side::kFaster;
  }
  if (first_ahead < points.size()) {
    found.above = points[first_ahead].first;
    found.verdict = first_ahead == 0 ? Verdict::kAlways : Verdict::kOvertakes;
  } else {
    found.verdict =
        !ever_faster && points.back().second == Side::kSlower ? Verdict::kNever : Verdict::kUnclear;
  }
  return found;
}

}  // namespace

std::optional<double> magnitude_of(const Plain& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  const Names sides = split(std::get<std::string>(value), 'x');
  if (sides.size() != 2 || !parse_number(sides[0]) || !parse_number(sides[1])) return std::nullopt;
  return *parse_number(sides[0]) * *parse_number(sides[1]);
}

std::vector<Series> series_of(const std::vector<result::Case>& cases) {
  std::map<std::string, Series> by_id;
  for (const result::Case& measured : cases) {
    for (const auto& [key, value] : measured.params) {
      if (!magnitude_of(value)) continue;
      std::map<std::string, Plain> params = measured.params;
      params[key] = "*";
      const std::string id = case_id(measured.pipeline, params);
      by_id.try_emplace(id, Series{id, key}).first->second.cases.push_back(&measured);
    }
  }
  std::vector<Series> all;
  for (auto& entry : by_id) {
    Series& series = entry.second;
    if (series.cases.size() < 2) continue;
    // Among sizes, a single number is a square's side.
    const bool sizes =
        std::any_of(series.cases.begin(), series.cases.end(), [&](const result::Case* measured) {
          return std::holds_alternative<std::string>(measured->params.at(series.param));
        });
    const auto rank = [&](const result::Case* measured) {
      const Plain& value = measured->params.at(series.param);
      return std::pow(*magnitude_of(value), sizes && std::holds_alternative<double>(value) ? 2 : 1);
    };
    std::stable_sort(series.cases.begin(), series.cases.end(),
                     [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
    all.push_back(std::move(series));
  }
  return all;
}

std::vector<result::Crossover> crossovers(const std::vector<result::Case>& cases) {
  std::vector<result::Crossover> all;
  for (const Series& series : series_of(cases)) {
    for (const std::string& lane : series.cases.front()->lane_order()) {
      if (!lanes::on_device(lane)) continue;
      for (const bool resident : {true, false}) {
        if (auto found = crossover(series, lane, resident)) all.push_back(std::move(*found));
      }
    }
  }
  return all;
}

}  // namespace tapibench::analysis
