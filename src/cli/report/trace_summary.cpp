#include <fmt/format.h>

#include <algorithm>

#include "cli/report/listings.hpp"
#include "core/base/units.hpp"
#include "result/findings.hpp"

namespace tapibench::report {
namespace {

using Sum = observe::Totals::Sum;

Table kernel_table(const observe::Totals& totals) {
  constexpr size_t kMostRows = 25;
  std::vector<std::pair<std::string, Sum>> kernels(totals.kernels.begin(), totals.kernels.end());
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto& a, const auto& b) { return a.second.ms > b.second.ms; });
  Table table{{"<kernel", "launches", "device time", "each"}, {}};
  for (const auto& [name, sum] : kernels) {
    if (table.rows.size() == kMostRows) {
      table.rows.push_back({fmt::format("and {} more", kernels.size() - kMostRows)});
      break;
    }
    const std::string part = sum.timed < sum.count ? fmt::format(" for {:.0f}", sum.timed) : "";
    table.rows.push_back({name, fmt::format("{:.0f}", sum.count),
                          sum.timed > 0 ? format_ms(sum.ms) + part : "unknown",
                          sum.timed > 0 ? format_ms(sum.ms / sum.timed) : ""});
  }
  return table;
}

Table call_table(const observe::Totals& totals) {
  Table table{{"<calls", "count", "bytes", "host time"}, {}};
  const auto add = [&](const char* name, const Sum& sum) {
    table.rows.push_back({name, fmt::format("{:.0f}", sum.count),
                          sum.bytes > 0 ? format_bytes(sum.bytes) : "",
                          sum.count > 0 ? format_ms(sum.ms) : ""});
  };
  add("transfers to the host", totals.to_host);
  if (totals.mapped.count > 0) add("- of which mappings", totals.mapped);
  add("transfers to the device", totals.to_device);
  if (totals.borrowed.count > 0) add("shared with a Mat, not copied", totals.borrowed);
  add("copies and fills on the device", totals.device_copies);
  add("allocations", totals.allocations);
  add("waits", totals.waits);
  add("builds from source", totals.builds);
  add("builds from OpenCV's cache", totals.cached_builds);
  add("start-up", totals.startup);
  return table;
}

}  // namespace

void add_trace_summary(Page& page, const observe::Totals& totals) {
  if (totals.devices.empty() && totals.kernels.empty() && totals.allocations.count == 0 &&
      totals.failures.empty()) {
    return page.paragraph(
        "The program never used OpenCL, as far as the tap could see. OpenCV uses it only for cv::UMat, only "
        "if it was built "
        "with it, and only on a GPU unless OPENCV_OPENCL_DEVICE names another device, as :CPU: does.");
  }
  page.heading("OpenCL" + (totals.devices.empty() ? "" : " on " + join(totals.devices, ", ")));
  if (totals.kernels.empty()) {
    page.paragraph("No kernel ran, so the CPU did all the work.");
  } else {
    page.table(kernel_table(totals));
  }
  page.table(call_table(totals));
  if (!totals.unsplit.empty())
    page.paragraph("Without the device's times, a transfer's time includes its wait for earlier kernels.");
  if (totals.startup.ms >= result::kSlowStartupMs)
    page.item("slow-startup", result::describe_slow_startup(totals.startup.ms));
  page.item("Peak device memory", format_bytes(static_cast<double>(totals.peak_bytes)));
  if (totals.failures.empty()) page.item("Failures", "none");
  for (const result::Failure& failure : totals.failures) {
    page.item("Failure", fmt::format("{}, {}.", result::describe(failure, std::nullopt),
                                     counted(static_cast<double>(failure.count), "time")));
  }
}

}  // namespace tapibench::report
