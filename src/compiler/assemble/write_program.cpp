#include "compiler/assemble/assemble.hpp"
#include "compiler/assemble/formula_table.hpp"

namespace tapibench::compiler {

namespace {

using StepKind = runtime::Step::Kind;

class ProgramWriter {
 public:
  ProgramWriter(const Lowered& lowered, const std::vector<Work>& works, const std::vector<int>& slot_of,
                std::vector<CallFacts> calls)
      : lowered_(lowered),
        ir_(lowered.ir),
        works_(works),
        slot_of_(slot_of),
        program_(written_.compiled.program),
        formulas_(program_.formulas, [this](int source) { return slot(ir_.func_of_source[source]); }) {
    written_.compiled.calls = std::move(calls);
  }

  Written run() {
    add_slots();
    add_requirements();
    for (const Work& work : works_) {
      written_.first_steps.push_back(program_.steps.size());
      call_ = ir_.calls[work.last_call].index;
      add_steps(work);
      for (const Requirement& requirement : after_work_[&work])
        add_step(StepKind::kCheck, program_.checks, check_of(requirement));
      if (work.last_call < ir_.setup_calls) program_.setup_steps = static_cast<int>(program_.steps.size());
    }
    written_.first_steps.push_back(program_.steps.size());
    add_inputs_and_outputs();
    add_carried();
    for (const int func : ir_.func_of_value) written_.compiled.slot_of_value.push_back(slot(func));
    return std::move(written_);
  }

 private:
  int slot(int func) const { return func < 0 ? -1 : slot_of_[func]; }

  runtime::Binding binding(const Image& image) {
    if (image.func < 0 || ir_[image.func].is_reduction() || ir_.is_whole(image)) return {slot(image.func)};
    const Box& box = image.box;
    return {slot(image.func),          true, formulas_(box.x), formulas_(box.y), formulas_(box.size.width),
            formulas_(box.size.height)};
  }

  runtime::Slot slot_for(int id) {
    const Func& func = ir_[id];
    runtime::Slot made;
    made.name = func.name;
    if (is_on_host(func.holds)) made.kind = runtime::Slot::Kind::kHost;
    if (!is_on_host(func.holds) && (func.is_open() || func.is_measured))
      made.kind = runtime::Slot::Kind::kOpenImage;
    made.pixel = {func.depth(), func.channels(), static_cast<int>(CV_ELEM_SIZE1(func.type))};
    made.padding =
        made.kind == runtime::Slot::Kind::kImage ? lowered_.layouts[id].padding : runtime::Padding::kNone;
    made.is_seen_by_calls = func.is_for_calls;
    if (made.kind != runtime::Slot::Kind::kImage) return made;
    // A reduction's rows are set when its kernel is written.
    const int columns = func.bins > 0 ? func.bins : static_cast<int>(func.pixel.size());
    made.cols = formulas_(func.is_reduction() ? columns : func.size.width);
    made.rows = formulas_(func.is_reduction() ? 1 : func.size.height);
    made.starts_blank = func.bins > 0;
    const cv::Mat content = func.table.clone();
    made.content.assign(content.datastart, content.dataend);
    return made;
  }

  void add_slots() {
    std::map<int, int> first_funcs;  // By slot.
    for (int func = 0; func < ir_.size(); ++func) {
      if (slot_of_[func] >= 0) first_funcs.emplace(slot_of_[func], func);
    }
    for (const auto& entry : first_funcs) program_.slots.push_back(slot_for(entry.second));
  }

  runtime::Check check_of(const Requirement& requirement) {
    return {formulas_(requirement.condition), requirement.message};
  }

  /// Each is checked as soon as its numbers are there. One whose numbers nothing else needs is dropped with
  /// them.
  void add_requirements() {
    std::map<int, const Work*> makers;
    for (const Work& work : works_) {
      for (const int func : work.touched) makers.emplace(func, &work);
    }
    const int inputs = static_cast<int>(ir_.graph->inputs.size());
    for (const LoweredCall& call : ir_.calls) {
      for (const Requirement& requirement : call.requirements) {
        const std::set<int> funcs = ir_.number_funcs({requirement.condition});
        if (std::any_of(funcs.begin(), funcs.end(), [&](int func) { return slot(func) < 0; })) continue;
        if (funcs.empty() || *funcs.rbegin() < inputs) {
          program_.input_checks.push_back(check_of(requirement));
        } else {
          after_work_[first_frame_work_from(makers.at(*funcs.rbegin()), call)].push_back(requirement);
        }
      }
    }
  }

  /// What each frame demands is checked in each frame, though its numbers may come from the set-up.
  const Work* first_frame_work_from(const Work* work, const LoweredCall& call) const {
    const bool is_for_frames = !ir_.graph->calls[call.index].is_setup;
    while (is_for_frames && work->last_call < ir_.setup_calls && work != &works_.back()) ++work;
    return work;
  }

  template <class Item>
  void add_step(StepKind kind, std::vector<Item>& list, Item item) {
    program_.steps.push_back({kind, static_cast<int>(list.size())});
    list.push_back(std::move(item));
    written_.compiled.call_of_step.push_back(call_);
  }

  int source_index(const std::string& source) {
    const auto found = std::find(program_.sources.begin(), program_.sources.end(), source);
    if (found != program_.sources.end()) return static_cast<int>(found - program_.sources.begin());
    program_.sources.push_back(source);
    return static_cast<int>(program_.sources.size()) - 1;
  }

  void add_launch(const Kernel& kernel, int choice) {
    runtime::Launch launch{kernel.name,
                           source_index(kernel.source),
                           {},
                           formulas_(kernel.numbers),
                           formulas_(kernel.groups),
                           kernel.group_size};
    for (const Kernel::Image& image : kernel.images) {
      launch.images.push_back({slot(image.func), image.is_written, image.has_place});
      const Func& func = ir_[image.func];
      if (choice >= 0 && func.is_reduction() && func.bins == 0)
        program_.slots[slot(image.func)].rows = launch.groups;
    }
    program_.needs_doubles = program_.needs_doubles || kernel.needs_doubles;
    written_.compiled.launches.push_back({choice, kernel.summary});
    add_step(StepKind::kLaunch, program_.launches, std::move(launch));
  }

  void add_call(const LoweredCall& lowered) {
    runtime::Call call{lowered.index, written_.compiled.calls[lowered.index].on_mat};
    for (const auto& [result, start] : lowered.starts) {
      const int own = slot(lowered.results[result].func);
      call.starts.push_back({runtime::Transfer::Way::kCopy, binding(start), own});
      program_.slots[own].is_seen_by_calls = true;
    }
    for (const Image& read : lowered.reads) {
      call.reads.push_back(binding(read));
      if (read.func >= 0) program_.slots[slot(read.func)].is_seen_by_calls = true;
    }
    for (const Image& result : lowered.results) call.results.push_back(binding(result));
    add_step(StepKind::kCall, program_.calls, std::move(call));
  }

  void add_steps(const Work& work) {
    const Func& func = ir_[work.func];
    const int own = slot(work.func);
    for (const Kernel& kernel : work.kernels) add_launch(kernel, work.choice);
    switch (func.kind) {
      case Func::Kind::kTable:
      case Func::Kind::kNumbers:
        return add_step(StepKind::kFill, program_.fills, {own, formulas_(func.pixel)});
      case Func::Kind::kShared:
        return add_step(StepKind::kTransfer, program_.transfers, {func.sharing, binding(func.source), own});
      case Func::Kind::kReadBack:
        return add_step(StepKind::kReadBack, program_.read_backs,
                        {func.reading, binding(func.source), own, func.is_read_once});
      case Func::Kind::kCall:
        return add_call(ir_.calls[func.call]);
      default:
        break;
    }
  }

  bool is_for_call_on_mat(int func) const {
    const bool is_of_call = ir_[func].kind == Func::Kind::kCall || ir_[func].is_for_calls;
    return is_of_call && written_.compiled.calls[ir_.calls[ir_[func].call].index].on_mat;
  }

  void add_inputs_and_outputs() {
    std::set<int> read;
    std::set<int> read_on_device;
    for (const Work& work : works_) {
      read.insert(work.touched.begin(), work.touched.end());
      if (!is_for_call_on_mat(work.func)) read_on_device.insert(work.touched.begin(), work.touched.end());
    }
    for (const Image& output : ir_.outputs) read.insert(output.func);
    for (int input = 0; input < static_cast<int>(ir_.graph->inputs.size()); ++input) {
      const auto parent = ir_.parents.find(input);
      program_.inputs.push_back({slot(input), read.count(input) != 0, read_on_device.count(input) != 0,
                                 parent == ir_.parents.end() ? 0 : parent->second.margin});
    }
    std::set<int> taken;
    for (const Ir::State& state : ir_.states) taken.insert(state.after);
    for (const Image& output : ir_.outputs) {
      const bool is_made_each_frame = output.func >= 0 && !ir_.is_in_setup(output.func) &&
                                      ir_.is_whole(output) && !ir_[output.func].is_open() &&
                                      !is_on_host(ir_[output.func].holds);
      program_.outputs.push_back({binding(output), is_made_each_frame && taken.insert(output.func).second,
                                  is_made_each_frame && is_for_call_on_mat(output.func)});
    }
  }

  /// The states, and what frames read of the set-up's results.
  void add_carried() {
    std::set<int> read;
    for (const Work& work : works_) {
      if (work.last_call >= ir_.setup_calls) read.insert(work.touched.begin(), work.touched.end());
    }
    for (const Image& output : ir_.outputs) read.insert(output.func);
    for (int value = 0; value < static_cast<int>(ir_.func_of_value.size()); ++value) {
      const int func = ir_.func_of_source[value];
      if (slot(func) < 0 || ir_[func].call < 0 || !ir_.is_in_setup(func)) continue;
      if (read.count(func) != 0 || is_on_host(ir_[func].holds))
        program_.carried.push_back({value, slot(func)});
    }
    for (const Ir::State& state : ir_.states)
      program_.carried.push_back({state.value, slot(state.before), slot(state.after)});
  }

  const Lowered& lowered_;
  const Ir& ir_;
  const std::vector<Work>& works_;
  const std::vector<int>& slot_of_;
  Written written_;
  runtime::Program& program_;
  FormulaTable formulas_;
  std::map<const Work*, std::vector<Requirement>> after_work_;
  int call_ = 0;  ///< That the steps being added work for.
};

}  // namespace

Written write_program(const Lowered& lowered, const std::vector<Work>& works, const std::vector<int>& slot_of,
                      std::vector<CallFacts> calls) {
  return ProgramWriter(lowered, works, slot_of, std::move(calls)).run();
}

}  // namespace tapibench::compiler
