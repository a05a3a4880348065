#pragma once

#include "cli/command.hpp"
#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/load.hpp"
#include "result/result.hpp"

namespace tapibench::cli {

/// --input, --file-range, --set and --sweep.
std::vector<Option> override_options(spec::Overrides& overrides);

/// The options of the commands that measure.
struct BenchOptions {
  spec::Overrides overrides;
  result::Settings settings;
  std::string device = "auto";
  Names lanes = {lanes::kMat, lanes::kUMat};
  bool is_about_umat = false;    ///< The command is of no use without that lane.
  bool names_lanes = false;      ///< The user gave --lanes, so none may be left out.
  bool names_mismatch = false;   ///< The user asked for this gate, which is also on by default.
  bool is_always_quick = false;  ///< The command has no --quick, so its heading does not say that it is.
  std::optional<std::string> label;
  std::string trace;
  std::string worker_log;
  bool verbose = false;

  /// Throws InputError if `output`, the trace or the log would replace each other, or a file of the cases.
  void require_distinct_files(const std::string& output, const std::vector<spec::Case>& cases) const;
  /// Throws InputError if a lane or a gate that the user named could not be run or judged with these options.
  void require_judgeable(const std::vector<spec::Case>& cases) const;
  /// Whether the run is an error without a device, and not one of Mat alone.
  bool insists_on_device() const;
  /// One that was asked for, and that CUDA cannot run.
  std::optional<std::string> lane_for_opencl() const;
  /// By the target or by such a lane.
  std::optional<device::Api> needed_api() const;
  /// `own` and these.
  std::vector<Option> declare(std::vector<Option> own);
};

}  // namespace tapibench::cli
