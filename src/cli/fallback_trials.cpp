#include "cli/fallback_trials.hpp"

#include "pipeline/spec/lane_kinds.hpp"
#include "pipeline/spec/load.hpp"

namespace tapibench::cli {

namespace {

/// The user has not asked for these calls, so none may keep the report waiting for long.
result::Settings settings_of_trials() {
  constexpr double kTimeoutS = 20;
  result::Settings settings;
  settings.timeout_s = kTimeoutS;
  return settings;
}

}  // namespace

FallbackTrials::FallbackTrials(const Watched& program, Context& context)
    : program_(program), console_(context.console), driver_(settings_of_trials(), {context.environment}) {}

std::optional<result::Nearby> FallbackTrials::operator()(const spec::Node& pipeline) {
  if (os::interrupted()) return std::nullopt;
  try {
    if (!device_) device_ = program_.find_device(driver_);
    if (!device_) return std::nullopt;
    spec::Case trial = spec::expand(spec::parse_document(to_json(pipeline), "trial.json")).at(0);
    console_.progress(
        "Trying what would put " + trial.stages[0].op->name + " on the device; Ctrl-C skips this", "");
    driver_.validate(trial);
    const driver::Watch quietly{[](const driver::Activity& /*activity*/) {}};
    const result::Case tried = driver_.inspect(trial, {{lanes::kUMat}, device_}, quietly);
    const result::Lane* const lane = tried.lane(lanes::kUMat);
    return lane != nullptr && !lane->stages.empty() ? lane->stages[0].nearby : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // Not all that the call needs was seen.
  } catch (const driver::Interrupted&) {
    return std::nullopt;
  }
}

}  // namespace tapibench::cli
