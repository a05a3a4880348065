#include "result/acceleration.hpp"

#include "core/base/codec.hpp"

namespace tapibench::result {

TAPIBENCH_FIELDS(AcceleratedSite, function, file, line, caller, input, calls, swapped_calls, status, reason,
                 before_ms, after_ms, umat_differs)
TAPIBENCH_FIELDS(Acceleration, schema, command, exit_code, device, saved_ms, frame_before_ms, frame_after_ms,
                 pinned_mats, notes, sites)

std::string to_json(const Acceleration& acceleration) { return codec::pretty(codec::encode(acceleration)); }

}  // namespace tapibench::result
