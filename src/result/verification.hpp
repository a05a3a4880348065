#pragma once

// What `verify` has found on one device and OpenCV. docs/boards.md describes the fields.

#include "result/result.hpp"

namespace tapibench::result {

constexpr const char* kVerificationSchema = "tapibench.verify/1";

/// In the order in which one outweighs another, when a rule is tried on several albums.
enum class Outcome { kMatch, kLeftToOpenCv, kUnchecked, kMismatch, kFailed };
const Names& names_of(Outcome);

/// One stage on one type, or one whole pipeline.
struct Verified {
  std::string part;  ///< A family of rules, or the pipeline.
  std::optional<std::string> stage;
  std::optional<std::string> type;
  Outcome outcome = Outcome::kMatch;
  std::optional<bool> exact;
  std::optional<std::string> reason;  ///< Why it is no match.
};

struct Fault {
  std::string part;
  std::string lane;
  Names ops;
  Outcome outcome = Outcome::kMismatch;
  std::string message;
  std::string pipeline;     ///< As YAML.
  bool is_reduced = false;  ///< Smaller pipelines were tried, and this is the smallest that shows it.
};

struct Verification {
  std::string schema = kVerificationSchema;
  Tool tool;
  std::string started;
  double duration_s = 0;
  bool interrupted = false;
  device::Host host;
  device::OpenCv opencv;
  device::Info device;
  std::optional<std::string> target;
  std::optional<Floor> floor;
  Names parts;  ///< Those that were asked for.
  bool has_all_parts = true;
  std::vector<Verified> rules;
  std::vector<Verified> pipelines;
  std::vector<Fault> faults;          ///< Of the generated kernels.
  std::vector<Fault> faults_of_umat;  ///< Of OpenCV's own.
};

std::string to_json(const Verification& verification);

}  // namespace tapibench::result
