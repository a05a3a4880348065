#include "cli/report/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"

namespace tapibench::report {

namespace {

using result::ProfileSite;

/// With its line first.
std::string finding_text(const result::Profile& profile, const result::ProfileFinding& finding) {
  const std::string title = finding.site ? profile.sites[*finding.site].title() : "";
  return title.substr(0, title.rfind(' ') + 1) + finding.message;
}

/// Building kernels leads, if it is most of the run. Returns how many places that has taken.
size_t add_compile_cost(Page& page, const result::Profile& profile) {
  for (const result::ProfileFinding& finding : profile.findings) {
    if (finding.code != "compile-cost") continue;
    page.item("1. Building kernels",
              fmt::format("{}, {} of the run", format_ms(profile.build_ms),
                          format_percent(std::min(profile.build_ms / profile.run_ms, 1.0))));
    page.item("", finding.code + ": " + finding_text(profile, finding), 1);
    return 1;
  }
  return 0;
}

/// Returns the sites that it has explained.
std::vector<size_t> add_costliest(Page& page, const result::Profile& profile) {
  constexpr size_t kLeading = 3;
  const size_t taken = add_compile_cost(page, profile);
  std::vector<size_t> order = sites_by_cost(profile);
  order.resize(std::min(order.size(), kLeading));
  for (size_t rank = 0; rank < order.size(); ++rank) {
    const ProfileSite& site = profile.sites[order[rank]];
    page.item(fmt::format("{}. {}", taken + rank + 1, site.title()),
              cost_text(profile, *site.cost_ms) + (taken > 0 ? " that is left" : ""));
    bool has_finding = false;
    for (const result::ProfileFinding& finding : profile.findings) {
      if (finding.site != order[rank] || finding.code == "compile-cost") continue;
      page.item("", finding.code + ": " + finding.message, 1);
      has_finding = true;
    }
    if (!has_finding) page.item("", general_advice(site), 1);
  }
  if (!order.empty() && profile.outside_ms > profile.sites[order[0]].cost_ms)
    page.paragraph(fmt::format(
        "The program's own code takes more than any of them: {} a frame. Use a profiler such as {} for that.",
        format_ms(*profile.outside_ms), profile.sites[order[0]].is_script ? "cProfile" : "perf"));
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

/// Whether a site only makes or frees something, in too little time to be worth a row of its own.
bool is_slight(const result::Profile& profile, const ProfileSite& site) {
  constexpr double kShareOfRun = 0.005;
  return site.is_housekeeping && site.wall_ms < kShareOfRun * profile.run_ms &&
         site.bytes_to_host + site.bytes_to_device == 0;
}

constexpr const char* kSlightTitle = "making and freeing buffers";

Table steady_table(const result::Profile& profile) {
  Table table{{profile.frames ? "<in each frame" : "<in the whole run", "<input", "host", "<ran on",
               "kernels", "moved", "new"},
              {}};
  std::optional<double> slight_ms;
  for (const ProfileSite& site : profile.sites) {
    if (!site.steady) continue;
    if (is_slight(profile, site) && site.steady->allocations == 0) {
      slight_ms = slight_ms.value_or(0) + site.frame_ms.value_or(site.wall_ms);
      continue;
    }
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
  if (slight_ms) table.rows.push_back({kSlightTitle, "", format_ms(*slight_ms)});
  if (profile.outside_ms) table.rows.push_back({"outside OpenCV", "", format_ms(*profile.outside_ms)});
  table.drop_empty_columns();
  return table;
}

Table setup_table(const result::Profile& profile) {
  Table table{{"<set-up, and after the loop", "<input", "calls", "time"}, {}};
  struct Row {
    std::string title;
    std::string input;
    uint64_t calls = 0;
    double ms = 0;
  };
  std::vector<Row> rows;
  Row slight{kSlightTitle};
  for (const ProfileSite& site : profile.sites) {
    if (site.steady) continue;
    const Row own{site.title(), input_text(site)};
    const auto same = std::find_if(rows.begin(), rows.end(), [&](const Row& row) {
      return row.title == own.title && row.input == own.input;
    });
    Row& row = is_slight(profile, site) ? slight : same != rows.end() ? *same : rows.emplace_back(own);
    row.calls += site.calls;
    row.ms += site.wall_ms;
  }
  if (slight.calls > 0) rows.push_back(slight);
  for (const Row& row : rows)
    table.rows.push_back({row.title, row.input, std::to_string(row.calls), format_ms(row.ms)});
  table.drop_empty_columns();
  return table;
}

}  // namespace

std::string general_advice(const ProfileSite& site) {
  if (site.function == "imshow") return "It shows a picture. Show fewer frames, or smaller ones.";
  if (site.is_io)
    return "It reads or writes a picture, or opens a window or a clip. A thread of its own could do the "
           "reading and writing.";
  if (site.is_transfer)
    return "It moves pixels between the host and the device. Move fewer, or do more work for each transfer.";
  if (site.function.rfind("numpy.", 0) == 0)
    return "It runs in NumPy. `@tapibench.jit` on its function can merge it with the calls around it.";
  if (site.ran_on == result::RanOn::kCpu)
    return site.is_op
               ? "It runs on Mat. `tapibench record`, then `run`, shows whether the device would be faster."
               : "It runs on Mat.";
  return site.is_op ? "It runs on the device. `tapibench record`, then `run --lanes umat,fused`, shows what "
                      "generated "
                      "kernels would gain."
                    : "It runs on the device.";
}

std::vector<size_t> sites_by_cost(const result::Profile& profile) {
  std::vector<size_t> order;
  for (size_t i = 0; i < profile.sites.size(); ++i) {
    if (profile.sites[i].cost_ms > 0.0) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return profile.sites[a].cost_ms > profile.sites[b].cost_ms; });
  return order;
}

std::string cost_text(const result::Profile& profile, double ms) {
  double total_ms = profile.outside_ms.value_or(0);
  for (const ProfileSite& site : profile.sites) total_ms += site.cost_ms.value_or(0);
  return fmt::format("{}{}, {} of the work", format_ms(ms), profile.frames ? " a frame" : "",
                     format_percent(ms / total_ms));
}

std::string profile_heading(const result::Profile& profile) {
  const bool has_umat = std::any_of(profile.sites.begin(), profile.sites.end(), [](const ProfileSite& site) {
    return input_text(site).rfind("UMat", 0) == 0 || site.is_transfer;
  });
  return (profile.frames ? counted(static_cast<double>(*profile.frames), "frame")
                         : "No frame loop holds most of the work") +
         (profile.frame_ms ? " of " + format_ms(*profile.frame_ms) : "") +
         (!profile.devices.empty() ? "; OpenCL on " + join(profile.devices, ", ")
          : has_umat               ? "; no OpenCL device"
                                   : "");
}

void add_profile(Page& page, const result::Profile& profile) {
  if (!profile.sites.empty()) {
    page.heading(profile_heading(profile));
    const std::vector<size_t> explained = add_costliest(page, profile);
    for (const Table& table : {steady_table(profile), setup_table(profile)}) {
      if (!table.rows.empty()) page.table(table);
    }
    for (const result::ProfileFinding& finding : profile.findings) {
      const bool is_explained =
          finding.site && std::count(explained.begin(), explained.end(), *finding.site) > 0;
      if (!is_explained && finding.code != "compile-cost")
        page.item(finding.code, finding_text(profile, finding));
    }
    page.gap();
  }
  Names once;
  if (profile.first_frame_ms) once.push_back("the first frame " + format_ms(*profile.first_frame_ms));
  if (profile.startup_ms) once.push_back("starting OpenCL " + format_ms(*profile.startup_ms));
  if (profile.build_ms > 0) once.push_back("building kernels " + format_ms(profile.build_ms));
  if (!once.empty()) page.item("Only once", join(once, "; ") + ".");
  for (const std::string& note : profile.notes) page.paragraph(note);
  if (std::any_of(profile.sites.begin(), profile.sites.end(),
                  [](const ProfileSite& site) { return site.is_op && site.steady; }))
    page.paragraph(
        "`tapibench accelerate` runs the same command with generated kernels, wherever they are right and "
        "faster.");
}

}  // namespace tapibench::report
