#include "harness/analysis/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/units.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::analysis {

const Names& gate_names() {
  static const Names names = {"mismatch", "fallback", "slower"};
  return names;
}

namespace {

/// An interval that reaches from Mat's speed to below this settles nothing.
constexpr double kHalfTheSpeed = 0.5;

/// It is held against the last lane, and no other stands in if that one did not run.
std::vector<Breach> missed_deadline(const result::Settings& settings, const result::Case& measured) {
  const Names order = measured.lane_order();
  if (!settings.deadline_ms || order.empty()) return {};
  const std::string& name = order.back();
  const result::Lane& lane = *measured.lane(name);
  const auto breach = [&](const std::string& message) { return std::vector<Breach>{{name, {}, message}}; };
  if (lane.untimed_stage)
    return breach(fmt::format("{} cannot run {}, so it meets no deadline", result::lane_title(name),
                              *lane.untimed_stage));
  if (!lane.end_to_end) return breach(result::lane_title(name) + " was not timed, so it meets no deadline");
  if (*meets_deadline(settings, lane)) return {};
  return breach(fmt::format("{}'s end-to-end p95 of {} is over the deadline of {}",
                            lanes::end_to_end_title(name), format_ms(lane.end_to_end->p95_ms),
                            format_ms(*settings.deadline_ms)));
}

/// A job that guards the device's work must not pass because the device has gone.
std::vector<Breach> unjudged(const result::Settings& settings, const result::Case& measured) {
  const auto ran = [](const auto& entry) {
    return lanes::on_device(entry.first) && entry.second.status != result::Status::kSkipped;
  };
  const Names order = measured.lane_order();
  if (order.empty() || !lanes::on_device(order.back()) ||
      std::any_of(measured.lanes.begin(), measured.lanes.end(), ran))
    return {};
  for (const char* gate : {"fallback", "slower"}) {
    if (contains(settings.fail_on, gate))
      return {{order.back(), std::nullopt,
               fmt::format("nothing ran on a device, which --fail-on {} asks about", gate)}};
  }
  return {};
}

}  // namespace

std::optional<bool> meets_deadline(const result::Settings& settings, const result::Lane& lane) {
  if (!settings.deadline_ms || !lane.end_to_end) return std::nullopt;
  return lane.end_to_end->p95_ms <= *settings.deadline_ms;
}

std::vector<Breach> breaches(const result::Settings& settings, const result::Case& measured) {
  std::vector<Breach> found = missed_deadline(settings, measured);
  for (Breach& breach : unjudged(settings, measured)) found.push_back(std::move(breach));
  for (const std::string& name : measured.lane_order()) {
    const result::Lane& lane = *measured.lane(name);
    const std::string title = result::lane_title(name);
    for (const result::Stage& stage : lane.stages) {
      const auto gated = [&](const char* gate) {
        return contains(settings.fail_on, gate) && !contains(stage.allow, gate);
      };
      if (stage.mismatched() && gated("mismatch")) {
        found.push_back(
            {name, stage.name, fmt::format("the output of {} on {} differs from Mat's", stage.name, title)});
      }
      if (lanes::on_device(name) && stage.fell_back() && gated("fallback")) {
        found.push_back({name, stage.name, fmt::format("{} fell back to the CPU on {}", stage.name, title)});
      }
    }
    if (lane.streams && lane.streams->mismatched() && contains(settings.fail_on, "mismatch") &&
        !lane.mismatched())
      found.push_back(
          {name, std::nullopt, fmt::format("on {}, a stream's output differs from a lone thread's", title)});
    if (lane.unobserved && contains(settings.fail_on, "fallback")) {
      found.push_back({name, std::nullopt, "a fallback cannot be ruled out: " + *lane.unobserved});
    }
    const auto& speedup = lane.speedup.end_to_end;
    if (contains(settings.fail_on, "slower") && speedup && speedup->surely_slower()) {
      found.push_back(
          {name, std::nullopt,
           fmt::format("{} is {} slower than Mat end to end", title, format_ratio(1 / speedup->ratio))});
    }
    const bool is_compared = lanes::on_device(name) && lane.status == result::Status::kOk;
    if (!contains(settings.fail_on, "slower") || !is_compared) continue;
    if (!speedup || !speedup->low || !speedup->high) {
      found.push_back({name, std::nullopt,
                       title + " has no end-to-end interval against Mat, which --fail-on slower asks about"});
    } else if (!speedup->surely_slower() && *speedup->low < kHalfTheSpeed) {
      found.push_back({name, std::nullopt,
                       "the processes differ too much for --fail-on slower to judge " + title +
                           "; give more --processes"});
    }
  }
  return found;
}

}  // namespace tapibench::analysis
