#include "cli/report/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"

namespace tapibench::report {

namespace {

using result::ProfileSite;

/// For a line that has no finding.
std::string general_advice(const ProfileSite& site) {
  if (site.is_io)
    return "It reads, writes or shows a picture. A thread of its own would let the rest go on meanwhile.";
  if (site.is_transfer)
    return "It moves pixels between the host and the device. Move fewer, or do more work for each transfer.";
  if (site.ran_on == result::RanOn::kCpu)
    return "It runs on Mat. `tapibench record`, then `run`, shows whether the device would be faster.";
  return "It runs on the device. `tapibench record`, then `run --lanes umat,fused`, shows what generated "
         "kernels would gain.";
}

/// Returns the sites that it has explained.
std::vector<size_t> add_costliest(Page& page, const result::Profile& profile) {
  constexpr size_t kLeading = 3;
  std::vector<size_t> order;
  double total_ms = profile.outside_ms.value_or(0);
  for (size_t i = 0; i < profile.sites.size(); ++i) {
    if (profile.sites[i].cost_ms > 0.0) order.push_back(i);
    total_ms += profile.sites[i].cost_ms.value_or(0);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return profile.sites[a].cost_ms > profile.sites[b].cost_ms; });
  order.resize(std::min(order.size(), kLeading));
  for (size_t rank = 0; rank < order.size(); ++rank) {
    const ProfileSite& site = profile.sites[order[rank]];
    page.item(fmt::format("{}. {}", rank + 1, site.title()),
              fmt::format("{}{}, {} of the work", format_ms(*site.cost_ms), profile.frames ? " a frame" : "",
                          format_percent(*site.cost_ms / total_ms)));
    bool has_finding = false;
    for (const result::ProfileFinding& finding : profile.findings) {
      if (finding.site == order[rank]) page.item("", finding.code + ": " + finding.message, 1);
      has_finding = has_finding || finding.site == order[rank];
    }
    if (!has_finding) page.item("", general_advice(site), 1);
  }
  if (!order.empty() && profile.outside_ms > profile.sites[order[0]].cost_ms)
    page.paragraph(
        fmt::format("The program's own code takes more than any of them: {} a frame. Use a profiler such as "
                    "perf for that.",
                    format_ms(*profile.outside_ms)));
  page.gap();
  return order;
}

std::string count_text(double count) { return count == 0 ? "" : fmt::format("{:.3g}", count); }

std::string time_text(const std::optional<double>& ms, double times = 1) {
  return !ms ? "unknown" : *ms > 0 ? format_ms(*ms * times) : "";
}

std::string input_text(const ProfileSite& site) {
  const auto image = std::find_if(site.arguments.begin(), site.arguments.end(), [](const std::string& text) {
    return text.rfind("Mat", 0) == 0 || text.rfind("UMat", 0) == 0;
  });
  return image != site.arguments.end() ? *image : "";
}

Table steady_table(const result::Profile& profile) {
  Table table{{profile.frames ? "<in each frame" : "<in the whole run", "<input", "host", "<ran on",
               "kernels", "moved", "new"},
              {}};
  for (const ProfileSite& site : profile.sites) {
    if (!site.steady) continue;
    const result::SteadyCall& call = *site.steady;
    const double times = call.calls_per_frame;
    const double launches = call.kernels * times;
    table.rows.push_back({site.title() + (std::abs(times - 1) < 0.05 ? "" : fmt::format(" x{:.3g}", times)),
                          input_text(site), format_ms(site.frame_ms.value_or(site.wall_ms)),
                          site.is_transfer                     ? ""
                          : site.ran_on == result::RanOn::kCpu ? "CPU"
                                                               : name_of(site.ran_on),
                          launches > 0 ? count_text(launches) + ": " + time_text(call.device_ms, times) : "",
                          call.moved_bytes > 0 ? format_bytes(call.moved_bytes * times) : "",
                          count_text(call.allocations * times)});
  }
  if (profile.outside_ms) table.rows.push_back({"outside OpenCV", "", format_ms(*profile.outside_ms)});
  table.drop_empty_columns();
  return table;
}

Table setup_table(const result::Profile& profile) {
  Table table{{"<set-up, and after the loop", "<input", "calls", "time"}, {}};
  for (const ProfileSite& site : profile.sites) {
    if (!site.steady)
      table.rows.push_back(
          {site.title(), input_text(site), std::to_string(site.calls), format_ms(site.wall_ms)});
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace

void add_profile(Page& page, const result::Profile& profile) {
  if (!profile.sites.empty()) {
    page.heading(fmt::format(
        "{}{}; {}",
        profile.frames ? counted(static_cast<double>(*profile.frames), "frame") : "No frame loop was found",
        profile.frame_ms ? " of " + format_ms(*profile.frame_ms) : "",
        profile.devices.empty() ? "no OpenCL device" : "OpenCL on " + join(profile.devices, ", ")));
    const std::vector<size_t> explained = add_costliest(page, profile);
    for (const Table& table : {steady_table(profile), setup_table(profile)}) {
      if (!table.rows.empty()) page.table(table);
    }
    for (const result::ProfileFinding& finding : profile.findings) {
      if (finding.site && std::count(explained.begin(), explained.end(), *finding.site) > 0) continue;
      const std::string title = finding.site ? profile.sites[*finding.site].title() : "";
      page.item(finding.code, title.substr(0, title.rfind(' ') + 1) + finding.message);
    }
    page.gap();
  }
  Names once;
  if (profile.first_frame_ms) once.push_back("the first frame " + format_ms(*profile.first_frame_ms));
  if (profile.startup_ms) once.push_back("starting OpenCL " + format_ms(*profile.startup_ms));
  if (profile.build_ms > 0) once.push_back("building kernels " + format_ms(profile.build_ms));
  if (!once.empty()) page.item("Only once", join(once, "; ") + ".");
  for (const std::string& note : profile.notes) page.paragraph(note);
}

}  // namespace tapibench::report
