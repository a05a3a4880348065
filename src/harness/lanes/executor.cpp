#include "harness/lanes/executor.hpp"

namespace tapibench::lanes {

Executor::Executor(const spec::Case& pipeline, compiler::Program program, bool takes_frames)
    : case_(pipeline),
      program_(std::move(program)),
      takes_frames_(takes_frames),
      images_(program_.slots.size()),
      numbers_(program_.slots.size()),
      lists_(program_.slots.size()) {
  for (const compiler::Group& group : program_.groups) {
    std::vector<Ready>& steps = steps_.emplace_back();
    for (const compiler::Step& step : group.steps) {
      Ready& ready = steps.emplace_back();
      if (!step.kernel) continue;
      ready.kernel.emplace(step.kernel->name, step.kernel->source, step.kernel->groups,
                           step.kernel->group_size, step.kernel->reads, step.kernel->placed);
      for (const int slot : step.kernel->slots) ready.arguments.push_back(&images_[slot]);
    }
  }
}

void Executor::reset() {
  for (std::vector<Ready>& steps : steps_) {
    for (Ready& ready : steps) ready.kept = {};
  }
  if (transfers_.pinned_bytes() == 0)
    transfers_.reserve(takes_frames_ ? program_.largest_argument_bytes() : 0,
                       program_.largest_partials_bytes());
  for (size_t i = 0; i < images_.size(); ++i) {
    const compiler::Slot& slot = program_.slots[i];
    if (slot.is_on_host() || slot.layout.cols == 0) continue;
    const bool is_new = images_[i].empty();
    if (is_new) images_[i] = compiler::runtime::allocate(slot.layout);
    if (!slot.table.empty()) slot.table.copyTo(images_[i]);
    if (slot.perspective && is_new)
      compiler::runtime::perspective_map(*slot.perspective, slot.layout.cols, slot.layout.rows)
          .copyTo(images_[i]);
  }
}

void Executor::load_input(size_t input, const cv::Mat& frame) {
  const int slot = program_.inputs[input];
  is_on_host(holds(slot)) ? frame.copyTo(numbers_[slot]) : frame.copyTo(images_[slot]);
}

void Executor::build(size_t group, size_t step) {
  if (steps_[group][step].kernel) steps_[group][step].kernel->build();
}

void Executor::run(size_t group, size_t step) {
  const compiler::Step& planned = program_.groups[group].steps[step];
  Ready& ready = steps_[group][step];
  if (ready.kernel) return ready.kernel->run(ready.arguments);
  if (planned.call) return call(planned, ready);
  const std::vector<double> numbers = compiler::runtime::finish_reduction(
      transfers_.read_partials(images_[planned.totals->partials]), planned.totals->formula);
  cv::Mat(numbers).reshape(1, 1).copyTo(numbers_[planned.totals->numbers]);
}

void Executor::run(size_t group) {
  for (size_t step = 0; step < steps_[group].size(); ++step) run(group, step);
}

void Executor::swap_states() {
  for (const auto& [before, after] : program_.states) std::swap(images_[before], images_[after]);
}

cv::UMat Executor::image(const compiler::Binding& binding) const {
  return binding.slot < 0 || is_on_host(holds(binding.slot)) ? cv::UMat()
         : binding.part.empty()                              ? images_[binding.slot]
                                                             : images_[binding.slot](binding.part);
}

cv::Mat Executor::numbers(const compiler::Binding& binding) const {
  const cv::Mat& all = numbers_[binding.slot];
  return binding.part.empty() || all.empty() ? all : all(binding.part);
}

void Executor::call(const compiler::Step& step, Ready& ready) {
  const spec::Stage& stage = case_.stages[step.stage];
  const compiler::UMatCall& planned = *step.call;
  for (const auto& [slot, kept] : planned.keeps) {
    if (kept >= 0) images_[kept].copyTo(images_[slot]);
    if (kept < 0 && !images_[slot].empty()) images_[slot].setTo(0);
  }
  // These own what the call's slots point to.
  std::deque<cv::UMat> images;
  std::deque<cv::Mat> matrices;
  std::deque<cv::Scalar> scalars;
  std::deque<ops::helpers::Lists> polygons;
  const ops::NumbersOf numbers_of = [&](int buffer) -> std::vector<double> {
    return numbers(planned.reads.at(buffer));
  };
  const auto operand = [&](ops::Value value) -> ops::Slot {
    const compiler::Binding binding =
        planned.reads.count(value.buffer) != 0 ? planned.reads.at(value.buffer) : compiler::Binding{};
    if (is_list(holds(binding.slot))) return {nullptr, nullptr, nullptr, &lists_[binding.slot]};
    if (value.buffer >= 0 && !is_on_host(holds(binding.slot)))
      return {nullptr, &images.emplace_back(image(binding))};
    if (!stage.op->takes_scalars)
      return {nullptr, nullptr, nullptr, &polygons.emplace_back(ops::literal_contours(value))};
    ops::compute(value, false, numbers_of);
    const cv::Mat_<double> given = value.buffer < 0 ? cv::Mat(value.numbers) : numbers(binding);
    cv::Scalar& scalar = scalars.emplace_back();
    std::copy_n(given.begin(), std::min<size_t>(given.total(), 4), scalar.val);
    if (value.buffer >= 0 && program_.slots[binding.slot].one_number) scalar = cv::Scalar::all(scalar[0]);
    return {nullptr, nullptr, &scalar};
  };
  std::vector<ops::Value> computed = stage.has_formulas() ? stage.values : std::vector<ops::Value>{};
  for (size_t i = 0; i < computed.size(); ++i)
    ops::compute(computed[i], stage.op->params[i].is_whole(), numbers_of);
  ops::Call call(*stage.op, computed.empty() ? stage.values : computed);
  for (const ops::Value& value : stage.operands) call.operands.push_back(operand(value));
  for (size_t i = 0; i < stage.values.size(); ++i) {
    const ops::Param& param = stage.op->params[i];
    const ops::Value& value = stage.values[i];
    if (!param.is_array() || value.is_none()) continue;
    if (param.is_on_device() && value.buffer < 0 && ready.masks[i].empty())
      ops::literal(param, value).copyTo(ready.masks[i]);
    call.arrays[i] = param.is_on_device()
                         ? (value.buffer < 0 ? ops::Slot{nullptr, &ready.masks[i]} : operand(value))
                     : value.buffer < 0 ? ops::Slot{&matrices.emplace_back(ops::literal(param, value))}
                     : planned.constants.count(value.buffer) != 0
                         ? ops::Slot{&matrices.emplace_back(planned.constants.at(value.buffer))}
                         : operand(value);
  }
  for (const compiler::Binding& result : planned.results) {
    call.results.push_back(
        is_list(holds(result.slot)) ? ops::Slot{nullptr, nullptr, nullptr, &lists_[result.slot]}
        : is_on_host(holds(result.slot))
            ? ops::Slot{&numbers_[result.slot]}
            : ops::Slot{nullptr,
                        result.part.empty() ? &images_[result.slot] : &images.emplace_back(image(result))});
  }
  call.spare_results = stage.spare_results;
  call.kept = ready.kept;
  call.run();
  ready.kept = call.kept;
}

}  // namespace tapibench::lanes
