#pragma once

// Runs a program. The lanes and every exported class use this one executor, so what is timed is what is
// shipped. It reaches the hardware through a Device, which has:
//
//     Image                                   A handle, cheap to copy. A new one is empty.
//     Kernel(name, source, group_size)        With build(), and launch(groups, images, numbers).
//     Image allocate(layout)
//     void retire(image)                      The executor drops it, though queued work may still use it.
//     Layout shape_of(image)                  With no padding; with no columns if it is empty.
//     Image part_of(image, x, y, cols, rows)
//     bool is_same(a, b)
//     bool can_address(image, alignment, must_be_whole)
//     void copy(from, to)                     It gives `to` another shape if need be.
//     void zero(image)
//     void upload(bytes, image)
//     const void* download(image)             It waits. The bytes last until the next transfer.
//     void refuse(message)                    It throws.

#include <functional>
#include <memory>

#include "runtime/host_table.hpp"
#include "runtime/read_back.hpp"

namespace tapibench {
namespace runtime {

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

template <class Device>
class Executor {
 public:
  using Image = typename Device::Image;

  // What a call that is left to OpenCV reads and writes, in the order of the graph's call.
  struct Operand {
    Image image;
    std::vector<double>* numbers;
  };
  struct Operands {
    std::vector<Operand> reads;
    std::vector<Operand> results;
  };
  using CallMaker = std::function<void(int index, Operands&)>;

  // Allocates and builds nothing yet. The device must outlive it.
  Executor(Program program, Device& device)
      : program_(std::move(program)),
        device_(device),
        slots_(program_.slots.size()),
        values_(program_.formulas.size()),
        has_read_back_(program_.read_backs.size()) {
    for (const Launch& launch : program_.launches)
      kernels_.emplace_back(launch.name, program_.sources[launch.source], launch.group_size);
    for (const Fill& fill : program_.fills) tables_.emplace_back(program_.formulas, fill.formulas);
  }
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() {
    for (const Held& held : slots_) device_.retire(held.own);
  }

  const Program& program() const { return program_; }
  // Builds a kernel ahead of its first launch. Different threads may build different ones.
  void build(size_t launch) { kernels_[launch].build(); }

  const std::vector<double>& numbers(int slot) const { return slots_[slot].numbers; }
  void set_numbers(int slot, const std::vector<double>& numbers) {
    std::vector<double>& held = slots_[slot].numbers;
    const size_t bytes = numbers.size() * sizeof(double);
    if (held.size() == numbers.size() && (bytes == 0 || std::memcmp(held.data(), numbers.data(), bytes) == 0))
      return;
    held = numbers;
    has_values_ = false;
  }
  // Once every input has its numbers: throws if OpenCV would refuse them. Whatever needs a size calls this.
  void check_inputs() {
    if (has_values_) return;
    for (size_t id = 0; id < values_.size(); ++id) values_[id] = evaluate(program_.formulas[id]);
    for (const Check& check : program_.input_checks) run(check);
    has_values_ = true;
  }
  Layout layout(int slot) {
    check_inputs();
    const Slot& planned = program_.slots[slot];
    Layout found;
    found.cols = whole(planned.cols);
    found.rows = whole(planned.rows);
    found.pixel = planned.pixel;
    found.padding = planned.padding;
    return found;
  }

  // The slot's image as it is now.
  const Image& image(int slot) const { return slots_[slot].is_lent ? slots_[slot].lent : slots_[slot].own; }
  Image image(const Binding& binding) {
    if (binding.slot < 0) return Image();
    if (!binding.is_part) return image(binding.slot);
    check_inputs();
    return device_.part_of(image(binding.slot), whole(binding.x), whole(binding.y), whole(binding.cols),
                           whole(binding.rows));
  }
  // The slot's image, in the size that it now needs, for writing into.
  Image& fitted(int slot) {
    Held& held = slots_[slot];
    if (program_.slots[slot].kind == Slot::Kind::kImage) {
      const Layout wanted = layout(slot);
      if (held.is_lent && !held.lent_shape.has_shape_of(wanted)) take_back(held);
      if (!held.is_lent && !held.own_layout.has_shape_of(wanted)) allocate(slot, wanted);
    }
    return held.is_lent ? held.lent : held.own;
  }
  // Allocates each image whose size is fixed, even where another is lent in its place for now.
  void allocate_fixed_images() {
    for (int slot = 0; slot < static_cast<int>(slots_.size()); ++slot) {
      if (has_fixed_size(slot) && !slots_[slot].own_layout.has_shape_of(layout(slot)))
        allocate(slot, layout(slot));
    }
  }
  bool has_fixed_size(int slot) const {
    const Slot& planned = program_.slots[slot];
    const auto is_fixed = [&](int side) {
      return program_.formulas[side].code == Opcode::kConstant && program_.formulas[side].constant > 0;
    };
    return planned.kind == Slot::Kind::kImage && is_fixed(planned.cols) && is_fixed(planned.rows);
  }
  // After an open image has been written: its size becomes the slot's numbers.
  void measure(int slot) {
    if (program_.slots[slot].kind != Slot::Kind::kOpenImage) return;
    const Layout shape = device_.shape_of(image(slot));
    set_numbers(slot, {static_cast<double>(shape.cols), static_cast<double>(shape.rows)});
  }

  // Uses `image` as the slot's storage until the frame ends. Returns false if its layout does not suit.
  bool lend(int slot, const Image& image) {
    const Slot& planned = program_.slots[slot];
    Layout shape = device_.shape_of(image);
    shape.padding = planned.padding;
    if (shape.cols == 0 || planned.padding == Padding::kToBlocks || shape.stored_cols() != shape.cols ||
        !device_.can_address(image, shape.alignment(), planned.is_seen_by_calls))
      return false;
    slots_[slot].lent = image;
    slots_[slot].lent_shape = shape;
    slots_[slot].is_lent = true;
    lent_slots_.push_back(slot);
    return true;
  }
  void copy_into(int slot, const Image& from) {
    take_back(slots_[slot]);
    if (program_.slots[slot].kind == Slot::Kind::kImage) require_shape(slot, from);
    Image target = fitted(slot);
    device_.copy(from, target);
    keep(slot, target);
    slots_[slot].is_blank = false;
  }
  void share_or_copy(int slot, const Image& from) {
    if (program_.slots[slot].kind == Slot::Kind::kImage) require_shape(slot, from);
    if (!lend(slot, from)) copy_into(slot, from);
    measure(slot);
  }
  void drop_open_image(int slot) {
    if (program_.slots[slot].kind == Slot::Kind::kOpenImage) keep(slot, Image());
  }

  // Before the set-up runs, or runs again.
  void restart() {
    has_read_back_.assign(has_read_back_.size(), false);
    clear_histograms();
  }
  void run(size_t first_step, size_t end_step, const CallMaker& make_call) {
    if (is_unfinished_) clear_histograms();
    is_unfinished_ = true;
    for (size_t i = first_step; i < end_step; ++i) {
      check_inputs();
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
      if (state.next_slot < 0) continue;
      std::swap(slots_[state.slot].own, slots_[state.next_slot].own);
      std::swap(slots_[state.slot].own_layout, slots_[state.next_slot].own_layout);
      measure(state.slot);
    }
  }
  void take_back_lent_images() {
    for (const int slot : lent_slots_) take_back(slots_[slot]);
    lent_slots_.clear();
  }
  // Goes on from the set-up and the states of another program of the same pipeline.
  void take_over_from(Executor& other) {
    for (const Carried& mine : program_.carried) {
      for (const Carried& theirs : other.program_.carried) {
        if (mine.value != theirs.value) continue;
        if (program_.slots[mine.slot].kind == Slot::Kind::kHost) {
          set_numbers(mine.slot, other.numbers(theirs.slot));
        } else {
          copy_into(mine.slot, other.image(theirs.slot));
        }
      }
    }
  }

 private:
  struct Held {
    std::vector<double> numbers;
    Image own;
    Layout own_layout;
    bool is_blank = false;  // Its own image is known to be all zeros.
    bool is_lent = false;
    Image lent;
    Layout lent_shape;
  };

  int whole(int formula) const { return static_cast<int>(values_[formula]); }

  // A number that a later step gives is not there yet, and stands as 0. Nothing uses it until then.
  double evaluate(const Formula& formula) const {
    const auto operand = [&](int id) { return id < 0 ? 0 : values_[id]; };
    if (is_arithmetic(formula.code))
      return apply(formula.code, formula.type, operand(formula.a), operand(formula.b), operand(formula.c));
    if (formula.code != Opcode::kNumber || formula.slot < 0) return formula.constant;
    const std::vector<double>& held = numbers(formula.slot);
    const double number = static_cast<size_t>(formula.element) < held.size() ? held[formula.element] : 0;
    return formula.type == Type::kInt ? nearest_int(number) : number;
  }

  static void take_back(Held& held) {
    held.lent = Image();
    held.is_lent = false;
  }

  // A histogram's reader clears it for the next frame, so this is needed only if that has not run.
  void clear_histograms() {
    for (size_t slot = 0; slot < slots_.size(); ++slot) {
      if (program_.slots[slot].starts_blank) upload_zeros(slots_[slot]);
    }
  }

  // Device::zero may build a kernel for each new size, so this uploads instead.
  void upload_zeros(Held& held) {
    const std::vector<char> zeros(held.own_layout.bytes());
    if (!zeros.empty()) device_.upload(zeros.data(), held.own);
  }

  void allocate(int slot, const Layout& wanted) {
    const Slot& planned = program_.slots[slot];
    Held& held = slots_[slot];
    if (wanted.cols < 1 || wanted.rows < 1) device_.refuse("'" + planned.name + "' would be empty");
    const bool varies =
        planned.padding != Padding::kNone || program_.formulas[planned.rows].code != Opcode::kConstant;
    if (varies && wanted.bytes() >= INT_MAX)
      device_.refuse("'" + planned.name + "' would take 2 GB or more, which its kernels cannot address");
    device_.retire(held.own);
    held.own = device_.allocate(wanted);
    held.own_layout = wanted;
    held.is_blank = false;
    if (planned.starts_blank) upload_zeros(held);
    if (!planned.content.empty()) device_.upload(planned.content.data(), held.own);
  }

  void require_shape(int slot, const Image& image) {
    if (!device_.shape_of(image).has_shape_of(layout(slot)))
      device_.refuse("'" + program_.slots[slot].name +
                     "' does not have the size and type that it was compiled for");
  }

  // Takes an image that was given out for writing, and that the writer may have replaced.
  void keep(int slot, const Image& written) {
    Held& held = slots_[slot];
    if (!device_.is_same(written, image(slot))) {
      if (program_.slots[slot].kind == Slot::Kind::kImage) require_shape(slot, written);
      take_back(held);
      device_.retire(held.own);
      held.own = written;
    }
    measure(slot);
  }

  void run(const Check& check) {
    if (values_[check.condition] == 0) device_.refuse(check.message);
  }

  void launch(size_t index) {
    const Launch& planned = program_.launches[index];
    images_.clear();
    for (const Launch::Image& image : planned.images)
      images_.push_back({&fitted(image.slot), image.is_written, image.has_place});
    numbers_.clear();
    for (const int id : planned.numbers) numbers_.push_back({program_.formulas[id].type, values_[id]});
    kernels_[index].launch(whole(planned.groups), images_, numbers_);
  }

  void fill(size_t index) {
    const Fill& planned = program_.fills[index];
    if (program_.slots[planned.slot].kind == Slot::Kind::kHost) {
      std::vector<double> numbers;
      for (const int id : planned.formulas) numbers.push_back(values_[id]);
      return set_numbers(planned.slot, numbers);
    }
    const Layout wanted = layout(planned.slot);
    if (!tables_[index].is_stale(values_, wanted)) return;
    Image& table = fitted(planned.slot);
    device_.upload(tables_[index].compute(program_.formulas, values_, wanted).data(), table);
    tables_[index].mark_fresh(values_, wanted);
  }

  void run(const Transfer& transfer) {
    const Image from = image(transfer.from);
    const bool gives_zeros =
        transfer.from.slot < 0 || (transfer.way == Transfer::Way::kShareOrZeros &&
                                   !device_.shape_of(from).has_shape_of(layout(transfer.to)));
    if (!gives_zeros && transfer.way != Transfer::Way::kCopy) return share_or_copy(transfer.to, from);
    if (gives_zeros && transfer.way == Transfer::Way::kShareOrZeros) return blank_own_image(transfer.to);
    // The slot is the result of the call that follows, and may be a caller's image.
    Image target = fitted(transfer.to);
    gives_zeros ? device_.zero(target) : device_.copy(from, target);
    keep(transfer.to, target);
  }

  // For a slot that nothing else writes.
  void blank_own_image(int slot) {
    take_back(slots_[slot]);
    fitted(slot);
    if (!slots_[slot].is_blank) upload_zeros(slots_[slot]);
    slots_[slot].is_blank = true;
  }

  void read_back(size_t index) {
    const ReadBack& planned = program_.read_backs[index];
    if (planned.is_once && has_read_back_[index]) return;
    const Image from = image(planned.from);
    set_numbers(planned.to, numbers_in(device_.download(from), device_.shape_of(from), planned.way));
    has_read_back_[index] = true;
  }

  void run(const Call& call, const CallMaker& make_call) {
    const auto operand = [&](const Binding& binding) {
      return Operand{image(binding), binding.slot < 0 ? &no_numbers_ : &slots_[binding.slot].numbers};
    };
    Operands operands;
    for (const Binding& read : call.reads) operands.reads.push_back(operand(read));
    for (const Binding& result : call.results) {
      fitted(result.slot);
      operands.results.push_back(operand(result));
    }
    make_call(call.index, operands);
    for (size_t i = 0; i < call.results.size(); ++i) {
      const Binding& result = call.results[i];
      if (program_.slots[result.slot].kind == Slot::Kind::kHost) {
        has_values_ = false;
      } else if (!result.is_part) {
        keep(result.slot, operands.results[i].image);
      }
    }
  }

  Program program_;
  Device& device_;
  std::vector<Held> slots_;
  std::vector<int> lent_slots_;
  std::vector<double> values_;  // Of the formulas.
  bool has_values_ = false;     // No number has changed since they were computed.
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
