#include "cli/report/groups.hpp"

#include <fmt/format.h>

namespace tapibench::report {

namespace {

constexpr size_t kStepLabelWidth = 8;

void add_step(Page& page, const compiler::Compiled& compiled, const runtime::Step& step) {
  using Kind = runtime::Step::Kind;
  const runtime::Program& program = compiled.program;
  if (step.kind == Kind::kLaunch) {
    const std::string& summary = compiled.launches[step.index].summary;
    page.item("kernel", program.launches[step.index].name + (summary.empty() ? "" : ", in " + summary),
              kStepLabelWidth);
  } else if (step.kind == Kind::kReadBack) {
    const bool is_matrix = program.read_backs[step.index].way == runtime::ReadBack::Way::kElements;
    page.item("host", is_matrix ? "waits for a matrix" : "waits for the partial results, and combines them",
              kStepLabelWidth);
  } else if (step.kind == Kind::kFill &&
             program.slots[program.fills[step.index].slot].kind != runtime::Slot::Kind::kHost) {
    page.item("host", "computes a table, whenever its numbers have changed", kStepLabelWidth);
  } else if (step.kind == Kind::kCall) {
    const compiler::CallFacts& facts = compiled.calls[program.calls[step.index].index];
    page.item(facts.on_mat ? "Mat" : "UMat", "the compiler does not cover " + facts.uncovered,
              kStepLabelWidth);
    if (!facts.why_placed.empty()) page.item("why", facts.why_placed, kStepLabelWidth);
  }
}

}  // namespace

void add_groups(Page& page, const spec::Case& pipeline, const compiler::Compiled& compiled) {
  int number = 0;
  for (const compiler::Compiled::Group& group : compiled.groups) {
    Names stages;
    for (const int stage : group.calls) stages.push_back(pipeline.stages[stage].name);
    page.heading(
        fmt::format("Group {}{}", ++number, pipeline.stages[group.calls[0]].once ? " (set-up)" : ""));
    page.item("stages", join(stages, ", "), kStepLabelWidth);
    for (size_t step = group.first_step; step < group.end_step; ++step)
      add_step(page, compiled, compiled.program.steps[step]);
    page.item("ends", group.why_it_ends, kStepLabelWidth);
    page.gap();
  }
}

}  // namespace tapibench::report
