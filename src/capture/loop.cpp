#include "tapibench/capture/loop.hpp"

#include <algorithm>
#include <map>

namespace tapibench::capture {

namespace {

Loop loop_of(std::vector<SiteUse> uses) {
  Loop loop{0, 0, uses[0].first};
  uint64_t widest = 0;
  for (const SiteUse& use : uses) {
    loop.last = std::max(loop.last, use.last);
    loop.repeated_ms += use.repeated_ms;
    widest = std::max(widest, use.last - use.first);
  }
  uses.erase(std::remove_if(uses.begin(), uses.end(),
                            [&](const SiteUse& use) { return 2 * (use.last - use.first) < widest; }),
             uses.end());
  std::map<uint64_t, int> sites_by_count;
  for (const SiteUse& use : uses) ++sites_by_count[use.count];
  // Of counts that are as common, the earliest site's wins.
  loop.frames = std::max_element(uses.begin(), uses.end(), [&](const SiteUse& a, const SiteUse& b) {
                  return sites_by_count[a.count] < sites_by_count[b.count];
                })->count;
  const SiteUse& latest = *std::max_element(
      uses.begin(), uses.end(), [](const SiteUse& a, const SiteUse& b) { return a.last < b.last; });
  if (latest.site != uses[0].site && latest.count == uses[0].count) loop.frames = latest.count;
  // A loop's condition, such as a read, runs once more than its body; and so does the start of a frame that
  // was cut off.
  loop.anchor = std::find_if(uses.begin(), uses.end(), [&](const SiteUse& use) {
                  return use.count == loop.frames || use.count == loop.frames + 1;
                })->site;
  return loop;
}

}  // namespace

std::vector<Loop> find_loops(std::vector<SiteUse> uses) {
  uses.erase(std::remove_if(uses.begin(), uses.end(), [](const SiteUse& use) { return use.count < 2; }),
             uses.end());
  std::sort(uses.begin(), uses.end(), [](const SiteUse& a, const SiteUse& b) { return a.first < b.first; });
  std::vector<Loop> loops;
  for (auto first = uses.begin(), end = first; first != uses.end(); first = end) {
    for (uint64_t last = first->last; end != uses.end() && end->first <= last; ++end)
      last = std::max(last, end->last);
    loops.push_back(loop_of({first, end}));
  }
  return loops;
}

}  // namespace tapibench::capture
