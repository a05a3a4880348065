#include "harness/device/system_files.hpp"

#include <algorithm>
#include <sstream>

#include "core/base/files.hpp"
#include "core/os/paths.hpp"
#include "core/os/platform.hpp"

namespace tapibench::device {

namespace {

/// The folders of this process's control group and its ancestors, in cgroup 2 and for cgroup 1's
/// `controller`. In a container the deeper ones may not exist, and the top one is its own.
Names group_folders(const SystemFiles& files, const std::string& controller) {
  const std::string top = "/sys/fs/cgroup";
  Names folders = {top, top + "/" + controller};
  std::istringstream lines(files.read("/proc/self/cgroup"));
  for (std::string id, controllers, path;
       std::getline(std::getline(std::getline(lines, id, ':'), controllers, ':'), path);) {
    if (!controllers.empty() && !contains(split(controllers, ','), controller)) continue;
    for (; path.size() > 1 && path[0] == '/'; path.erase(path.rfind('/')))
      folders.push_back(folders[controllers.empty() ? 0 : 1] + path);
  }
  return folders;
}

}  // namespace

std::optional<std::string> value_of(const std::string& text, const std::string& key) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos && trim(line.substr(0, colon)) == key) return trim(line.substr(colon + 1));
  }
  return std::nullopt;
}

bool SystemFiles::exist() const { return os::platform().has_system_files || !root.empty(); }

std::string SystemFiles::read(const std::string& path) const {
  return exist() ? read_if_there(root + path) : "";
}

std::optional<double> SystemFiles::memory_limit() const {
  std::optional<double> tightest;
  for (const std::string& folder : group_folders(*this, "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const auto limit = parse_number(read(folder + file)))
        tightest = std::min(*limit, tightest.value_or(*limit));
    }
  }
  return tightest;
}

std::optional<double> SystemFiles::quota_stall_ms() const {
  std::optional<double> total;
  for (const std::string& folder : group_folders(*this, "cpu")) {
    for (std::string line : split(read(folder + "/cpu.stat"), '\n')) {
      const double unit_ms = strip_prefix(line, "throttled_usec ")   ? 1e-3
                             : strip_prefix(line, "throttled_time ") ? 1e-6
                                                                     : 0;
      if (unit_ms > 0) total = total.value_or(0) + parse_number(line).value_or(0) * unit_ms;
    }
  }
  return total;
}

std::optional<std::string> SystemFiles::cpu_name() const {
  const std::string cpuinfo = read("/proc/cpuinfo");
  auto model = value_of(cpuinfo, "model name");
  const bool generic = model && model->rfind("ARMv", 0) == 0;  // "ARMv7 Processor rev 5 (v7l)"
  if (model && !generic) return model;

  const std::string tree = read("/proc/device-tree/model");
  const auto in_tree = tree.empty() ? std::nullopt : std::optional(tree.substr(0, tree.find('\0')));
  const auto part = value_of(cpuinfo, "CPU part");
  // On 32-bit kernels, "Hardware" is often a whole family, or "Generic DT based system".
  for (const auto& board :
       {value_of(cpuinfo, "Model"), generic ? in_tree : std::nullopt, value_of(cpuinfo, "Hardware"),
        value_of(cpuinfo, "cpu"), in_tree, part ? std::optional("Arm part " + *part) : std::nullopt}) {
    if (board) return generic ? *board + ", " + *model : *board;
  }
  return model;
}

Names SystemFiles::matching(const std::string& pattern) const {
  if (!exist()) return {};
  const size_t star = pattern.find('*');
  if (star == std::string::npos) return path_exists(root + pattern) ? Names{pattern} : Names{};
  const size_t start = pattern.rfind('/', star) + 1;
  const size_t end = std::min(pattern.find('/', star), pattern.size());
  Names paths;
  for (const std::string& name : names_if_there(root + pattern.substr(0, start))) {
    if (!os::matches(pattern.substr(start, end - start), name)) continue;
    for (std::string& path : matching(pattern.substr(0, start) + name + pattern.substr(end)))
      paths.push_back(std::move(path));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<Devfreq> SystemFiles::devfreq() const {
  std::vector<Devfreq> clocks;
  for (const std::string& folder : matching("/sys/class/devfreq/*")) {
    clocks.push_back({folder.substr(folder.rfind('/') + 1), read(folder + "/governor"),
                      parse_number(read(folder + "/min_freq")), parse_number(read(folder + "/max_freq"))});
  }
  return clocks;
}

}  // namespace tapibench::device
