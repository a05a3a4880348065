#pragma once

// A program's storage. An image may lie on the device, on the host, or on both. It crosses only when a step
// needs it on the other side, so calls on the host share one transfer, and what only they touch never crosses
// at all. executor.hpp says what a Device is.

#include "runtime/values.hpp"

namespace tapibench {
namespace runtime {

template <class Device>
class Slots {
 public:
  using Image = typename Device::Image;
  using HostImage = typename Device::HostImage;

  // Allocates nothing yet. The program and the device must outlive it.
  Slots(const Program& program, Device& device)
      : values(program), program_(program), device_(device), held_(program.slots.size()) {}
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  ~Slots() {
    for (const Held& held : held_) device_.retire(held.own);
  }

  Values values;

  // Once every input has its numbers: throws if OpenCV would refuse them. Whatever needs a size calls this.
  void check_inputs() {
    if (const Check* const failed = values.refresh()) device_.refuse(failed->message);
  }
  Layout layout(int slot) {
    check_inputs();
    const Slot& planned = program_.slots[slot];
    Layout found;
    found.cols = values.whole(planned.cols);
    found.rows = values.whole(planned.rows);
    found.pixel = planned.pixel;
    found.padding = planned.padding;
    return found;
  }
  bool has_fixed_size(int slot) const {
    const Slot& planned = program_.slots[slot];
    const auto is_fixed = [&](int side) {
      return program_.formulas[side].code == Opcode::kConstant && program_.formulas[side].constant > 0;
    };
    return has_layout(slot) && is_fixed(planned.cols) && is_fixed(planned.rows);
  }
  bool is_on_device(int slot) const { return held_[slot].content != Content::kOnHost; }
  bool is_on_host(int slot) const { return held_[slot].content != Content::kOnDevice; }
  bool is_lent_on_host(int slot) const { return held_[slot].host_loan != HostLoan::kNone; }

  // On the device.

  // The slot's storage, whatever that holds.
  const Image& storage(int slot) const { return held_[slot].is_lent ? held_[slot].lent : held_[slot].own; }
  // Its content, for reading.
  const Image& image(int slot) {
    if (!is_on_device(slot)) {
      device_.upload(host_storage(slot), fit(slot));
      held_[slot].content = Content::kOnBoth;
    }
    return storage(slot);
  }
  Image image(const Binding& binding) {
    return binding.slot < 0 ? Image() : part_of(image(binding.slot), binding);
  }
  // The same for a kernel, which needs storage even for a slot that nothing has written.
  const Image& readable(int slot) {
    fit(slot);
    return image(slot);
  }
  // Its storage in the size that it now needs, for overwriting.
  Image& for_overwriting(int slot) {
    Held& held = held_[slot];
    held.content = Content::kOnDevice;
    if (held.host_loan == HostLoan::kContent) end_host_loan(held);
    return fit(slot);
  }
  // Its content, for changing.
  Image& for_changing(int slot) {
    image(slot);
    return for_overwriting(slot);
  }
  // Takes an image that was given out for writing, and that the writer may have replaced.
  void keep(int slot, const Image& written) {
    Held& held = held_[slot];
    if (!device_.is_same(written, storage(slot))) {
      require_shape(slot, device_.shape_of(written));
      end_loan(held);
      device_.retire(held.own);
      held.own = written;
    }
    measure(slot);
  }
  // Uses `image` as the slot's storage until the frame ends. Returns false if its layout does not suit.
  bool lend(int slot, const Image& image) {
    const Slot& planned = program_.slots[slot];
    Layout shape = device_.shape_of(image);
    shape.padding = planned.padding;
    if (shape.cols == 0 || planned.padding == Padding::kToBlocks || shape.stored_cols() != shape.cols ||
        !device_.can_address(image, shape.alignment(), planned.is_seen_by_calls))
      return false;
    Held& held = held_[slot];
    held.lent = image;
    held.lent_shape = shape;
    held.is_lent = true;
    held.content = Content::kOnDevice;
    lent_slots_.push_back(slot);
    return true;
  }
  void copy_into(int slot, const Image& from) {
    end_loan(held_[slot]);
    require_shape(slot, device_.shape_of(from));
    Image target = for_overwriting(slot);
    device_.copy(from, target);
    keep(slot, target);
    held_[slot].is_blank = false;
  }
  void share_or_copy(int slot, const Image& from) {
    require_shape(slot, device_.shape_of(from));
    if (!lend(slot, from)) copy_into(slot, from);
    measure(slot);
  }
  void drop_open_image(int slot) {
    if (program_.slots[slot].kind != Slot::Kind::kOpenImage) return;
    for_overwriting(slot);
    keep(slot, Image());
  }
  // For a slot that nothing else writes.
  void blank_own_image(int slot) {
    end_loan(held_[slot]);
    for_overwriting(slot);
    if (!held_[slot].is_blank) upload_zeros(held_[slot]);
    held_[slot].is_blank = true;
  }

  // On the host. These are as their namesakes above.

  const HostImage& host_storage(int slot) const {
    return is_lent_on_host(slot) ? held_[slot].lent_host : held_[slot].own_host;
  }
  const HostImage& host_image(int slot) {
    if (!is_on_host(slot)) {
      device_.download(storage(slot), fit_on_host(slot));
      held_[slot].content = Content::kOnBoth;
    }
    return host_storage(slot);
  }
  HostImage host_image(const Binding& binding) {
    return binding.slot < 0 ? HostImage() : part_of(host_image(binding.slot), binding);
  }
  HostImage& for_overwriting_on_host(int slot) {
    held_[slot].content = Content::kOnHost;
    return fit_on_host(slot);
  }
  void keep_on_host(int slot, const HostImage& written) {
    if (!device_.is_same(written, host_storage(slot))) {
      require_shape(slot, device_.shape_of(written));
      end_host_loan(held_[slot]);
      held_[slot].own_host = written;
    }
    measure(slot);
  }
  // `image` is the slot's content until the frame ends, and is only read. It may be on the device as well.
  void share_on_host(int slot, const HostImage& image, bool is_on_device_too) {
    require_shape(slot, device_.shape_of(image));
    start_host_loan(slot, image, HostLoan::kContent);
    held_[slot].content = is_on_device_too ? Content::kOnBoth : Content::kOnHost;
    measure(slot);
  }
  // `image` is its storage on the host until the frame ends.
  void lend_on_host(int slot, const HostImage& image) {
    start_host_loan(slot, image, HostLoan::kStorage);
    held_[slot].content = Content::kOnDevice;
  }

  // For all slots.

  size_t bytes_on_device() const {
    size_t bytes = 0;
    for (const Held& held : held_) bytes += device_.shape_of(held.own).bytes();
    return bytes;
  }
  // Allocates each image whose size is fixed, even where another is lent in its place for now.
  void allocate_fixed_images() {
    for (int slot = 0; slot < static_cast<int>(held_.size()); ++slot) {
      if (has_fixed_size(slot) && !held_[slot].own_layout.has_shape_of(layout(slot)))
        allocate(slot, layout(slot));
    }
  }
  // A histogram's reader clears it for the next frame, so this is needed only if that has not run.
  void clear_histograms() {
    for (size_t slot = 0; slot < held_.size(); ++slot) {
      if (program_.slots[slot].starts_blank) upload_zeros(held_[slot]);
    }
  }
  void take_back_lent_images() {
    for (const int slot : lent_slots_) {
      end_loan(held_[slot]);
      if (is_lent_on_host(slot)) held_[slot].content = Content::kOnDevice;
      end_host_loan(held_[slot]);
    }
    lent_slots_.clear();
  }
  // Neither may be lent.
  void swap(int slot, int other) {
    std::swap(held_[slot], held_[other]);
    measure(slot);
  }

  // After an open image has been written: its size becomes the slot's numbers.
  void measure(int slot) {
    if (program_.slots[slot].kind != Slot::Kind::kOpenImage) return;
    const Layout shape =
        is_on_device(slot) ? device_.shape_of(storage(slot)) : device_.shape_of(host_storage(slot));
    values.set_numbers(slot, {static_cast<double>(shape.cols), static_cast<double>(shape.rows)});
  }

 private:
  enum class Content { kOnDevice, kOnHost, kOnBoth };
  enum class HostLoan { kNone, kContent, kStorage };
  struct Held {
    Content content = Content::kOnDevice;
    Image own;
    Layout own_layout;
    bool is_blank = false;  // Its own image is known to be all zeros.
    bool is_lent = false;
    Image lent;
    Layout lent_shape;
    HostImage own_host;
    HostLoan host_loan = HostLoan::kNone;
    HostImage lent_host;
  };

  bool has_layout(int slot) const { return program_.slots[slot].kind == Slot::Kind::kImage; }

  template <class AnyImage>
  AnyImage part_of(const AnyImage& whole, const Binding& binding) {
    if (!binding.is_part) return whole;
    check_inputs();
    return device_.part_of(whole, values.whole(binding.x), values.whole(binding.y),
                           values.whole(binding.cols), values.whole(binding.rows));
  }

  Image& fit(int slot) {
    Held& held = held_[slot];
    if (has_layout(slot)) {
      const Layout wanted = layout(slot);
      if (held.is_lent && !held.lent_shape.has_shape_of(wanted)) end_loan(held);
      if (!held.is_lent && !held.own_layout.has_shape_of(wanted)) allocate(slot, wanted);
    }
    return held.is_lent ? held.lent : held.own;
  }

  HostImage& fit_on_host(int slot) {
    Held& held = held_[slot];
    const auto fits = [&](const HostImage& image) {
      return has_layout(slot) && device_.shape_of(image).has_shape_of(layout(slot));
    };
    if (held.host_loan == HostLoan::kStorage && fits(held.lent_host)) return held.lent_host;
    end_host_loan(held);
    if (has_layout(slot) && !fits(held.own_host)) held.own_host = device_.allocate_on_host(layout(slot));
    return held.own_host;
  }

  static void end_loan(Held& held) {
    held.lent = Image();
    held.is_lent = false;
  }
  void start_host_loan(int slot, const HostImage& image, HostLoan loan) {
    held_[slot].lent_host = device_.without_parent(image);
    held_[slot].host_loan = loan;
    lent_slots_.push_back(slot);
  }
  static void end_host_loan(Held& held) {
    if (held.host_loan != HostLoan::kNone) held.lent_host = HostImage();
    held.host_loan = HostLoan::kNone;
  }

  // Device::zero may build a kernel for each new size, so this uploads instead.
  void upload_zeros(Held& held) {
    const std::vector<char> zeros(held.own_layout.bytes());
    if (!zeros.empty()) device_.upload_bytes(zeros.data(), held.own);
  }

  void allocate(int slot, const Layout& wanted) {
    const Slot& planned = program_.slots[slot];
    Held& held = held_[slot];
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
    if (!planned.content.empty()) device_.upload_bytes(planned.content.data(), held.own);
  }

  void require_shape(int slot, const Layout& shape) {
    if (has_layout(slot) && !shape.has_shape_of(layout(slot)))
      device_.refuse("'" + program_.slots[slot].name +
                     "' does not have the size and type that it was compiled for");
  }

  const Program& program_;
  Device& device_;
  std::vector<Held> held_;
  std::vector<int> lent_slots_;
};

}  // namespace runtime
}  // namespace tapibench
