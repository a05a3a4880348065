#include "cli/report/long_runs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {

namespace {

std::string growth_text(const std::optional<double>& bytes, bool grows) {
  return grows ? "+" + format_bytes(bytes.value_or(0)) + " a frame" : bytes ? "level" : "unknown";
}

}  // namespace

void add_long_runs(Page& page, const result::Case& measured) {
  Table streams{{"<streams", "frames/s", "one alone", "gain", "latency", "p95", "<outputs"}, {}};
  Table soaks{{"<soak", "frames", "host memory", "device memory", "time, end over start"}, {}};
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    const std::string title = lanes::end_to_end_title(name);
    if (const auto& run = lane.streams) {
      streams.rows.push_back({fmt::format("{} on {}", run->count, title),
                              fmt::format("{:.1f}", run->frames_per_s),
                              fmt::format("{:.1f}", run->alone_frames_per_s),
                              format_ratio(run->frames_per_s / run->alone_frames_per_s),
                              format_ms(run->latency.median_ms), format_ms(run->latency.p95_ms),
                              !run->check         ? "unchecked"
                              : run->mismatched() ? "MISMATCH"
                                                  : "match"});
    }
    if (const auto& run = lane.soak; run && !run->samples.empty()) {
      soaks.rows.push_back(
          {fmt::format("{:.0f} s on {}", run->samples.back().time_s, title),
           std::to_string(run->samples.back().iterations),
           growth_text(run->host_bytes_per_iteration, run->host_grows),
           lanes::on_device(name) ? growth_text(run->device_bytes_per_iteration, run->device_grows) : "",
           run->slowdown ? format_ratio(*run->slowdown) : "unknown"});
    }
  }
  for (const Table& table : {streams, soaks}) {
    if (!table.rows.empty()) page.table(table);
  }
}

}  // namespace tapibench::report
