#include "watch/cvtap/laps.hpp"

#include <utility>

#include "watch/cvtap/events.hpp"

namespace tapibench::cvtap {

namespace {

/// The rest of the room is for the late laps.
constexpr uint64_t kEarlyBytes = kMostPixelBytes / 4 * 3;
constexpr double kGrowthBetweenSearches = 0.125;
constexpr double kGrowthBetweenLateLaps = 0.25;

}  // namespace

void Laps::count(Site& site, const Sites& sites) {
  site.use.add(++calls_, 0);
  // A site's first two calls may start another series, or show another loop.
  if (site.use.count <= 2) most_bytes_ = std::max(most_bytes_, kEarlyBytes);
  if (site.use.count == 2 || calls_ >= next_search_) {
    next_search_ = calls_ + static_cast<uint64_t>(static_cast<double>(calls_) * kGrowthBetweenSearches);
    const std::vector<Loop> loops = find_loops(sites.uses());
    if (!loops.empty() && loops.back().anchor != loop_.anchor) next_late_lap_ = 0;
    if (!loops.empty()) loop_ = loops.back();
  }
  const uint64_t earlier_calls = site.use.count - 1;
  if (site.id == loop_.anchor && earlier_calls % loop_.stride == 0)
    start_lap(earlier_calls / loop_.stride + 1);
  if (std::exchange(site.last_lap, serial_) != serial_)
    series_ += std::hash<std::string>()(std::to_string(site.id));
}

void Laps::start_lap(uint64_t number) {
  constexpr size_t kMostSeries = 1024;
  ++serial_;
  // Which series a lap makes is known only at its end, so the one before stands for it.
  const uint64_t series = std::exchange(series_, 0);
  const bool is_early = laps_by_series_.size() < kMostSeries && ++laps_by_series_[series] <= kProvenFrames;
  const bool is_late = number >= next_late_lap_;
  if (is_late)
    next_late_lap_ = number + static_cast<uint64_t>(static_cast<double>(number) * kGrowthBetweenLateLaps);
  const bool is_wanted = wanted_frame() > 0 && number == static_cast<uint64_t>(wanted_frame());
  // However long the run, the late laps so far have a share of the room that leaves some for those to come.
  constexpr uint64_t kHalfWayLap = 256;
  const uint64_t late_bytes = kEarlyBytes + (kMostPixelBytes - kEarlyBytes) / (number + kHalfWayLap) * number;
  most_bytes_ = is_wanted ? kMostPixelBytes : is_early ? kEarlyBytes : is_late ? late_bytes : 0;
}

}  // namespace tapibench::cvtap
