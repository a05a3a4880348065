#include "result/profile.hpp"

#include "result/fields.hpp"

namespace tapibench::result {

TAPIBENCH_FIELDS(SteadyCall, calls_per_frame, kernels, moved_bytes, allocations, wait_ms, device_ms)
TAPIBENCH_FIELDS(ProfileSite, function, file, line, caller, phase, arguments, calls, wall_ms, wait_ms,
                 device_ms, bytes_to_host, bytes_to_device, allocations, first_call_ms, frame_ms, cost_ms,
                 ran_on, is_transfer, is_io, kernels, steady)
TAPIBENCH_FIELDS(ProfileFinding, code, file, line, site, message, cost_ms, evidence)
TAPIBENCH_FIELDS(Profile, schema, command, exit_code, frames, startup_ms, frame_ms, outside_ms,
                 first_frame_ms, build_ms, run_ms, devices, notes, sites, findings)

const Names& names_of(SitePhase /*phase*/) {
  static const Names names = {"setup", "frame"};
  return names;
}

std::string to_json(const Profile& profile) { return codec::pretty(codec::encode(profile)); }

}  // namespace tapibench::result
