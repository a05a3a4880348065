#include <algorithm>
#include <set>

#include "comparing.hpp"

namespace tapibench::analysis {
namespace {

std::map<std::string, Pool> pools_of(const std::vector<result::Result>& runs, Names& order) {
  std::map<std::string, Pool> pools;
  for (const result::Result& run : runs) {
    for (const result::Case& measured : run.cases) {
      Pool& pool = pools[measured.id];
      if (pool.empty()) order.push_back(measured.id);
      // A copy of a run would count as more evidence.
      const auto is_copy = [&](const Instance& other) {
        if (other.run->started != run.started || other.measured->lanes.size() != measured.lanes.size())
          return false;
        return std::all_of(measured.lanes.begin(), measured.lanes.end(), [&](const auto& entry) {
          const result::Lane* twin = other.measured->lane(entry.first);
          const auto& own = entry.second.resident;
          if (twin == nullptr || !twin->resident || !own) return twin != nullptr && !twin->resident && !own;
          return twin->resident->samples_ms == own->samples_ms;
        });
      };
      if (std::none_of(pool.begin(), pool.end(), is_copy)) pool.push_back({&run, &measured});
    }
  }
  return pools;
}

void list_differences(const Pool& base, const Pool& fresh, std::set<std::string>& seen,
                      Comparison& comparison) {
  const auto add = [&](Names& list, const Names& lines, const char* prefix) {
    for (const std::string& line : lines) {
      if (seen.insert(line).second) list.push_back(prefix + line);
    }
  };
  for (const Pool* pool : {&fresh, &base}) {
    const char* prefix = pool == &base ? "within BASE, " : "";
    for (const Instance& instance : *pool) {
      add(comparison.incompatibilities, incompatibilities(base.front(), instance), prefix);
      add(comparison.environment, environment_changes(base.front(), instance), prefix);
    }
  }
}

/// A parameter is part of a case's id, so changing one looks like dropping a case.
std::string why_gone(const Pool& gone, const std::map<std::string, Pool>& before,
                     const std::map<std::string, Pool>& after) {
  std::string message = "this case is in BASE, but not in NEW";
  for (const auto& [id, pool] : after) {
    if (pool.front().measured->pipeline == gone.front().measured->pipeline && before.count(id) == 0)
      return message + ", which has " + id + "; cases are matched by id, parameters included";
  }
  return message;
}

}  // namespace

const Names& names_of(Verdict /*verdict*/) {
  static const Names names = {"negligible", "faster", "ok", "inconclusive", "regression"};
  return names;
}

size_t Comparison::count(Verdict which) const {
  size_t total = 0;
  const auto is_it = [&](const auto& change) { return change.verdict == which; };
  for (const CaseChange& change : cases) {
    total += std::count_if(change.facts.begin(), change.facts.end(), is_it) +
             std::count_if(change.times.begin(), change.times.end(), is_it);
  }
  return total;
}

Comparison compare(const std::vector<result::Result>& base, const std::vector<result::Result>& fresh,
                   double threshold) {
  Comparison comparison;
  comparison.threshold = threshold;
  Names ids;
  Names new_ids;
  const auto before = pools_of(base, ids);
  const auto after = pools_of(fresh, new_ids);
  std::set<std::string> differences;
  std::vector<std::vector<Estimated>> figures(ids.size());
  std::vector<MachineChange> machines(ids.size());
  size_t comparisons = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    CaseChange& change = comparison.cases.emplace_back(CaseChange{ids[i]});
    if (after.count(ids[i]) == 0) {
      change.facts.push_back({"case-gone", {}, {}, why_gone(before.at(ids[i]), before, after)});
      continue;
    }
    const Pool& old_pool = before.at(ids[i]);
    const Pool& new_pool = after.at(ids[i]);
    list_differences(old_pool, new_pool, differences, comparison);
    change.facts = changed_facts(old_pool, new_pool);
    machines[i] = machine_change(old_pool, new_pool);
    change.machine_ratio = machines[i].slowdown();
    figures[i] = estimate_times(old_pool, new_pool);
    for (const Estimated& figure : figures[i])
      comparisons += figure.change.verdict != Verdict::kNegligible ? 1 : 0;
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    CaseChange& change = comparison.cases[i];
    for (Estimated& figure : figures[i])
      change.times.push_back(judge(std::move(figure), threshold, comparisons, machines[i]));
  }
  for (const std::string& id : new_ids) {
    if (before.count(id) == 0)
      comparison.cases.push_back(
          {id, {}, {{"case-new", {}, {}, "this case has no baseline", Verdict::kNegligible}}});
  }
  comparison.verdict = comparison.count(Verdict::kRegression) > 0 ? Verdict::kRegression
                       : comparison.count(Verdict::kInconclusive) > 0 || comparisons == 0
                           ? Verdict::kInconclusive
                           : Verdict::kOk;
  return comparison;
}

}  // namespace tapibench::analysis
