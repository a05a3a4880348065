#pragma once

// Runs a program. The lanes and every exported class use this one executor, so what is timed is what is
// shipped. It reaches the hardware through a Device, which has:
//
//     Image, HostImage                        Handles, cheap to copy. A new one is empty.
//     Kernel(name, source, group_size)        With build(binaries), and launch(groups, images, numbers).
//     Image allocate(layout)
//     HostImage allocate_on_host(layout)
//     void retire(image)                      The executor drops it, though queued work may still use it.
//     bool can_address(image, alignment, must_be_whole)
//     HostImage without_parent(host_image)    The same pixels, as an image of its own.
//     void upload(host_image, image)          These two give their target another shape if need be.
//     void download(image, host_image)
//     void upload_bytes(bytes, image)
//     const void* download_bytes(image)       It waits. The bytes last until the next transfer.
//     void refuse(message)                    It throws.
//
// And for both kinds of image:
//
//     Layout shape_of(image)                  With no padding; with no columns if it is empty.
//     part_of(image, x, y, cols, rows)
//     bool is_same(a, b)
//     void copy(from, to)                     It gives `to` another shape if need be.
//     void zero(image)

#include <functional>
#include <memory>

#include "runtime/host_table.hpp"
#include "runtime/read_back.hpp"
#include "runtime/slots.hpp"

namespace tapibench {
namespace runtime {

// Whether built kernels go through a cache on the disk, other than the driver's own.
enum class Binaries { kKept, kNotKept };

template <class Image>
struct ImageArgument {
  const Image* image;
  bool is_written;
  bool has_place;
};

struct NumberArgument {
  Type type;
  double value;
};

// Gives `take` the number as the int, the float or the double that the kernel declares.
template <class Take>
void with_own_type(const NumberArgument& number, Take&& take) {
  if (number.type == Type::kDouble) return take(number.value);
  if (number.type == Type::kFloat) return take(static_cast<float>(number.value));
  take(static_cast<int>(number.value));
}

template <class Device>
class Executor {
 public:
  using Image = typename Device::Image;
  using HostImage = typename Device::HostImage;

  // What a call that is left to OpenCV reads and writes, in the order of the graph's call. Only the image on
  // the call's own side is set.
  struct Operand {
    Image image;
    HostImage host_image;
    std::vector<double>* numbers;
  };
  struct Operands {
    bool on_host;
    std::vector<Operand> reads;
    std::vector<Operand> results;
  };
  using CallMaker = std::function<void(int index, Operands&)>;

  // Allocates and builds nothing yet. The device must outlive it.
  Executor(Program program, Device& device)
      : program_(std::move(program)),
        device_(device),
        slots_(program_, device),
        values_(slots_.values),
        has_read_back_(program_.read_backs.size()) {
    for (const Launch& launch : program_.launches)
      kernels_.emplace_back(launch.name, program_.sources[launch.source], launch.group_size);
    for (const Fill& fill : program_.fills) tables_.emplace_back(program_.formulas, fill.formulas);
  }

  const Program& program() const { return program_; }
  Slots<Device>& slots() { return slots_; }
  // Builds a kernel ahead of its first launch. Different threads may build different ones.
  void build(size_t launch, Binaries binaries = Binaries::kKept) { kernels_[launch].build(binaries); }

  // Before the set-up runs, or runs again. Later frames then allocate nothing of a fixed size.
  void restart() {
    slots_.allocate_fixed_images();
    has_read_back_.assign(has_read_back_.size(), false);
    slots_.clear_histograms();
  }
  void run(size_t first_step, size_t end_step, const CallMaker& make_call) {
    if (is_unfinished_) slots_.clear_histograms();
    is_unfinished_ = true;
    for (size_t i = first_step; i < end_step; ++i) {
      slots_.check_inputs();
      const Step& step = program_.steps[i];
      switch (step.kind) {
        case Step::Kind::kCheck:
          run(program_.checks[step.index]);
          break;
        case Step::Kind::kLaunch:
          launch(step.index);
          break;
        case Step::Kind::kFill:
          fill(step.index);
          break;
        case Step::Kind::kTransfer:
          run(program_.transfers[step.index]);
          break;
        case Step::Kind::kReadBack:
          read_back(step.index);
          break;
        case Step::Kind::kCall:
          run(program_.calls[step.index], make_call);
          break;
      }
    }
    is_unfinished_ = false;
  }
  // What a frame has left as state becomes what the next one reads. A frame that failed leaves none.
  void advance_states() {
    for (const Carried& state : program_.carried) {
      if (state.next_slot >= 0) slots_.swap(state.slot, state.next_slot);
    }
  }
  // Goes on from the set-up and the states of another program of the same pipeline.
  void take_over_from(Executor& other) {
    for (const Carried& mine : program_.carried) {
      for (const Carried& theirs : other.program_.carried) {
        if (mine.value != theirs.value) continue;
        if (holds_numbers(mine.slot)) {
          values_.set_numbers(mine.slot, other.values_.numbers(theirs.slot));
        } else {
          slots_.copy_into(mine.slot, other.slots_.image(theirs.slot));
        }
      }
    }
  }

 private:
  bool holds_numbers(int slot) const { return program_.slots[slot].kind == Slot::Kind::kHost; }

  void run(const Check& check) {
    if (values_[check.condition] == 0) device_.refuse(check.message);
  }

  void launch(size_t index) {
    const Launch& planned = program_.launches[index];
    images_.clear();
    for (const Launch::Image& image : planned.images)
      images_.push_back(
          {image.is_written ? &slots_.for_overwriting(image.slot) : &slots_.readable(image.slot),
           image.is_written, image.has_place});
    numbers_.clear();
    for (const int id : planned.numbers) numbers_.push_back({program_.formulas[id].type, values_[id]});
    kernels_[index].launch(values_.whole(planned.groups), images_, numbers_);
  }

  void fill(size_t index) {
    const Fill& planned = program_.fills[index];
    if (holds_numbers(planned.slot)) {
      std::vector<double> numbers;
      for (const int id : planned.formulas) numbers.push_back(values_[id]);
      return values_.set_numbers(planned.slot, numbers);
    }
    const Layout wanted = slots_.layout(planned.slot);
    if (!tables_[index].is_stale(values_.all(), wanted)) return;
    Image& table = slots_.for_overwriting(planned.slot);
    device_.upload_bytes(tables_[index].compute(program_.formulas, values_.all(), wanted).data(), table);
    tables_[index].mark_fresh(values_.all(), wanted);
  }

  void run(const Transfer& transfer) {
    const int source = transfer.from.slot;
    if (transfer.way == Transfer::Way::kCopy) return copy_on_device(transfer);
    if (transfer.way == Transfer::Way::kShareOrZeros &&
        !device_.shape_of(slots_.image(transfer.from)).has_shape_of(slots_.layout(transfer.to)))
      return slots_.blank_own_image(transfer.to);
    if (slots_.is_on_device(source)) slots_.share_or_copy(transfer.to, slots_.image(transfer.from));
    if (slots_.is_on_host(source))
      slots_.share_on_host(transfer.to, slots_.host_image(transfer.from), slots_.is_on_device(source));
  }

  // The slot may be the result of a call, and so a caller's image.
  void copy_on_device(const Transfer& transfer) {
    if (transfer.from.slot == transfer.to) return void(slots_.for_changing(transfer.to));
    const Image from = slots_.image(transfer.from);
    Image target = slots_.for_overwriting(transfer.to);
    if (transfer.from.slot < 0) {
      device_.zero(target);
    } else {
      device_.copy(from, target);
    }
    slots_.keep(transfer.to, target);
  }

  void copy_on_host(const Transfer& transfer) {
    const int source = transfer.from.slot;
    if (source == transfer.to) return void(slots_.host_image(source));
    HostImage target = slots_.for_overwriting_on_host(transfer.to);
    if (source < 0) {
      device_.zero(target);
    } else if (slots_.is_on_host(source)) {
      device_.copy(slots_.host_image(transfer.from), target);
    } else {
      device_.download(slots_.image(transfer.from), target);
    }
    slots_.keep_on_host(transfer.to, target);
  }

  void read_back(size_t index) {
    const ReadBack& planned = program_.read_backs[index];
    if (planned.is_once && has_read_back_[index]) return;
    const Image from = slots_.image(planned.from);
    values_.set_numbers(planned.to,
                        numbers_in(device_.download_bytes(from), device_.shape_of(from), planned.way));
    has_read_back_[index] = true;
  }

  Operand operand_for(const Binding& binding, bool on_host) {
    Operand operand{Image(), HostImage(), &no_numbers_};
    if (binding.slot >= 0 && holds_numbers(binding.slot)) {
      operand.numbers = &values_.changing_numbers(binding.slot);
    } else if (on_host) {
      operand.host_image = slots_.host_image(binding);
    } else {
      operand.image = slots_.image(binding);
    }
    return operand;
  }

  void run(const Call& call, const CallMaker& make_call) {
    Operands operands{call.on_host, {}, {}};
    for (const Binding& read : call.reads) operands.reads.push_back(operand_for(read, call.on_host));
    for (const Transfer& start : call.starts) {
      if (call.on_host) {
        copy_on_host(start);
      } else {
        copy_on_device(start);
      }
    }
    for (const Binding& result : call.results) {
      if (call.on_host) {
        slots_.for_overwriting_on_host(result.slot);
      } else {
        slots_.for_overwriting(result.slot);
      }
      operands.results.push_back(operand_for(result, call.on_host));
    }
    make_call(call.index, operands);
    for (size_t i = 0; i < call.results.size(); ++i) {
      const int slot = call.results[i].slot;
      if (holds_numbers(slot)) {
        values_.changing_numbers(slot);
      } else if (!call.results[i].is_part && call.on_host) {
        slots_.keep_on_host(slot, operands.results[i].host_image);
      } else if (!call.results[i].is_part) {
        slots_.keep(slot, operands.results[i].image);
      }
    }
  }

  Program program_;
  Device& device_;
  Slots<Device> slots_;
  Values& values_;
  bool is_unfinished_ = false;  // The last run has thrown.
  std::vector<bool> has_read_back_;
  std::vector<typename Device::Kernel> kernels_;
  std::vector<HostTable> tables_;
  std::vector<double> no_numbers_;
  // A launch's arguments. They are members so that it allocates nothing.
  std::vector<ImageArgument<Image>> images_;
  std::vector<NumberArgument> numbers_;
};

}  // namespace runtime
}  // namespace tapibench
