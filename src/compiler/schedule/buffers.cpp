#include <algorithm>
#include <tuple>

#include "compiler/schedule/lowered.hpp"

namespace tapibench::compiler {

std::vector<runtime::Layout> choose_layouts(const Ir& ir, const std::vector<FuncFacts>& facts, bool fuses) {
  std::vector<runtime::Layout> layouts;
  for (const Func& func : ir.funcs) {
    layouts.push_back({func.size.width, func.size.height, func.type, !func.is_reduction()});
    if (func.is_reduction())
      layouts.back() = {func.bins > 0 ? func.bins : static_cast<int>(func.pixel.size()), 1, func.type, false};
  }
  const auto expose = [&](int func) {
    if (func >= 0) layouts[func].padded = false;
  };
  // To OpenCV a padded image is a ROI, and its filters would read the padding.
  for (int func = 0; func < ir.size(); ++func) {
    if (!facts[func].live || ir[func].kind != Func::Kind::kCall) continue;
    std::for_each(ir[func].inputs.begin(), ir[func].inputs.end(), expose);
    for (const Image& result : ir.stages[ir[func].stage].results) expose(result.func);
  }
  for (const auto& [before, after] : ir.states) {
    expose(before);
    expose(after);
  }
  for (size_t input = 0; fuses && input < ir.pipeline->inputs.size(); ++input)
    expose(static_cast<int>(input));
  for (size_t output = 0; fuses && output < ir.outputs.size(); ++output) expose(ir.outputs[output].func);
  for (const auto& earlier : ir.earlier_outputs) expose(earlier.second);
  return layouts;
}

namespace {

class SlotTable {
 public:
  SlotTable(const Lowered& lowered, const std::vector<runtime::Layout>& layouts, std::vector<Slot>& slots)
      : lowered_(lowered), layouts_(layouts), slots_(slots), slot_of_(lowered.ir.size(), -1) {}

  /// Replaces a func by its slot.
  void place(int& func) {
    if (func < 0) return;
    if (slot_of_[func] < 0) slot_of_[func] = take(func);
    func = slot_of_[func];
  }

  void release(int func) {
    if (is_scratch(func)) free_[key_of(func)].push_back(slot_of_[func]);
  }

  const std::vector<int>& slot_of() const { return slot_of_; }

 private:
  bool is_scratch(int id) const {
    const Func& func = lowered_.ir[id];
    return lowered_.fuses && layouts_[id].padded && !lowered_.facts[id].kept && func.table.empty() &&
           !func.perspective && !is_on_host(func.holds) &&
           func.stage >= static_cast<int>(lowered_.ir.pipeline->first_timed_stage());
  }

  std::array<int, 3> key_of(int func) const {
    return {layouts_[func].cols, layouts_[func].rows, layouts_[func].type};
  }

  int take(int id) {
    std::vector<int>& spare = free_[key_of(id)];
    if (is_scratch(id) && !spare.empty()) {
      const int slot = spare.back();
      spare.pop_back();
      return slot;
    }
    const Func& func = lowered_.ir[id];
    slots_.push_back({func.name, layouts_[id], func.holds,
                      func.bins > 0 ? cv::Mat::zeros(1, func.bins, CV_32S) : func.table, func.perspective});
    const spec::Case& pipeline = *lowered_.ir.pipeline;
    if (is_on_host(func.holds))  // The funcs of no stage are the inputs, in their order.
      slots_.back().one_number =
          (func.stage >= 0 ? pipeline.stages[func.stage].op : pipeline.buffers[id].writer)->one_number;
    return static_cast<int>(slots_.size()) - 1;
  }

  const Lowered& lowered_;
  const std::vector<runtime::Layout>& layouts_;
  std::vector<Slot>& slots_;
  std::vector<int> slot_of_;
  std::map<std::array<int, 3>, std::vector<int>> free_;
};

}  // namespace

std::vector<int> assign_slots(const Lowered& lowered, const std::vector<runtime::Layout>& layouts,
                              std::vector<Step>& steps, std::vector<Slot>& slots) {
  SlotTable table(lowered, layouts, slots);
  for (size_t input = 0; input < lowered.ir.pipeline->inputs.size(); ++input) {
    int func = static_cast<int>(input);
    table.place(func);
  }
  std::map<int, size_t> last_step;
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const int func : steps[i].kernel ? steps[i].kernel->slots : std::vector<int>{}) last_step[func] = i;
  }
  // A group's inputs last until it ends, so that its results can be filled with wrong values before it is
  // checked.
  std::vector<int> finished_inputs;
  int group_start = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (i > 0 && step.first_stage > steps[i - 1].stage) {
      group_start = step.first_stage;
      for (const int func : std::exchange(finished_inputs, {})) table.release(func);
    }
    if (step.kernel) {
      const std::vector<int> funcs = step.kernel->slots;
      for (int& func : step.kernel->slots) table.place(func);
      for (const int func : funcs) {
        if (last_step[func] == i)
          lowered.ir[func].stage < group_start ? finished_inputs.push_back(func) : table.release(func);
      }
    } else if (step.totals) {
      table.place(step.totals->partials);
      table.place(step.totals->numbers);
    } else {
      for (auto& read : step.call->reads) table.place(read.second.slot);
      for (Binding& result : step.call->results) table.place(result.slot);
      for (auto [result, kept] : std::exchange(step.call->keeps, {})) {
        int slot = result;
        table.place(slot);
        table.place(kept);
        step.call->keeps[slot] = kept;
      }
    }
  }
  return table.slot_of();
}

}  // namespace tapibench::compiler
