#pragma once

#include <functional>

#include "cli/bench_options.hpp"
#include "cli/trace_file.hpp"
#include "harness/driver/driver.hpp"

namespace tapibench::cli {

/// This machine, ready to measure cases on the device that the user chose.
class Bench {
 public:
  /// Validates the cases, finds the device, and says which it is.
  Bench(const BenchOptions& options, Context& context, std::vector<spec::Case>& cases);
  /// The same in silence, for workers other than the user's own.
  Bench(const BenchOptions& options, Console& console, const driver::Site& site,
        std::vector<spec::Case>& cases);

  /// With its findings. `step` names it in the progress display, and `title`, unless it is empty, in the
  /// trace.
  result::Case measure(spec::Case& pipeline, const std::string& step, const std::string& title,
                       std::function<void(const result::Case&)> keep = {});
  /// Shows the progress of this step, and keeps the workers' output under this name.
  driver::Watch watch(const std::string& step, const std::string& name);
  /// Says what failed among the result's cases, and picks the exit code.
  int conclude();
  /// Saves the trace and the log, if they were asked for. Returns `code`, or an error's in place of success.
  int finish_files(int code);
  /// The description of the run, with no cases yet.
  result::Result& result() { return result_; }
  driver::Driver& driver() { return driver_; }
  driver::Target& target() { return target_; }
  const std::optional<device::Loaded>& loaded() const { return loaded_; }

 private:
  void choose_device(const BenchOptions& options, const driver::Listing& listing);

  Console& console_;
  driver::Driver driver_;
  driver::Target target_;
  result::Result result_;
  std::optional<device::Loaded> loaded_;
  std::optional<TraceFile> trace_;
  std::string log_path_;
  std::string log_;
};

/// OpenCV as the user's environment sets it up.
device::OpenCv describe_opencv(const os::Environment& environment);

}  // namespace tapibench::cli
