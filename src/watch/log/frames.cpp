#include "watch/log/frames.hpp"

#include <algorithm>

namespace tapibench::watch {

void Frames::learn(const Call& call, bool is_io) {
  State& state = strands_[call.strand()];
  cvtap::SiteUse& use = state.uses[call.site];
  use.site = call.site;
  use.add(++state.calls, is_io ? 0 : call.busy_ms());
}

void Frames::rewind() {
  for (auto& entry : strands_) {
    State& state = entry.second;
    std::vector<cvtap::SiteUse> uses;
    for (const auto& use : state.uses) uses.push_back(use.second);
    state.loop.reset();
    for (const cvtap::Loop& loop : cvtap::find_loops(uses)) {
      if (!state.loop || loop.repeated_ms > state.loop->repeated_ms) state.loop = loop;
    }
    state.calls = state.anchors = state.frame = 0;
  }
}

void Frames::forget_loops() {
  for (auto& entry : strands_) entry.second = {};
}

uint64_t Frames::frame_of(const Call& call) {
  State& state = strands_[call.strand()];
  if (!state.loop) return 0;
  ++state.calls;
  if (call.site == state.loop->anchor && state.anchors++ % state.loop->stride == 0) ++state.frame;
  // A site that the loop calls only in its first lap, or only after it, is set-up.
  const cvtap::SiteUse& use = state.uses[call.site];
  const bool is_inside = state.calls >= state.loop->first && state.calls <= state.loop->last;
  return !is_inside || (use.count == 1 && state.frame <= 1) ? 0 : std::max<uint64_t>(state.frame, 1);
}

std::optional<std::pair<Frames::Strand, cvtap::Loop>> Frames::main_loop() const {
  std::optional<std::pair<Strand, cvtap::Loop>> best;
  for (const auto& [strand, state] : strands_) {
    if (state.loop && (!best || state.loop->repeated_ms > best->second.repeated_ms))
      best = {strand, *state.loop};
  }
  return best;
}

}  // namespace tapibench::watch
