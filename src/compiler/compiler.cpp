// The passes, in order: lower, analyse and lay out; then for each schedule list the steps, give them slots,
// and group them.
#include "compiler/compiler.hpp"

#include "compiler/assemble/assemble.hpp"
#include "compiler/codegen/render.hpp"
#include "compiler/lower/lower.hpp"

namespace tapibench::compiler {

namespace {

std::vector<CallFacts> placed_calls(const Ir& ir, const Schedule& schedule) {
  std::vector<CallFacts> calls(ir.calls.size());
  for (const LoweredCall& call : ir.calls) {
    CallFacts& facts = calls[call.index] = call.facts;
    if (facts.uncovered.empty() || ir.graph->calls[call.index].op->is_own_kernel) continue;
    Placement placement{call.index, true, "its UMat call was not tried"};
    for (const Placement& one : schedule.placements) {
      if (one.call == call.index) placement = one;
    }
    facts.on_mat = placement.on_mat;
    facts.why_placed = placement.reason;
  }
  return calls;
}

}  // namespace

Compiler::Compiler(const Graph& graph, Options options) {
  Lowered lowered{std::move(options)};
  lowered.ir = lower(graph, lowered.options);
  lowered.facts = analyse(lowered.ir, lowered.options.fuses);
  lowered.layouts = choose_layouts(lowered.ir, lowered.facts, lowered.options.fuses);
  for (int func = 0; func < lowered.ir.size(); ++func) {
    if (lowered.facts[func].live && lowered.ir[func].is_generated()) lowered.generated.push_back(func);
  }
  lowered_ = std::make_shared<const Lowered>(std::move(lowered));
}

Schedule Compiler::schedule_of(const char* origin, std::vector<KernelChoice> kernels) const {
  return {origin, std::move(kernels), lowered_->options.calls, lowered_->options.has_doubles,
          lowered_->options.traits};
}

Compiled Compiler::build(const Schedule& schedule) const {
  const std::vector<Work> works = list_work(*lowered_, schedule);
  Written written =
      write_program(*lowered_, works, assign_slots(*lowered_, works), placed_calls(lowered_->ir, schedule));
  Compiled compiled = std::move(written.compiled);
  compiled.groups = form_groups(*lowered_, schedule, works, written.first_steps);
  return compiled;
}

int Compiler::margin_of_input(size_t input) const {
  const auto found = lowered_->ir.parents.find(static_cast<int>(input));
  return found == lowered_->ir.parents.end() ? 0 : found->second.margin;
}

std::string Compiler::print() const { return compiler::print(lowered_->ir); }

std::string Compiler::print(const Schedule& schedule) const {
  std::string text = print();
  for (const Work& work : list_work(*lowered_, schedule)) {
    for (const Kernel& kernel : work.kernels) {
      if (kernel.code) text += "\n" + render(*kernel.code, plain_dialect());
    }
  }
  return text;
}

}  // namespace tapibench::compiler
