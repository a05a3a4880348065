#include <algorithm>
#include <functional>
#include <set>

#include "harness/analysis/comparing.hpp"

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

using Judge = std::function<void(Figure&, size_t gated, const Pool& base, const Pool& fresh)>;

Comparison compare_runs(const std::vector<result::Result>& base, const std::vector<result::Result>& fresh,
                        double threshold, bool is_paired, const Judge& judge) {
  Comparison comparison;
  comparison.threshold = threshold;
  Names ids;
  Names new_ids;
  const auto before = pools_of(base, ids);
  const auto after = pools_of(fresh, new_ids);
  std::set<std::string> told;
  std::vector<std::vector<Figure>> figures(ids.size());
  size_t gated = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    CaseChange& change = comparison.cases.emplace_back(CaseChange{ids[i]});
    if (after.count(ids[i]) == 0) {
      change.facts.push_back({"case-gone", {}, {}, why_gone(before.at(ids[i]), before, after)});
      continue;
    }
    const Pool& old_pool = before.at(ids[i]);
    const Pool& new_pool = after.at(ids[i]);
    list_differences(old_pool, new_pool, told, comparison);
    change.facts = changed_facts(old_pool, new_pool);
    if (!is_paired) change.machine_ratio = machine_ratio(old_pool, new_pool);
    figures[i] = figures_of(old_pool, new_pool, is_paired);
    gated += std::count_if(figures[i].begin(), figures[i].end(), std::mem_fn(&Figure::is_gated));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    for (Figure& figure : figures[i]) {
      judge(figure, gated, before.at(ids[i]), after.at(ids[i]));
      comparison.cases[i].times.push_back(std::move(figure.change));
    }
  }
  for (const std::string& id : new_ids) {
    if (before.count(id) == 0)
      comparison.cases.push_back(
          {id, {}, {{"case-new", {}, {}, "this case has no baseline", Verdict::kNegligible}}});
  }
  comparison.verdict = comparison.count(Verdict::kRegression) > 0                   ? Verdict::kRegression
                       : comparison.count(Verdict::kInconclusive) > 0 || gated == 0 ? Verdict::kInconclusive
                                                                                    : Verdict::kOk;
  return comparison;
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
  return compare_runs(base, fresh, threshold, false,
                      [&](Figure& figure, size_t gated, const Pool& before, const Pool& after) {
                        judge_apart(figure, gated, threshold, before, after);
                      });
}

Comparison compare_paired(const PairedRun& base, const PairedRun& fresh, int pairs, double threshold) {
  Comparison comparison = compare_runs({base.run}, {fresh.run}, threshold, true,
                                       [&](Figure& figure, size_t gated, const Pool&, const Pool&) {
                                         judge_paired(figure, gated, threshold, pairs);
                                       });
  comparison.pairs = pairs;
  comparison.interrupted = base.run.interrupted;
  if (comparison.interrupted) comparison.verdict = std::max(comparison.verdict, Verdict::kInconclusive);
  describe_sides(base, fresh, comparison);
  return comparison;
}

}  // namespace tapibench::analysis
