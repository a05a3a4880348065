#include "result/verification.hpp"

#include "result/fields.hpp"

namespace tapibench::result {

TAPIBENCH_FIELDS(Verified, part, stage, type, outcome, exact, reason)
TAPIBENCH_FIELDS(Fault, part, lane, ops, outcome, message, pipeline, is_reduced)
TAPIBENCH_FIELDS(Verification, schema, tool, started, duration_s, interrupted, host, opencv, device, target,
                 floor, parts, has_all_parts, rules, pipelines, faults, faults_of_umat)

const Names& names_of(Outcome) {
  static const Names names = {"match", "left_to_opencv", "unchecked", "mismatch", "failed"};
  return names;
}

std::string to_json(const Verification& verification) { return codec::pretty(codec::encode(verification)); }

}  // namespace tapibench::result
