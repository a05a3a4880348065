#include "watch/binding/runner.hpp"

#include "watch/binding/pinned_array.hpp"

namespace tapibench::binding {

namespace {

using Role = Array::Role;
using runtime::Program;
using Operands = runtime::Executor<Device>::Operands;

std::vector<double> numbers_of(const Array& array) {
  if (array.role == Role::kImage || array.role == Role::kContent) {
    const auto cols = static_cast<double>(array.cols);
    const auto rows = static_cast<double>(array.rows);
    return {cols, rows, 0, 0, cols, rows};  // Its Geometry.
  }
  const auto* const first = reinterpret_cast<const double*>(array.data);
  return {first, first + array.cols * array.rows};
}

void give_numbers(const Program& program, const Array* inputs, runtime::Values& values) {
  for (size_t i = 0; i < program.inputs.size(); ++i)
    values.set_numbers(program.inputs[i].slot, numbers_of(inputs[i]));
}

void take_numbers(const std::vector<double>& numbers, Array& output) {
  output.cols = std::min<int64_t>(output.cols, static_cast<int64_t>(numbers.size()));
  std::copy_n(numbers.begin(), output.cols, reinterpret_cast<double*>(output.data));
}

Array array_of(const runtime::Executor<Device>::Operand& operand) {
  const Device::HostImage& image = operand.host_image;
  std::vector<double>& numbers = *operand.numbers;
  if (!numbers.empty())
    return {reinterpret_cast<char*>(numbers.data()),
            0,
            static_cast<int64_t>(numbers.size()),
            1,
            0,
            1,
            0,
            Role::kNumbers};
  Array array{image.storage.get() + image.offset, static_cast<int64_t>(image.step)};
  array.take_shape(image.shape);
  return array;
}

void call_opencv(MakeCall make_call, int index, Operands& operands) {
  std::vector<Array> reads;
  std::vector<Array> results;
  for (const auto& read : operands.reads) reads.push_back(array_of(read));
  for (const auto& result : operands.results) results.push_back(array_of(result));
  if (make_call(index, reads.data(), static_cast<int>(reads.size()), results.data(),
                static_cast<int>(results.size())) != 0)
    throw std::runtime_error("a stage that is left to OpenCV has failed");
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].role == Role::kNumbers) {
      *operands.results[i].numbers = numbers_of(results[i]);
    } else {
      Device::copy(results[i].pixels(), operands.results[i].host_image);
    }
  }
}

}  // namespace

runtime::Layout Array::shape() const {
  return {static_cast<int>(cols),
          static_cast<int>(rows),
          {static_cast<int>(depth), static_cast<int>(channels), static_cast<int>(element_bytes)}};
}

bool Array::overlaps(const Array& other, const Context& context) const {
  if (on_device == nullptr || other.on_device == nullptr || !context.is_cuda())
    return on_device != nullptr && on_device == other.on_device;
  const auto end_of = [](const Array& array) {
    return static_cast<const char*>(array.on_device) + array.step * array.rows;
  };
  return on_device < end_of(other) && other.on_device < end_of(*this);
}

void Array::take_shape(const runtime::Layout& layout) {
  cols = layout.cols;
  rows = layout.rows;
  depth = layout.pixel.depth;
  channels = layout.pixel.channels;
  element_bytes = layout.pixel.element_bytes;
}

void foresee(const Program& program, Array* inputs, Array* outputs) {
  runtime::Values values(program);
  give_numbers(program, inputs, values);
  if (const runtime::Check* const failed = values.refresh()) Device::refuse(failed->message);
  for (const runtime::Step& step : program.steps) {
    if (step.kind == runtime::Step::Kind::kReadBack || step.kind == runtime::Step::Kind::kCall) break;
    if (step.kind != runtime::Step::Kind::kFill) continue;
    const runtime::Fill& fill = program.fills[step.index];
    if (program.slots[fill.slot].kind != runtime::Slot::Kind::kHost) continue;
    for (const int formula : fill.formulas) values.changing_numbers(fill.slot).push_back(values[formula]);
    values.refresh();
  }
  const auto take_shape = [&](int slot, Array& array) {
    const runtime::Slot& planned = program.slots[slot];
    if (planned.kind == runtime::Slot::Kind::kImage)
      array.take_shape({values.whole(planned.cols), values.whole(planned.rows), planned.pixel});
  };
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    if (inputs[i].role == Role::kContent && inputs[i].data == nullptr)
      take_shape(program.inputs[i].slot, inputs[i]);
  }
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    const int slot = program.outputs[i].binding.slot;
    if (slot < 0) continue;
    if (outputs[i].role == Role::kNumbers) take_numbers(values.numbers(slot), outputs[i]);
    if (outputs[i].role != Role::kNumbers) take_shape(slot, outputs[i]);
  }
}

Runner::Runner(Context& context, const Program& program, size_t most_bytes)
    : device_(context, most_bytes), executor_(program, device_), kept_(program.outputs.size()) {}

void Runner::run(Array* inputs, Array* outputs, bool starts_anew, MakeCall make_call,
                 const Ordering& ordering) {
  struct EndOfLoans {
    Executor& executor;
    ~EndOfLoans() { executor.slots().take_back_lent_images(); }
  } const end_of_loans{executor_};
  Device::InUse in_use(device_, ordering.borrowed());
  starts_anew = starts_anew || !has_run_;
  const auto is_read_on_host = [&](const Array& input) {
    return input.role != Role::kNumbers && input.data != nullptr &&
           (input.role != Role::kContent || starts_anew);
  };
  const auto run_to_end = [&] {
    run_frame(inputs, outputs, starts_anew, make_call);
    const bool waits = ordering.way != Ordering::Way::kStream ||
                       std::any_of(inputs, inputs + executor_.program().inputs.size(), is_read_on_host);
    waits ? in_use.finish() : in_use.leave_running();
  };
  // The first frame builds the kernels.
  has_run_ ? run_to_end() : device_.context().signal_handlers.keep_through(run_to_end);
  has_run_ = true;
  executor_.slots().take_back_lent_images();
  executor_.advance_states();
}

void Runner::run_frame(Array* inputs, Array* outputs, bool starts_anew, MakeCall make_call) {
  const Program& program = executor_.program();
  runtime::Slots<Device>& slots = executor_.slots();
  const Context& context = device_.context();
  give_numbers(program, inputs, slots.values);
  slots.check_inputs();
  for (size_t i = 0; i < program.inputs.size(); ++i) {
    const Array& input = inputs[i];
    const int slot = program.inputs[i].slot;
    if (input.role == Role::kContent && starts_anew) {
      device_.upload(input.pixels(), slots.for_overwriting(slot));
      slots.measure(slot);
    }
    if (input.role == Role::kContent || input.role == Role::kNumbers || !program.inputs[i].needs_pixels)
      continue;
    if (input.on_device != nullptr) {
      slots.share_or_copy(slot, input.pixels_in(context, input.on_device));
      continue;
    }
    const bool is_in_place = input.staged == nullptr && context.is_cuda() && context.shares_memory() &&
                             PinnedArray::holds(input.data);
    if (is_in_place) slots.share_or_copy(slot, input.pixels_in(context, input.data));
    if (input.staged != nullptr) slots.share_or_copy(slot, *input.staged);
    slots.share_on_host(slot, input.pixels(), is_in_place || input.staged != nullptr);
  }
  const Executor::CallMaker call = [&](int index, Operands& operands) {
    call_opencv(make_call, index, operands);
  };
  if (starts_anew) {
    executor_.restart();
    executor_.run(0, program.setup_steps, call);
  }
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    const auto is_its_buffer = [&](const Array& input) { return input.overlaps(outputs[i], context); };
    if (outputs[i].on_device != nullptr && program.outputs[i].is_replaceable &&
        std::none_of(inputs, inputs + program.inputs.size(), is_its_buffer))
      slots.lend(program.outputs[i].binding.slot, outputs[i].pixels_in(context, outputs[i].on_device));
  }
  executor_.run(program.setup_steps, program.steps.size(), call);
  for (size_t i = 0; i < program.outputs.size(); ++i) keep_result(i, outputs[i]);
}

void Runner::keep_result(size_t output, Array& array) {
  runtime::Slots<Device>& slots = executor_.slots();
  const runtime::Binding& binding = executor_.program().outputs[output].binding;
  if (array.role == Role::kNumbers) return take_numbers(slots.values.numbers(binding.slot), array);
  const bool is_on_host = binding.slot >= 0 && slots.is_on_host(binding.slot);
  const runtime::Layout shape = is_on_host ? slots.host_image(binding).shape : slots.image(binding).shape;
  if ((array.data != nullptr || array.on_device != nullptr) && !array.shape().has_shape_of(shape))
    throw std::runtime_error("the kernels' result has another shape than was foreseen");
  if (array.staged != nullptr) return device_.copy(slots.image(binding), *array.staged);
  if (array.on_device != nullptr) {
    Device::Image callers = array.pixels_in(device_.context(), array.on_device);
    const Device::Image made = slots.image(binding);
    if (made.storage->handle() != array.on_device) device_.copy(made, callers);
    return;
  }
  Device::HostImage callers = array.pixels();
  Device::HostImage& target = array.data != nullptr ? callers : kept_[output];
  if (is_on_host) {
    Device::copy(slots.host_image(binding), target);
  } else {
    device_.download(slots.image(binding), target);
  }
  array.take_shape(shape);
}

void Runner::deliver(size_t output, Array& array) {
  Device::HostImage callers = array.pixels();
  Device::copy(kept_[output], callers);
}

}  // namespace tapibench::binding
