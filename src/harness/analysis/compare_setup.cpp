// What differs in the work, the device and the environment.
#include <fmt/format.h>

#include "core/base/codec.hpp"
#include "core/base/files.hpp"
#include "harness/analysis/comparing.hpp"
#include "pipeline/ops/op.hpp"
#include "result/shareable.hpp"

namespace tapibench::analysis {
namespace {

using codec::Json;
using Properties = std::map<std::string, std::string>;

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : codec::compact(value);
}

const Json& member(const Json& object, const char* key) {
  static const Json none;
  return object.contains(key) ? object[key] : none;
}

/// A resolved spec, flattened into what is computed and how it is held.
struct Flat {
  Properties work;
  Properties placement;
  Names stages;

  explicit Flat(const RawJson& raw) {
    const Json spec = Json::parse(raw.text);
    for (const char* key : {"usage", "upload", "buffer_pool"}) placement[key] = text_of(member(spec, key));
    for (const auto& input : member(spec, "inputs").items()) {
      const std::string name = "input " + input.key();
      makers_[input.key()] = input.key();
      for (const char* key : {"size", "type", "digest", "state"})
        work[name + "'s " + key] = text_of(member(input.value(), key));
      for (const char* key : {"resident", "usage", "upload"})
        placement[name + "'s " + key] = text_of(member(input.value(), key));
    }
    for (const auto& argument : member(spec, "arguments").items()) {
      makers_[argument.key()] = argument.key();
      work["argument " + argument.key() + "'s values"] = text_of(member(argument.value(), "values"));
    }
    for (const Json& stage : member(spec, "stages")) add_stage(stage);
    placement["outputs"] = sources_of(member(spec, "outputs"));
  }

  /// Leaves out the stages that `other` lacks, and gives their names.
  Names drop_stages_not_in(const Flat& other) {
    Names dropped;
    for (const std::string& name : stages) {
      if (contains(other.stages, name)) continue;
      dropped.push_back(name);
      for (Properties* properties : {&work, &placement})
        properties->erase(properties->lower_bound(name + "'s "), properties->lower_bound(name + "'s!"));
    }
    return dropped;
  }

 private:
  /// Buffers go by the stage that wrote them, so that renaming one, or leaving its place, is the same work.
  std::string sources_of(const Json& value) const {
    Names parts;
    for (const Json& item : value)
      parts.push_back(makers_.count(text_of(item)) != 0 ? makers_.at(text_of(item)) : text_of(item));
    return join(parts, ", ");
  }

  void add_stage(const Json& stage) {
    const std::string name = text_of(member(stage, "name"));
    stages.push_back(name);
    const ops::Op* op = ops::find_op(text_of(member(stage, "op")));
    const Names buffer_keys =
        op != nullptr ? op->buffer_keys() : Names{"in"};  // It may be a later release's.
    for (const auto& entry : stage.items()) {
      const std::string& key = entry.key();
      if (contains({"name", "out", "variant"}, key)) continue;
      const bool may_name_buffers = contains(buffer_keys, key) && !entry.value().is_object();
      if (key == "filename" || key == "source") {  // The same file may lie elsewhere on another machine.
        work[fmt::format("{}'s {}", name, key)] = stem_of(text_of(entry.value()));
        continue;
      }
      // A kernel's digest changes with each edit, whose effect is just what a comparison is for.
      (contains({"alloc", "run_on", "tolerance", "allow", "digest"}, key)
           ? placement
           : work)[fmt::format("{}'s {}", name, key)] =
          may_name_buffers ? sources_of(entry.value()) : text_of(entry.value());
    }
    int index = 0;
    for (const Json& out : member(stage, "out"))
      makers_[text_of(out)] = index++ == 0 ? name : fmt::format("{} ({})", name, index);
  }

  Properties makers_;
};

/// In the work, or else in how it is held.
Names spec_differences(const Instance& a, const Instance& b, Properties Flat::*part) {
  if (a.measured->spec.text == b.measured->spec.text) return {};
  Flat before(a.measured->spec);
  Flat after(b.measured->spec);
  const Names gone = before.drop_stages_not_in(after);
  const Names added = after.drop_stages_not_in(before);
  const std::string prefix = a.measured->id + ": ";
  Names lines = differences(before.*part, after.*part, prefix);
  if (part != &Flat::work) return lines;
  if (!added.empty()) lines.insert(lines.begin(), prefix + "it now has " + join(added, ", "));
  if (!gone.empty()) lines.insert(lines.begin(), prefix + "it no longer has " + join(gone, ", "));
  return lines;
}

/// A saved result may have a 32-bit Arm CPU's generic name alone, where a new one has "BOARD, NAME".
bool adds_board(const result::Result& longer, const result::Result& shorter) {
  const std::string name = longer.host.cpu.value_or("");
  const size_t at = name.rfind(", ARMv");
  return at != std::string::npos && name.substr(at + 2) == shorter.host.cpu;
}

Properties clocks_of(const result::Result& run) {
  const auto megahertz = [](const std::optional<double>& hz) {
    return hz ? number_text(*hz / 1e6) + " MHz" : "";
  };
  Properties properties;
  for (const device::Devfreq& clock : *run.host.devfreq) {
    properties[clock.name + "'s governor"] = clock.governor;
    properties[clock.name + "'s lowest clock"] = megahertz(clock.min_hz);
    properties[clock.name + "'s highest clock"] = megahertz(clock.max_hz);
  }
  return properties;
}

Properties environment_of(const result::Result& run) {
  Properties properties = result::shareable_settings(run.opencv.settings);  // Older results have all values.
  properties.insert({{"the driver", run.device ? run.device->driver : ""},
                     {"OpenCV", run.opencv.version},
                     {"OpenCV's build type", run.opencv.build_type.value_or("")},
                     {"OpenCV's SIMD", run.opencv.simd},
                     {"OpenCV's parallel framework", run.opencv.parallel_framework.value_or("")},
                     {"the thread count", std::to_string(run.opencv.threads)},
                     {"the CPU", run.host.cpu.value_or("")},
                     {"the core count", std::to_string(run.host.cores)},
                     {"the governor", run.host.governor.value_or("")},
                     {"the system", run.host.os},
                     {"tapibench", run.tool.version},
                     {"--cold", run.settings.cold ? "given" : ""},
                     {"--no-tap", run.settings.tap ? "" : "given"}});
  return properties;
}

}  // namespace

Names differences(Properties a, Properties b, const std::string& prefix) {
  constexpr size_t kLongest = 80;
  const auto shown = [](const std::string& value) {
    return value.empty() ? "unset" : value.size() > kLongest ? value.substr(0, kLongest) + "..." : value;
  };
  for (const auto& entry : b) a.emplace(entry.first, "");
  Names lines;
  for (const auto& [key, value] : a) {
    if (value != b[key])
      lines.push_back(fmt::format("{}{} was {}, and is {}", prefix, key, shown(value), shown(b[key])));
  }
  return lines;
}

Names incompatibilities(const Instance& a, const Instance& b) {
  Names lines = spec_differences(a, b, &Flat::work);
  const auto setup = [&](const result::Result& run) {
    Properties properties = {{"--fps", run.settings.fps ? number_text(*run.settings.fps) : ""},
                             {"--flush-caches", run.settings.flush_caches ? "given" : ""}};
    // A device that has gone is a regression, and is found as one. Without any, the CPU is the device.
    if (a.run->device && b.run->device)
      properties["the device"] = run.device->name + (run.device->is_cuda() ? " on CUDA" : "");
    if (!a.run->device && !b.run->device && !adds_board(*a.run, *b.run) && !adds_board(*b.run, *a.run))
      properties["the CPU"] = run.host.cpu.value_or("");
    return properties;
  };
  for (std::string& line : differences(setup(*a.run), setup(*b.run), "")) lines.push_back(std::move(line));
  return lines;
}

Names environment_changes(const Instance& a, const Instance& b) {
  Names lines = differences(environment_of(*a.run), environment_of(*b.run), "");
  const auto add = [&](const Names& more) { lines.insert(lines.end(), more.begin(), more.end()); };
  if (a.run->host.devfreq && b.run->host.devfreq) add(differences(clocks_of(*a.run), clocks_of(*b.run), ""));
  add(spec_differences(a, b, &Flat::placement));
  return lines;
}

}  // namespace tapibench::analysis
