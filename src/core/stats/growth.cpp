#include "core/stats/growth.hpp"

#include <algorithm>

namespace tapibench::stats {

std::optional<Growth> growth_of(const std::vector<Reading>& readings) {
  constexpr size_t kParts = 5;
  constexpr double kLeastBytes = 64000;
  const auto length = static_cast<std::ptrdiff_t>(readings.size() / 2 / kParts);
  if (length == 0) return std::nullopt;
  std::vector<Reading> levels;
  for (auto part = readings.end() - length * kParts; part != readings.end(); part += length)
    levels.push_back(*std::min_element(part, part + length,
                                       [](const Reading& a, const Reading& b) { return a.bytes < b.bytes; }));
  const double rise = levels.back().bytes - levels.front().bytes;
  const auto stalls = [](const Reading& before, const Reading& after) { return after.bytes <= before.bytes; };
  return Growth{
      rise / (levels.back().iterations - levels.front().iterations),
      rise >= kLeastBytes && std::adjacent_find(levels.begin(), levels.end(), stalls) == levels.end()};
}

}  // namespace tapibench::stats
