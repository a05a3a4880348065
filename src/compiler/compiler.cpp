#include <climits>
#include <stdexcept>

#include "compiler/codegen/emit_opencl.hpp"
#include "compiler/schedule/lowered.hpp"

namespace tapibench::compiler {

// The passes, in order: lower, analyse and lay out; then for each schedule fuse, emit, assign slots, and
// group.

namespace {

class Assembler {
 public:
  Assembler(const Lowered& lowered, const Schedule& schedule)
      : lowered_(lowered), ir_(lowered.ir), schedule_(schedule), layouts_(lowered.layouts) {}

  Program run() {
    size_t choice = 0;
    for (int func = 0; func < ir_.size(); ++func) {
      if (!lowered_.facts[func].live) continue;
      if (ir_[func].is_generated()) {
        func = add_kernel(func, choice++);
      } else {
        add_other(func);
      }
    }
    slot_of_ = assign_slots(lowered_, layouts_, steps_, program_.slots);
    for (size_t input = 0; input < ir_.pipeline->inputs.size(); ++input)
      program_.inputs.push_back(slot_of_[input]);
    for (const Image& output : ir_.outputs) program_.outputs.push_back(stored(output));
    for (const auto& [before, after] : ir_.states)
      program_.states.emplace_back(slot_of_[before], slot_of_[after]);
    for (const auto& [output, func] : ir_.earlier_outputs) {
      if (slot_of_[func] >= 0) program_.earlier_outputs[output] = slot_of_[func];
    }
    for (const LoweredStage& stage : ir_.stages) program_.stages.push_back(stage.facts);
    form_groups();
    return std::move(program_);
  }

 private:
  Binding by_func(const Image& image) const {
    return {image.func, image.func >= 0 && ir_.is_view(image) ? image.rect : cv::Rect()};
  }
  Binding stored(const Image& image) const {
    return {image.func < 0 ? -1 : slot_of_[image.func], by_func(image).part};
  }

  Step& add_step(int first, int last) {
    last_funcs_.push_back(last);
    return steps_.emplace_back(Step{ir_[first].stage, ir_[last].stage});
  }

  int add_kernel(int first, size_t index) {
    KernelPlan plan;
    if (index >= schedule_.kernels.size() || schedule_.kernels[index].first != first ||
        schedule_.kernels[index].last < first || schedule_.kernels[index].last >= ir_.size() ||
        lowered_.plan(schedule_.kernels[index], INT_MAX, plan) != Obstacle::kNone)
      throw std::runtime_error("the schedule does not fit this program");
    for (const int result : plan.results) {
      if (ir_[result].is_reduction() && ir_[result].bins == 0) layouts_[result].rows = plan.tiles.area();
    }
    Step& step = add_step(first, plan.choice.last);
    step.kernel = emit_kernel(ir_, layouts_, plan);
    step.kernel->choice = static_cast<int>(index);
    return plan.choice.last;
  }

  void add_other(int id) {
    const Func& func = ir_[id];
    if (func.kind == Func::Kind::kTotals) add_step(id, id).totals = {func.inputs[0], id, func.formula};
    if (func.kind == Func::Kind::kLibrary) {
      for (Kernel& kernel : emit_library(ir_, layouts_, id)) add_step(id, id).kernel = std::move(kernel);
    }
    if (func.kind != Func::Kind::kCall) return;
    const LoweredStage& stage = ir_.stages[func.stage];
    UMatCall& call = add_step(id, id).call.emplace(UMatCall{});
    for (const auto& [buffer, image] : stage.reads) call.reads[buffer] = by_func(image);
    for (const Image& result : stage.results) call.results.push_back(by_func(result));
    call.constants = stage.constants;
    call.keeps = stage.keeps;
  }

  void form_groups() {
    const int stages = static_cast<int>(ir_.stages.size());
    size_t next = 0;
    for (int first = 0; first < stages; first = program_.groups.back().last + 1) {
      Group& group = program_.groups.emplace_back(Group{first, first});
      // Stages that need no step, such as a roi, go with the kernel that follows them.
      const auto is_once = [&](int stage) { return ir_.pipeline->stages[stage].once; };
      if (lowered_.fuses && next < steps_.size() && !steps_[next].call &&
          is_once(first) == is_once(steps_[next].stage))
        group.last = steps_[next].stage;
      for (; next < steps_.size() && steps_[next].first_stage <= group.last; ++next) {
        group.last = std::max(group.last, steps_[next].stage);
        group.steps.push_back(steps_[next]);
      }
      const bool is_call =
          !group.steps.empty() && group.steps.back().call;  // Its results are judged together.
      const int end = next > 0 ? last_funcs_[next - 1] : -1;
      for (int stage = first; stage <= group.last; ++stage) {
        for (const auto& [buffer, image] : ir_.stages[stage].bindings) {
          const FuncFacts& facts = lowered_.facts[image.func];
          group.bindings[buffer] =
              facts.kept || facts.last_reader > end || is_call ? stored(image) : Binding{};
        }
      }
      group.why_it_ends = why_it_ends(group, next);
    }
  }

  std::string why_it_ends(const Group& group, size_t next) const {
    const auto& stages = ir_.pipeline->stages;
    if (group.steps.empty()) return "it has no work to do";
    if (group.steps.back().call) return "a UMat call runs alone";
    if (next == steps_.size()) return "the pipeline ends";
    if (!lowered_.fuses) return "each stage runs alone";
    if (stages[group.last].once != stages[steps_[next].stage].once) return "the set-up ends";
    if (steps_[next].call) return "a UMat call follows";
    if (group.steps.back().totals) return "the host finishes its reduction";
    if (group.steps.back().kernel->choice < 0) return "its last kernel needs the whole image";
    if (ir_.stages[group.last].facts.reorders)
      return "its sum of floats is checked before later stages use it";
    KernelPlan plan;
    const KernelChoice& before = schedule_.kernels[group.steps.back().kernel->choice];
    switch (lowered_.plan({before.first, last_funcs_[next], before.style}, INT_MAX, plan)) {
      case Obstacle::kSizes:
        return "one kernel would have results of two sizes";
      case Obstacle::kArguments:
        return "one kernel would take too many images";
      case Obstacle::kLength:
        return "one kernel would be too long";
      default:
        return schedule_.origin == "safe" ? "one kernel is expected to repeat more work than it saves"
                                          : "no merged kernel that was tried was faster";
    }
  }

  const Lowered& lowered_;
  const Ir& ir_;
  const Schedule& schedule_;
  std::vector<runtime::Layout> layouts_;
  std::vector<Step> steps_;
  std::vector<int> last_funcs_;  ///< Of each step.
  std::vector<int> slot_of_;
  Program program_;
};

}  // namespace

Compiler::Compiler(const spec::Case& pipeline, const Shapes& shapes, bool fuses, std::vector<int> calls) {
  Lowered lowered{lower(pipeline, shapes, calls, fuses), fuses, std::move(calls)};
  lowered.facts = analyse(lowered.ir, fuses);
  lowered.layouts = choose_layouts(lowered.ir, lowered.facts, fuses);
  for (int func = 0; func < lowered.ir.size(); ++func) {
    if (lowered.facts[func].live && lowered.ir[func].is_generated()) lowered.generated.push_back(func);
  }
  lowered_ = std::make_shared<const Lowered>(std::move(lowered));
}

Program Compiler::build(const Schedule& schedule) const { return Assembler(*lowered_, schedule).run(); }

std::string Compiler::print() const { return compiler::print(lowered_->ir); }

}  // namespace tapibench::compiler
