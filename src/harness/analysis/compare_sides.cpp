// What the two sides of `ab` really ran with.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/base/files.hpp"
#include "core/os/platform.hpp"
#include "harness/analysis/comparing.hpp"
#include "result/shareable.hpp"

namespace tapibench::analysis {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

Setup setup_of(const PairedRun& side) {
  Setup setup{unless_empty(side.worker)};
  if (!side.loaded) return setup;
  setup.opencv = side.loaded->opencv.version;
  setup.opencv_library = unless_empty(side.loaded->opencv_library);
  if (const auto& device = side.run.device) {
    setup.device = device->label();
    setup.driver = device->driver;
    setup.driver_library = unless_empty(side.loaded->driver_libraries.at(device->index));
  }
  return setup;
}

Names libraries_only_in(const PairedRun& side, const PairedRun& other) {
  Names only;
  const Names& own = side.loaded->libraries;
  std::set_difference(own.begin(), own.end(), other.loaded->libraries.begin(), other.loaded->libraries.end(),
                      std::back_inserter(only));
  return only;
}

bool is_opencv_or_opencl(const std::string& library) {
  const std::string name = lower(stem_of(library));
  return name.find("opencv_") != std::string::npos || name.find("opencl") != std::string::npos;
}

void list_libraries(const char* title, Names libraries, Names& lines) {
  constexpr size_t kMostNamed = 3;
  if (libraries.empty()) return;
  std::stable_partition(libraries.begin(), libraries.end(), is_opencv_or_opencl);
  const size_t more = libraries.size() - std::min(libraries.size(), kMostNamed);
  libraries.resize(libraries.size() - more);
  lines.push_back(fmt::format("only {} loaded {}{}", title, join(libraries, ", "),
                              more > 0 ? fmt::format(" and {} more", more) : ""));
}

Names variable_differences(const PairedRun& base, const PairedRun& fresh) {
  Names lines = differences(result::shareable_settings(base.environment),
                            result::shareable_settings(fresh.environment), "");
  for (const auto& [name, value] : base.environment) {
    const auto other = fresh.environment.find(name);
    if (!result::is_known_setting(name) && other != fresh.environment.end() && other->second != value)
      lines.push_back(name + " differs; its values are hidden");
  }
  return lines;
}

}  // namespace

void describe_sides(const PairedRun& base, const PairedRun& fresh, Comparison& comparison) {
  const Setup& a = comparison.sides["base"] = setup_of(base);
  const Setup& b = comparison.sides["new"] = setup_of(fresh);
  Names& lines = comparison.environment;
  for (const std::string& line : variable_differences(base, fresh)) {
    add_once(lines, line);
  }
  for (const std::string& line :
       differences({{"the worker", base.worker}}, {{"the worker", fresh.worker}}, ""))
    lines.push_back(line);
  if (!base.loaded || !fresh.loaded) return;
  Names changed = libraries_only_in(base, fresh);
  const Names added = libraries_only_in(fresh, base);
  list_libraries("BASE", changed, lines);
  list_libraries("NEW", added, lines);
  changed.insert(changed.end(), added.begin(), added.end());

  const auto warn = [&](const Names& variables, bool had_effect, const char* what) {
    for (const std::string& variable : had_effect ? Names{} : variables) {
      const auto value = [&](const PairedRun& side) {
        return side.environment.count(variable) != 0 ? side.environment.at(variable) : "";
      };
      if (value(base) != value(fresh))
        comparison.warnings.push_back(
            fmt::format("{} differs, yet both sides loaded the same {}", variable, what));
    }
  };
  const bool other_driver =
      a.device != b.device || a.driver != b.driver || a.driver_library != b.driver_library;
  warn({os::platform().library_path},
       other_driver || std::any_of(changed.begin(), changed.end(), is_opencv_or_opencl),
       "OpenCV and driver. An OpenCV whose libraries have other names needs a worker built against it, given "
       "with --base-worker or --new-worker");
  warn({"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "POCL_DEVICES", "RUSTICL_ENABLE"},
       other_driver, "driver. See what `tapibench devices` lists with each value");
  warn({"LD_PRELOAD", "OPENCV_OPENCL_RUNTIME"}, !changed.empty(), "libraries. Check its path");
}

}  // namespace tapibench::analysis
