#include "cli/report/writers.hpp"

namespace tapibench::report {
namespace {

/// A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text.
std::string text(const std::string& raw) {
  const std::string shown = printable(raw);
  const size_t first = shown.find_first_not_of(' ');
  const bool formula =
      first != std::string::npos && std::string_view("=+-@").find(shown[first]) != std::string_view::npos;
  std::string cell = formula ? "'" : "";
  for (const char c : shown) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"") != std::string::npos ? "\"" + cell + "\"" : cell;
}

std::string number(const std::optional<double>& value) { return value ? number_text(*value) : ""; }

template <class Whole, class Part>
std::string number(const std::optional<Whole>& whole, Part Whole::*part) {
  return whole ? number(*whole.*part) : "";
}

using Row = std::vector<std::pair<const char*, std::string>>;

Row row_of(const result::Result& run, const result::Case& measured, const std::string& name,
           const result::Lane& lane, const result::Stage& stage) {
  using result::Speedup;
  using result::Timing;
  return {{"label", text(run.label.value_or(""))},
          {"started", text(run.started)},
          {"device", text(run.device ? run.device->name : "")},
          {"device_type", run.device ? result::name_of(run.device->type) : ""},
          {"opencv", text(run.opencv.version)},
          {"case", text(measured.id)},
          {"pipeline", text(measured.pipeline)},
          {"lane", text(name)},
          {"status", result::name_of(lane.status)},
          {"stage", text(stage.name)},
          {"op", text(stage.op)},
          {"median_ms", number(stage.time, &Timing::median_ms)},
          {"low_ms", number(stage.time, &Timing::low_ms)},
          {"high_ms", number(stage.time, &Timing::high_ms)},
          {"min_ms", number(stage.time, &Timing::min_ms)},
          {"p95_ms", number(stage.time, &Timing::p95_ms)},
          {"enqueue_ms", number(stage.enqueue_ms)},
          {"speedup", number(stage.speedup, &Speedup::ratio)},
          {"speedup_low", number(stage.speedup, &Speedup::low)},
          {"speedup_high", number(stage.speedup, &Speedup::high)},
          {"ran_on", result::name_of(stage.ran_on)},
          {"check", stage.check ? result::name_of(stage.check->status) : ""},
          {"max_abs_diff", number(stage.check, &result::Check::max_abs_diff)},
          {"device_ms", number(stage.device_ms)},
          {"bytes_to_host", number(stage.bytes_to_host)},
          {"bytes_to_device", number(stage.bytes_to_device)},
          {"allocations", number(stage.allocations)},
          {"lane_resident_ms", number(lane.resident, &Timing::median_ms)},
          {"lane_end_to_end_ms", number(lane.end_to_end, &Timing::median_ms)},
          {"host_memory", text(lane.host_memory.value_or(""))}};
}

}  // namespace

std::string to_csv(const Results& runs) {
  std::string csv;
  const auto add = [&](const Row& row, bool header) {
    for (const auto& [title, cell] : row) csv.append(header ? title : cell).push_back(',');
    csv.back() = '\n';
  };
  add(row_of({}, {}, "", {}, {}), true);
  for (const result::Result& run : runs) {
    for (const result::Case& measured : run.cases) {
      for (const std::string& name : measured.lane_order()) {
        const result::Lane& lane = *measured.lane(name);
        for (const result::Stage& stage : lane.stages) add(row_of(run, measured, name, lane, stage), false);
      }
    }
  }
  return csv;
}

}  // namespace tapibench::report
