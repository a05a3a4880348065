#include "harness/device/throttle.hpp"

#include <sstream>
#include <tuple>

#include "harness/device/system_files.hpp"

namespace tapibench::device {
namespace {

std::optional<double> thermal_events() {
  std::optional<double> total;
  for (const std::string& path :
       SystemFiles().matching("/sys/devices/system/cpu/cpu*/thermal_throttle/*_throttle_count")) {
    if (const auto count = parse_number(SystemFiles().read(path))) total = total.value_or(0) + *count;
  }
  return total;
}

/// From the first line, which sums the cores. A guest's own guests are counted in `user` already.
std::optional<Ticks> ticks_of(const std::string& stat) {
  std::istringstream line(stat.substr(0, stat.find('\n')));
  std::string name;
  line >> name;
  Ticks ticks;
  for (const std::string_view column : {"user", "nice", "system", "idle", "iowait", "irq", "softirq"}) {
    double count = 0;
    line >> count;
    if (column != "idle" && column != "iowait") ticks.worked += count;
  }
  return name == "cpu" && line >> ticks.stolen ? std::optional(ticks) : std::nullopt;
}

}  // namespace

std::optional<double> Ticks::stolen_share() const {
  constexpr double kLeastTicks = 100;  // So that one tick is at most 1%.
  return worked + stolen >= kLeastTicks ? std::optional(stolen / (worked + stolen)) : std::nullopt;
}

std::string read_ticks() { return SystemFiles().read("/proc/stat"); }

Ticks ticks_between(const std::string& stat_before, const std::string& stat_after) {
  const auto before = ticks_of(stat_before);
  const auto after = ticks_of(stat_after);
  if (!before || !after) return {};
  const Ticks passed{after->worked - before->worked, after->stolen - before->stolen};
  // The counters can fall when a virtual machine is moved.
  return passed.worked < 0 || passed.stolen < 0 ? Ticks{} : passed;
}

ThrottleWatch::ThrottleWatch()
    : seen_{SystemFiles().quota_stall_ms(), thermal_events(), {}, {}}, stat_at_start_(read_ticks()) {}

void ThrottleWatch::note_cooling() {
  for (const std::string& folder : SystemFiles().matching("/sys/class/thermal/cooling_device*")) {
    const std::string type = SystemFiles().read(folder + "/type");
    const bool lowers_clock = type.find("freq") != std::string::npos;  // Unlike a fan.
    if (lowers_clock && !contains(seen_.cooling, type) &&
        parse_number(SystemFiles().read(folder + "/cur_state")) > 0)
      seen_.cooling.push_back(type);
  }
}

void ThrottleWatch::look(double now_s) {
  if (now_s < next_look_s_) return;
  next_look_s_ = now_s + 1;  // Seldom, since it takes a core from the worker.
  note_cooling();
}

Throttling ThrottleWatch::finish() {
  const auto rise = [](std::optional<double> now, std::optional<double> then) {
    return now && then ? std::optional(*now - *then) : std::nullopt;
  };
  note_cooling();
  return {rise(SystemFiles().quota_stall_ms(), seen_.quota_stall_ms),
          rise(thermal_events(), seen_.thermal_events), seen_.cooling,
          ticks_between(stat_at_start_, read_ticks()).stolen_share()};
}

}  // namespace tapibench::device
