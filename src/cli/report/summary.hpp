#pragma once

#include "cli/report/page.hpp"
#include "result/result.hpp"

namespace tapibench::report {

constexpr const char* kFalseClock =
    "Kernel times are unknown: the driver's profiling clock disagrees with the host's on a test kernel.";

/// The device, the CPU and OpenCV.
void add_hardware(Page& page, const result::Result& run);
/// The answer, then a row for each stage, then the findings.
void add_case(Page& page, const result::Result& run, const result::Case& measured);

/// Where UMat overtakes Mat along each sweep.
void add_sweeps(Page& page, const result::Result& run);

/// "4.61 ms ±2.1%", or the median alone if it is `rough`; nothing for a figure that was not measured.
std::string describe(const std::optional<result::Timing>& timing, bool rough);
/// What `export` learnt from its brief run: only the answer, unless something went wrong.
void add_export_check(Page& page, const result::Result& run, const result::Case& measured);

}  // namespace tapibench::report
