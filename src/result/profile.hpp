#pragma once

#include "core/base/files.hpp"
#include "result/result.hpp"

namespace tapibench::result {

constexpr const char* kProfileSchema = "tapibench.profile/1";

enum class SitePhase { kSetup, kFrame };
const Names& names_of(SitePhase);

/// What one of a site's calls does in a steady frame, on average. Without a loop, all calls count.
struct SteadyCall {
  double calls_per_frame = 0;
  double kernels = 0;
  double moved_bytes = 0;
  double allocations = 0;
  std::optional<double> wait_ms;
  std::optional<double> device_ms;
};

/// "main.cpp:42 medianBlur"; without a line, "main: medianBlur".
template <class Site>
std::string title_of_site(const Site& site) {
  if (site.file)
    return name_of_file(*site.file) + ":" + std::to_string(site.line.value_or(0)) + " " + site.function;
  return site.caller ? *site.caller + ": " + site.function : site.function;
}

/// A place in a program that calls OpenCV. Counts and times are totals over the run, unless they say
/// otherwise.
struct ProfileSite {
  std::string function;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<std::string> caller;
  SitePhase phase = SitePhase::kSetup;
  Names arguments;
  uint64_t calls = 0;
  double wall_ms = 0;
  std::optional<double> wait_ms = 0;
  std::optional<double> device_ms = 0;
  double bytes_to_host = 0;
  double bytes_to_device = 0;
  double allocations = 0;
  double first_call_ms = 0;
  std::optional<double> frame_ms;  ///< The mean, over the steady frames that call it.
  /// What it adds to a frame on average: its time on the host, less its waits, and its kernels' time. Without
  /// a loop, to the run.
  std::optional<double> cost_ms;
  RanOn ran_on = RanOn::kUnknown;
  bool is_transfer = false;  ///< It only moves pixels or waits.
  bool is_io = false;
  // These three shape the report, and are not saved.
  bool is_script = false;
  bool is_op = false;
  bool is_housekeeping = false;  ///< It only makes or frees a buffer or an object.
  std::vector<Kernel> kernels;
  std::optional<SteadyCall> steady;

  std::string title() const { return title_of_site(*this); }
};

struct ProfileFinding {
  std::string code;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<size_t> site;  ///< Its place among the sites.
  std::string message;
  std::optional<double> cost_ms;
  std::map<std::string, Plain> evidence;
};

struct Profile {
  std::string schema = kProfileSchema;
  Names command;
  int exit_code = 0;
  std::optional<uint64_t> frames;
  std::optional<double> startup_ms;
  std::optional<double>
      frame_ms;  ///< With `outside_ms`, means of the steady frames of the thread that works most.
  std::optional<double> outside_ms;  ///< Outside OpenCV.
  std::optional<double> first_frame_ms;
  double build_ms = 0;
  double run_ms =
      0;  ///< From the start of the first call to the end of the last, less its waits for keys and cameras.
  Names devices;
  Names notes;  ///< What could not be seen, and why.
  std::vector<ProfileSite> sites;
  std::vector<ProfileFinding> findings;
};

std::string to_json(const Profile& profile);

}  // namespace tapibench::result
