#include "result/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/units.hpp"
#include "watch/log/naming.hpp"
#include "watch/profile/profile.hpp"
#include "watch/profile/tally.hpp"

namespace tapibench::watch {

// The findings of `run`, at a line of a program.

namespace {

using result::RanOn;

std::string ways_of(const result::Nearby& nearby) {
  Names ways;
  for (const result::NearbyCall& call : nearby.on_device) ways.push_back(result::describe(call));
  return join(ways, "; or with ");
}

class SiteFinder {
 public:
  SiteFinder(const Tally& tally, size_t index, result::Profile& profile)
      : tally_(tally), row_(profile.sites[index]), work_(tally.steady), index_(index), profile_(profile) {}

  void run() {
    find_failures();
    const ops::Op* op = op_of(tally_.site.wrapped);
    if (tally_.aliased_kernel && op != nullptr && op->reads_neighbours)
      add("in-place-hazard",
          fmt::format("{} is in place, and the kernel {} reads pixels that it also overwrites, so its output "
                      "is right only by luck. Give it another dst.",
                      row_.function, *tally_.aliased_kernel),
          {}, {{"kernel", *tally_.aliased_kernel}});
    if (work_.calls == 0) return;  // Set-up costs no frame anything.
    const bool fell_back = tally_.fell_back();
    constexpr double kLargestMatrixBytes = 1024;  // Python makes a UMat of a transform too.
    const bool hides_transfer = row_.ran_on == RanOn::kDevice && !row_.is_transfer &&
                                work_.image_bytes_to_host > kLargestMatrixBytes * work_.calls;
    if (fell_back) report_fallback();
    if (hides_transfer) report_hidden_transfer();
    if (!fell_back && !hides_transfer && work_.sync_points > work_.calls / 2) report_sync_point();
    if (work_.calls > 1) find_churn();
  }

 private:
  void add(const char* code, std::string message, std::optional<double> cost_ms,
           std::map<std::string, Plain> evidence) const {
    profile_.findings.push_back(
        {code, row_.file, row_.line, index_, std::move(message), cost_ms, std::move(evidence)});
  }
  double per_frame(double total) const {
    return rounded_ms(total / work_.calls * row_.steady->calls_per_frame);
  }
  std::string each(double bytes) const { return format_bytes(bytes / work_.calls); }
  std::map<std::string, Plain> movement() const {
    return {{"ran_on", name_of(row_.ran_on)},
            {"bytes_to_host", work_.bytes_to_host / work_.calls},
            {"bytes_to_device", work_.bytes_to_device / work_.calls}};
  }

  void find_failures() const {
    for (const result::Failure& failure : tally_.failures) {
      const std::string code = result::code_of(failure);
      add(code.c_str(),
          fmt::format("In {}, {}, {}. {}", row_.function, result::describe(failure, std::nullopt),
                      counted(static_cast<double>(failure.count), "time"),
                      code == "allocation-failed"
                          ? "Use smaller images or fewer buffers."
                          : "Try another driver or OpenCV version, or other parameters."),
          {}, result::evidence_of(failure, std::nullopt));
    }
  }

  /// The bytes that the table has for the line, or else those that it maps.
  std::string movement_text() const {
    const double moved = work_.bytes_to_host + work_.bytes_to_device;
    return moved > 0
               ? fmt::format("each call moves {} between the device and the host", each(moved))
               : fmt::format("each call maps {} to the host, which copies nothing but waits for the device",
                             each(work_.mapped_bytes));
  }

  std::string fallback_advice() const {
    const std::string& function = row_.function;
    if (profile_.devices.empty())
      return "OpenCV is using no OpenCL device; see `tapibench devices`, and OPENCV_OPENCL_DEVICE.";
    if (!tally_.failures.empty()) return "An OpenCL call failed first; keep it on Mat until that is cured.";
    if (tally_.has_mapped_input)
      return "A Mat from getMat still views its input, which no kernel can then use. Release that Mat first.";
    if (tally_.took_mat)
      return "An object may stay on the CPU once it is given a Mat, as at " + *tally_.took_mat +
             ". Give it a UMat from its first call on.";
    if (function == "mean") return "If it has no mask, divide cv::sum by the pixel count instead.";
    if (function == "undistort")
      return "It also makes its maps in every call. Make them once, with initUndistortRectifyMap, and call "
             "remap.";
    if (tally_.nearby) return advice_from_trial(*tally_.nearby);
    return row_.is_op ? "`tapibench record`, then `run`, names a change with which it runs on the device, if "
                        "there is one."
                      : "Keep it on Mat, at one end of the frame if you can.";
  }

  /// The trial was on noise, so it says nothing of what a change does to the program's output.
  static std::string advice_from_trial(const result::Nearby& nearby) {
    if (nearby.on_device.empty()) return result::describe_no_way(nearby, "frame");
    return "Tried alone, it runs on the device with " + ways_of(nearby) +
           ". `tapibench record`, then `run`, shows what that does to the output.";
  }

  void report_fallback() const {
    std::map<std::string, Plain> evidence = movement();
    if (tally_.nearby && !tally_.nearby->on_device.empty())
      evidence["runs_on_device_with"] = ways_of(*tally_.nearby);
    add("cpu-fallback",
        fmt::format("{} is given a UMat, but runs {}on the CPU{}. {}", row_.function,
                    row_.ran_on == RanOn::kMixed ? "partly " : "",
                    work_.bytes_to_host + work_.mapped_bytes > 0 ? ", and " + movement_text() : "",
                    fallback_advice()),
        row_.cost_ms, evidence);
  }

  void report_hidden_transfer() const {
    const char* const advice = row_.function == "GaussianBlur"
                                   ? " Add BORDER_ISOLATED to its borderType, unless its input is a ROI."
                               : row_.is_op ? " `tapibench record`, then `tune`, tries ways around it."
                                            : "";
    add("hidden-transfer",
        fmt::format("{} runs on the device, yet {}.{}", row_.function, movement_text(), advice),
        per_frame(work_.transfer_ms), movement());
  }

  void report_sync_point() const {
    std::map<std::string, Plain> evidence = movement();
    if (row_.steady->wait_ms) evidence["wait_ms"] = *row_.steady->wait_ms;
    add("sync-point",
        fmt::format("{} waits{} for the device in the middle of a frame, and the device then idles until the "
                    "next kernel is queued. {}",
                    row_.function, row_.steady->wait_ms ? " " + format_ms(*row_.steady->wait_ms) : "",
                    row_.function == "ocl::finish" ? "Remove it, unless it is there to time something."
                    : row_.ran_on == RanOn::kDevice && !row_.is_transfer
                        ? "OpenCV waits inside this call, so put it last in the frame if you can."
                        : "Move it to the end of the frame, or do the host's work with UMat calls."),
        row_.cost_ms, evidence);
  }

  /// A new output in every call is the program's doing. OpenCV's own temporaries matter only if they are
  /// slow.
  void find_churn() const {
    constexpr double kShareOfCall = 0.2;
    // Python's bindings upload into a new UMat, and a list is as long as the call finds it.
    const ops::Op* op = op_of(tally_.site.wrapped);
    const bool can_be_kept = !(tally_.site.is_script && row_.is_transfer) &&
                             (op == nullptr || holds_of(op->yields) == ops::Holds::kImage);
    const bool remakes_output = can_be_kept && work_.new_outputs > work_.calls / 2;
    const bool is_slow =
        work_.allocations > 0 && work_.allocation_ms >= kShareOfCall * work_.cost_ms() &&
        per_frame(work_.allocation_ms) >= result::kMaterialShare * profile_.frame_ms.value_or(HUGE_VAL);
    if (!remakes_output && !is_slow) return;
    add("allocation-churn",
        fmt::format(
            "{} allocates {} on the device in every call, which takes {}. {}", row_.function,
            each(work_.allocated_bytes), format_ms(work_.allocation_ms / work_.calls),
            remakes_output
                ? "Give it a dst that lives across frames."
                : "Keep its temporaries with OPENCV_OPENCL_BUFFERPOOL_LIMIT at eight times the largest."),
        per_frame(work_.allocation_ms),
        {{"allocations", work_.allocations / work_.calls},
         {"allocated_bytes", work_.allocated_bytes / work_.calls},
         {"allocation_ms", work_.allocation_ms / work_.calls}});
  }

  const Tally& tally_;
  const result::ProfileSite& row_;
  const Work& work_;
  size_t index_;
  result::Profile& profile_;
};

}  // namespace

void find_at_site(const Tally& tally, size_t index, result::Profile& profile) {
  SiteFinder(tally, index, profile).run();
}

void find_compile_cost(const std::vector<Tally>& tallies, result::Profile& profile) {
  if (tallies.empty() || profile.build_ms <= profile.run_ms / 2) return;
  const auto longest = std::max_element(tallies.begin(), tallies.end(), [](const Tally& a, const Tally& b) {
    return a.all.build_ms < b.all.build_ms;
  });
  profile.findings.push_back({"compile-cost",
                              longest->row.file,
                              longest->row.line,
                              static_cast<size_t>(longest - tallies.begin()),
                              fmt::format("{} spends {} building its kernels. Keep OpenCV's kernel cache "
                                          "(OPENCV_OPENCL_CACHE_DIR) writable, "
                                          "and keep the process alive for more than one picture.",
                                          longest->row.function, format_ms(longest->all.build_ms)),
                              {},
                              {{"build_ms", profile.build_ms}, {"run_ms", profile.run_ms}}});
}

const Names& profile_codes() {
  static const Names codes = {
      "cpu-fallback",        "hidden-transfer",      "allocation-churn",  "in-place-hazard", "sync-point",
      "kernel-build-failed", "kernel-launch-failed", "allocation-failed", "slow-startup",    "compile-cost"};
  return codes;
}

}  // namespace tapibench::watch
