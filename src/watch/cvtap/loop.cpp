#include "watch/cvtap/loop.hpp"

#include <algorithm>
#include <map>

namespace tapibench::cvtap {

namespace {

Loop loop_of(std::vector<SiteUse> uses) {
  Loop loop;
  loop.first = uses[0].first;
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
  constexpr uint64_t kFewestFrames = 3;
  const SiteUse& earliest = uses[0];
  const bool is_bracket =
      latest.site != earliest.site && latest.count == earliest.count && earliest.count < loop.frames;
  const bool is_inner = earliest.count >= 2 * loop.frames;
  const bool is_rare = !is_bracket && earliest.count < std::min(kFewestFrames, loop.frames);
  loop.anchor = earliest.site;
  if (is_inner && earliest.count % loop.frames == 0) {
    loop.stride = earliest.count / loop.frames;
  } else if (is_inner || is_rare) {
    loop.anchor = std::find_if(uses.begin(), uses.end(), [&](const SiteUse& use) {
                    return use.count == loop.frames;
                  })->site;
  } else {
    // A loop's condition, such as a read, runs once more than its body; and so does the start of a frame that
    // was cut off.
    const bool has_stump = std::any_of(uses.begin(), uses.end(), [&](const SiteUse& use) {
      return use.count + 1 == earliest.count && use.last < earliest.last;
    });
    loop.frames = earliest.count - (has_stump ? 1 : 0);
  }
  for (const SiteUse& use : uses) {
    const uint64_t missed = loop.frames - std::min(use.count, loop.frames);
    if (missed <= kFewestFrames && 2 * (missed + 1) < loop.frames)
      loop.warm_up = std::max(loop.warm_up, missed + 1);
  }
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

}  // namespace tapibench::cvtap
