#include "result/findings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/units.hpp"
#include "watch/log/naming.hpp"
#include "watch/profile/profile.hpp"
#include "watch/profile/tally.hpp"

namespace tapibench::watch {

// The findings of `run`, at a line of a program.

namespace {

using result::RanOn;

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
    const bool fell_back =
        tally_.has_umat && !row_.is_transfer && !row_.is_io && row_.ran_on != RanOn::kDevice;
    const bool hides_transfer =
        row_.ran_on == RanOn::kDevice && !row_.is_transfer && work_.image_bytes_to_host > 0;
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

  void report_fallback() const {
    const std::string moves = work_.bytes_to_host > 0 ? fmt::format(", and each call brings {} to the host",
                                                                    each(work_.bytes_to_host))
                                                      : "";
    const char* const advice =
        profile_.devices.empty()
            ? "OpenCV is using no OpenCL device; see `tapibench devices`, and OPENCV_OPENCL_DEVICE."
        : !tally_.failures.empty() ? "An OpenCL call failed first; keep it on Mat until that is cured."
        : row_.function == "mean"  ? "If it has no mask, divide cv::sum by the pixel count instead."
        : op_of(tally_.site.wrapped) != nullptr ? "`tapibench record`, then `run`, names a change with which "
                                                  "it runs on the device, if there is one."
                                                : "Keep it on Mat, at one end of the frame if you can.";
    add("cpu-fallback",
        fmt::format("{} is given a UMat, but runs {}on the CPU{}. {}", row_.function,
                    row_.ran_on == RanOn::kMixed ? "partly " : "", moves, advice),
        row_.cost_ms, movement());
  }

  void report_hidden_transfer() const {
    add("hidden-transfer",
        fmt::format("{} runs on the device, yet each call brings {} to the host. {}", row_.function,
                    each(work_.image_bytes_to_host),
                    row_.function == "GaussianBlur"
                        ? "Add cv::BORDER_ISOLATED to its borderType, unless its input is a ROI."
                        : "`tapibench record`, then `tune`, tries ways around it."),
        per_frame(work_.transfer_ms), movement());
  }

  void report_sync_point() const {
    std::map<std::string, Plain> evidence = movement();
    if (row_.steady->wait_ms) evidence["wait_ms"] = *row_.steady->wait_ms;
    add("sync-point",
        fmt::format("{} waits{} for the device in the middle of a frame, and the device then idles until the "
                    "next kernel is queued. {}",
                    row_.function, row_.steady->wait_ms ? " " + format_ms(*row_.steady->wait_ms) : "",
                    row_.function == "ocl::finish"
                        ? "Remove it, unless it is there to time something."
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

const Names& profile_codes() {
  static const Names codes = {"cpu-fallback",         "hidden-transfer",   "allocation-churn",
                              "in-place-hazard",      "sync-point",        "kernel-build-failed",
                              "kernel-launch-failed", "allocation-failed", "slow-startup"};
  return codes;
}

}  // namespace tapibench::watch
