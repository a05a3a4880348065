#pragma once

// The thresholds and words that a run's findings share with a profile's.

#include "result/result.hpp"

namespace tapibench::result {

/// A cost below this share of a frame is not worth a user's attention.
constexpr double kMaterialShare = 0.05;
/// A desktop GPU's driver takes a third of this.
constexpr double kSlowStartupMs = 1000;
std::string describe_slow_startup(double ms);

/// "the kernel x failed with CL_OUT_OF_RESOURCES".
std::string describe(const Failure& failure, const std::optional<device::Info>& device);
/// The change that it makes: "ksize up to 5", "an input of 128x128".
std::string describe(const NearbyCall& call);
/// The advice for a fallback that no change has cured. `whole` is what its stage is a part of.
std::string describe_no_way(const Nearby& nearby, const std::string& whole);
/// The code of the finding that reports it.
std::string code_of(const Failure& failure);
std::map<std::string, Plain> evidence_of(const Failure& failure, const std::optional<device::Info>& device);
bool lacks_memory(const Failure& failure);
/// The line of a compiler's log that says most.
std::string first_error(const std::string& log);

}  // namespace tapibench::result
