#include <fmt/format.h>

#include "core/base/units.hpp"
#include "harness/analysis/finders.hpp"
#include "pipeline/ops/op.hpp"

namespace tapibench::analysis {
namespace {

bool yields_numbers(const result::Stage& stage) {
  const ops::Op* op = ops::find_op(stage.op);
  return op != nullptr && (op->yields == ops::Yields::kScalars || op->yields == ops::Yields::kExtremes);
}

/// A race may give the right answer on one run, so a kernel that can race is reported either way.
void find_hazard(const LaneContext& context, const result::Stage& stage) {
  const ops::Op* op = ops::find_op(stage.op);
  const bool suspect = stage.ran_on == result::RanOn::kUnknown && stage.mismatched();
  if (!stage.in_place || op == nullptr || !op->reads_neighbours || !(stage.aliased_kernel || suspect)) return;
  context.add(
      "in-place-hazard", &stage,
      fmt::format(
          "{} is in place, and {} pixels that it also overwrites, so its output {}. Give it another `out`.",
          stage.name, stage.aliased_kernel ? "the kernel " + *stage.aliased_kernel + " reads" : "may read",
          stage.mismatched() ? "is wrong" : "matched only by luck"),
      {{"kernel", stage.aliased_kernel.value_or("unknown")}});
}

}  // namespace

void find_wrong_outputs(const LaneContext& context) {
  for (const result::Stage& stage : context.lane.stages) {
    if (context.on_opencl()) find_hazard(context, stage);
    if (!stage.mismatched()) continue;
    const result::Check& check = *stage.check;
    std::map<std::string, Plain> evidence = {{"mismatch_fraction", check.mismatch_fraction},
                                             {"allowed_fraction", check.allowed_fraction}};
    if (check.max_abs_diff) evidence["max_abs_diff"] = *check.max_abs_diff;
    context.add(
        "output-mismatch", &stage,
        fmt::format("On {}, {}the output of {} is wrong beyond rounding: {}. {}", context.title(),
                    yields_numbers(stage) ? "" : format_percent(check.mismatch_fraction) + " of ", stage.name,
                    check.detail.value_or("it differs from Mat's"),
                    contains(stage.allow, "mismatch")
                        ? "The pipeline allows it."
                        : "Keep the stage on Mat, or give it a `tolerance` if that difference does no harm."),
        evidence);
  }
}

}  // namespace tapibench::analysis
