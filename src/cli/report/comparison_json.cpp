#include "cli/report/writers.hpp"
#include "core/base/codec.hpp"

namespace tapibench::analysis {
TAPIBENCH_FIELDS(TimeChange, lane, stage, figure, base_ms, new_ms, ratio, low, high, verdict, note)
TAPIBENCH_FIELDS(Fact, code, lane, stage, message, verdict)
TAPIBENCH_FIELDS(CaseChange, id, machine_ratio, facts, times)
TAPIBENCH_FIELDS(Setup, worker, opencv, opencv_library, device, driver, driver_library)
TAPIBENCH_FIELDS(Comparison, verdict, threshold, incompatibilities, environment, cases, ab_command, pairs,
                 sides, warnings, interrupted)
}  // namespace tapibench::analysis

namespace tapibench::report {

std::string to_json(const analysis::Comparison& comparison) {
  codec::Json json = {{"schema", "tapibench.comparison/1"}};
  json.update(codec::encode(comparison));
  return codec::pretty(json);
}

}  // namespace tapibench::report
