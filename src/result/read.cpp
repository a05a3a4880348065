#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "result/fields.hpp"
#include "result/json.hpp"

namespace tapibench::result {
namespace {

using codec::Json;
using codec::Misfit;

/// Walking JSON recurses, so a file of a million brackets must not get that far.
bool is_too_deep(const std::string& text) {
  constexpr int kDeepest = 100;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= kDeepest; ++i) {
    const char c = text[i];
    if (quoted && c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
  }
  return depth > kDeepest;
}

Json parse(const std::string& text) {
  if (trim(text).empty()) throw InputError("the file is empty, not a result");
  if (text.rfind("\xFF\xFE", 0) == 0 || text.rfind("\xFE\xFF", 0) == 0 ||
      text.rfind(std::string("{\0", 2), 0) == 0 || text.rfind(std::string("\0{", 2), 0) == 0)
    throw InputError("it is UTF-16, as PowerShell's > writes; save it as UTF-8, or write it with -o");
  if (is_too_deep(text)) throw InputError("not a tapibench result: it is nested too deeply");
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (text.find("tapibench.result/") == std::string::npos)
      throw InputError("not a tapibench result: it is not JSON");
    throw InputError(error.byte > text.size() ? "the result is truncated"
                                              : fmt::format("the result is damaged at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw InputError("the result is damaged: a number is out of range");
  }
}

void check_schema(const Json& json) {
  const auto found = json.find("schema");
  std::string version = found != json.end() && found->is_string() ? found->get<std::string>() : "";
  if (version == kSchema) return;
  if (!strip_prefix(version, "tapibench.result/"))
    throw InputError(fmt::format("not a tapibench result: it has no \"schema\": \"{}\"", kSchema));
  throw InputError(
      fmt::format("its format, tapibench.result/{}, is newer than this release's {}; upgrade tapibench",
                  version, kSchema));
}

/// Absent fields keep their defaults, which for these would invent a fact.
void require(const Json& object, const Names& keys, const std::string& path) {
  for (const std::string& key : keys) {
    if (!object.contains(key)) throw Misfit{fmt::format("{}.{}", path, key), "there"};
  }
}

void check_timing(const std::optional<Timing>& timing, const std::string& path) {
  if (!timing) return;
  const auto usable = [](const std::vector<double>& process) {
    return !process.empty() && *std::min_element(process.begin(), process.end()) >= 0;
  };
  if (timing->samples_ms.empty() ||
      !std::all_of(timing->samples_ms.begin(), timing->samples_ms.end(), usable)) {
    throw Misfit{path + ".samples_ms", "a list of times for each process"};
  }
  if (timing->median_ms <= 0) throw Misfit{path + ".median_ms", "above 0"};
}

void check_case(const Json& json, const Case& measured, const std::string& path) {
  require(json, {"id", "spec", "lanes"}, path);
  const Calibration& loads = measured.calibration;
  for (const auto* load : {&loads.compute, &loads.compute_cpu, &loads.memory})
    check_timing(*load, path + ".calibration");
  for (const auto& [name, lane] : measured.lanes) {
    const std::string at = fmt::format("{}.lanes.{}", path, name);
    require(json["lanes"][name], {"status", "stages"}, at);
    check_timing(lane.resident, at + ".resident");
    check_timing(lane.end_to_end, at + ".end_to_end");
    for (const auto* timing :
         {&lane.end_to_end_pinned, &lane.streamed, &lane.pipelined, &lane.upload, &lane.download})
      check_timing(*timing, at);
    for (size_t i = 0; i < lane.stages.size(); ++i) {
      const Json& stage = json["lanes"][name]["stages"][i];
      const std::string place = fmt::format("{}.stages[{}]", at, i);
      require(stage, {"name"}, place);
      if (lane.stages[i].check) require(stage["check"], {"status"}, place + ".check");
      check_timing(lane.stages[i].time, place + ".time");
      check_timing(lane.stages[i].without_transfers, place + ".without_transfers");
    }
  }
}

/// Release 0.1 gave the speed-up over UMat a field of its own, and at first had no other.
void migrate_lane(const Json& json, Lane& lane, const std::string& path) {
  const auto old = json.find("speedup_over_umat");
  if (old == json.end()) return;
  LaneSpeedup over;
  codec::decode_child(*old, over, path + ".speedup_over_umat");
  if (over.resident || over.end_to_end) lane.speedup_over.emplace(lanes::kUMat, over);
}

bool opens_with(const std::string& path, const char* text) {
  return start_of_file(path).find(text) != std::string::npos;
}

/// `trace` also writes to results/ by default.
bool is_trace(const std::string& path) { return opens_with(path, "\"traceEvents\""); }

}  // namespace

bool is_result(const std::string& path) {
  // Looking into a pipe would take away what is in it.
  return is_plain_file(path) && opens_with(path, "\"tapibench.result/");
}

Result from_json(const std::string& text, const std::string& source) {
  try {
    const Json json = parse(text);
    check_schema(json);
    require(json, {"cases"}, "");
    Result run;
    codec::decode(json, run);
    for (size_t i = 0; i < run.cases.size(); ++i) {
      const std::string path = fmt::format(".cases[{}]", i);
      check_case(json["cases"][i], run.cases[i], path);
      for (auto& [name, lane] : run.cases[i].lanes)
        migrate_lane(json["cases"][i]["lanes"][name], lane, fmt::format("{}.lanes.{}", path, name));
    }
    return run;
  } catch (const Misfit& misfit) {
    throw InputError(fmt::format("{}: the result is damaged: {} must be {}", source, misfit.path.substr(1),
                                 misfit.expected));
  } catch (const InputError& error) {
    throw InputError(source + ": " + error.what());
  }
}

std::vector<Result> read_results(const Names& paths) {
  constexpr size_t kLargestBytes = size_t{1} << 30;
  std::vector<Result> runs;
  for (const std::string& path : expand_folders(paths, {".json"})) {
    if (contains(paths, path) || !is_trace(path))
      runs.push_back(from_json(read_file(path, kLargestBytes), path));
  }
  if (runs.empty()) throw InputError(join(paths, ", ") + ": there are only traces here, and no result");
  return runs;
}

}  // namespace tapibench::result
