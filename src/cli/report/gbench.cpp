// Google Benchmark's JSON.
#include <fmt/format.h>

#include <numeric>
#include <set>

#include "cli/report/writers.hpp"
#include "core/base/codec.hpp"
#include "core/stats/stats.hpp"
#include "pipeline/spec/lane_kinds.hpp"

namespace tapibench::report {
namespace {

using codec::Json;

/// One figure in all the results.
struct Family {
  std::string name;
  std::string label;
  stats::Samples medians;
  std::vector<size_t> iterations;
};

class Families {
 public:
  void add(const std::string& name, const std::optional<result::Timing>& timing, const char* label) {
    if (!timing) return;
    const auto [at, is_new] = index_.emplace(name, all.size());
    Family& family = is_new ? all.emplace_back(Family{name}) : all[at->second];
    if (*label != '\0') family.label = label;
    for (const std::vector<double>& process : timing->samples_ms) {
      family.medians.push_back(stats::median(process));
      family.iterations.push_back(process.size());
    }
  }

  void add(const std::string& prefix, const result::Lane& lane, bool opencl) {
    const auto label_of = [&](const result::Stage& stage) {
      return stage.mismatched() ? "mismatch" : opencl && stage.fell_back() ? "cpu-fallback" : "";
    };
    const char* label = lane.failed()                ? result::name_of(lane.status).c_str()
                        : lane.mismatched()          ? "mismatch"
                        : opencl && lane.fell_back() ? "cpu-fallback"
                                                     : "";
    for (const auto& [name, timing] :
         {std::pair("resident", &lane.resident), std::pair("end_to_end", &lane.end_to_end),
          std::pair("end_to_end_pinned", &lane.end_to_end_pinned), std::pair("streamed", &lane.streamed),
          std::pair("pipelined", &lane.pipelined)})
      add(prefix + name, *timing, label);
    add(prefix + "upload", lane.upload, "");
    add(prefix + "download", lane.download, "");
    for (const result::Stage& stage : lane.stages)
      add(prefix + "stage/" + stage.name, stage.time, label_of(stage));
  }

  std::vector<Family> all;

 private:
  std::map<std::string, size_t> index_;
};

Json entry(const Family& family, size_t index, size_t repetitions, size_t repetition, size_t iterations,
           double ms) {
  Json json = {{"name", family.name},
               {"family_index", index},
               {"per_family_instance_index", 0},
               {"run_name", family.name},
               {"run_type", "iteration"},
               {"repetitions", repetitions},
               {"repetition_index", repetition},
               {"threads", 1},
               {"iterations", iterations},
               {"real_time", ms},
               {"cpu_time", ms},
               {"time_unit", "ms"}};
  if (!family.label.empty()) json["label"] = family.label;
  return json;
}

/// What `compare.py --display_aggregates_only` shows in place of the repetitions.
Json median_entry(const Family& family, size_t index) {
  const size_t count = family.medians.size();
  Json json = entry(family, index, count, 0, count, stats::median(family.medians));
  json.erase("repetition_index");
  json.update({{"name", family.name + "_median"},
               {"run_type", "aggregate"},
               {"aggregate_name", "median"},
               {"aggregate_unit", "time"}});
  return json;
}

}  // namespace

std::string to_gbench(const Results& runs, bool summary) {
  const auto device_of = [](const result::Result& run) {
    return run.device ? run.device->name : run.host.cpu.value_or("");
  };
  std::set<std::string> devices;
  std::set<std::optional<std::string>> labels;
  for (const result::Result& run : runs) {
    devices.insert(device_of(run));
    labels.insert(run.label);
  }
  Families families;
  const Names systems = systems_of(runs);
  for (const result::Result& run : runs) {
    const std::string& system = systems[&run - runs.data()];
    // Only the runs of one label on one device and system are repetitions of each other.
    const std::string prefix = (labels.size() > 1 && run.label ? *run.label + "/" : "") +
                               (devices.size() > 1 ? device_of(run) + "/" : "") +
                               (system.empty() ? "" : system + "/");
    for (const result::Case& measured : run.cases) {
      for (const std::string& name : measured.lane_order()) {
        families.add(fmt::format("{}{}/{}/", prefix, measured.id, name), *measured.lane(name),
                     lanes::on_device(name));
      }
    }
  }
  Json entries = Json::array();
  for (size_t index = 0; index < families.all.size(); ++index) {
    const Family& family = families.all[index];
    const size_t count = family.medians.size();
    if (summary)
      entries.push_back(entry(family, index, 1, 0,
                              std::accumulate(family.iterations.begin(), family.iterations.end(), size_t{0}),
                              stats::across_processes(family.medians).value));
    for (size_t i = 0; i < count && !summary; ++i)
      entries.push_back(entry(family, index, count, i, family.iterations[i], family.medians[i]));
    if (!summary && count > 1) entries.push_back(median_entry(family, index));
  }
  const result::Result& first = runs.front();
  const Json context = {
      {"date", first.started},          {"host_name", first.host.name},
      {"executable", "tapibench"},      {"num_cpus", first.host.cores},
      {"caches", Json::array()},        {"device", device_of(first)},
      {"opencv", first.opencv.version}, {"note", "cpu_time repeats real_time, since the format requires it"}};
  return codec::pretty({{"context", context}, {"benchmarks", std::move(entries)}});
}

}  // namespace tapibench::report
