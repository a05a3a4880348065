#include "cli/report/groups.hpp"

#include <fmt/format.h>

namespace tapibench::report {

void add_groups(Page& page, const spec::Case& pipeline, const compiler::Program& program) {
  constexpr size_t kWidth = 8;
  int number = 0;
  for (const compiler::Group& group : program.groups) {
    Names stages;
    for (int stage = group.first; stage <= group.last; ++stage) stages.push_back(pipeline.stages[stage].name);
    page.heading(fmt::format("Group {}{}", ++number, pipeline.stages[group.first].once ? " (set-up)" : ""));
    page.item("stages", join(stages, ", "), kWidth);
    for (const compiler::Step& step : group.steps) {
      if (step.kernel)
        page.item("kernel",
                  step.kernel->name + (step.kernel->summary.empty() ? "" : ", in " + step.kernel->summary),
                  kWidth);
      if (step.totals) page.item("host", "waits for the partial results, and combines them", kWidth);
      if (step.call)
        page.item("UMat", "the compiler does not cover " + program.stages[step.stage].uncovered, kWidth);
    }
    page.item("ends", group.why_it_ends, kWidth);
    page.gap();
  }
}

}  // namespace tapibench::report
