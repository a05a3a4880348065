#include "watch/binding/device.hpp"

#include <cstring>
#include <utility>

#include "watch/binding/staging_area.hpp"

namespace tapibench::binding {

namespace {

thread_local Device* device_in_use = nullptr;

runtime::Layout unpadded(runtime::Layout layout) {
  layout.padding = runtime::Padding::kNone;
  return layout;
}

size_t row_bytes_of(const runtime::Layout& shape) { return static_cast<size_t>(shape.row_bytes()); }
BufferRows rows_of(const Device::Image& image) { return {image.storage->handle(), image.offset, image.step}; }
char* row_of(const Device::HostImage& image, int y) {
  return image.storage.get() + image.offset + y * image.step;
}

}  // namespace

Device::InUse::InUse(Device& device, std::optional<void*> stream) : device_(device), earlier_(device_in_use) {
  device.queue_->begin(stream);
  device_in_use = &device;
}

Device::InUse::~InUse() {
  device_in_use = earlier_;
  try {
    if (has_ended_) return;
    leave_running();
    device_.queue_->finish();
  } catch (const std::runtime_error&) {  // Its call is throwing already.
  }
}

void Device::InUse::finish() {
  device_.queue_->finish();
  leave_running();
}

void Device::InUse::leave_running() {
  device_.queue_->end();
  has_ended_ = true;
}

void Device::Kernel::build(runtime::Binaries /*binaries*/) {
  if (!kernel_) kernel_ = device_in_use->queue_->build(name_, source_, group_size_);
}

void Device::Kernel::launch(size_t groups, const std::vector<runtime::ImageArgument<Image>>& images,
                            const std::vector<runtime::NumberArgument>& numbers) {
  build(runtime::Binaries::kNotKept);
  images_.clear();
  for (const runtime::ImageArgument<Image>& argument : images)
    images_.push_back({rows_of(*argument.image), argument.has_place});
  kernel_->launch(groups, images_, numbers);
}

Device::Image Device::allocate(const Layout& layout) {
  Image image{nullptr, 0, row_bytes_of(layout), unpadded(layout)};
  const size_t bytes = layout.bytes();
  constexpr size_t kMostTimesTooLarge = 4;
  const auto fits = [&](const std::shared_ptr<Buffer>& buffer) {
    return buffer.use_count() == 1 && buffer->bytes() >= bytes &&
           buffer->bytes() / kMostTimesTooLarge <= bytes;
  };
  const auto spare = std::find_if(retired_.begin(), retired_.end(), fits);
  if (spare != retired_.end()) {
    image.storage = *spare;
    retired_.erase(spare);
  } else if (bytes > 0) {
    if (context_.allocated_bytes + bytes > most_bytes_)
      throw std::runtime_error("its images would take over a quarter of the device's memory");
    image.storage = std::make_shared<Buffer>(context_, bytes);
  }
  return image;
}

Device::HostImage Device::allocate_on_host(const Layout& layout) {
  const Layout shape = unpadded(layout);
  const auto bytes = std::make_shared<std::vector<char>>(shape.bytes());
  return {{bytes, bytes->data()}, 0, row_bytes_of(shape), shape};
}

void Device::retire(const Image& image) {
  constexpr size_t kMostRetired = 8;
  if (!image.storage || std::count(retired_.begin(), retired_.end(), image.storage) > 0) return;
  if (retired_.size() == kMostRetired) {
    if (device_in_use == this) queue_->finish();  // CUDA may be holding back a launch that uses it.
    retired_.erase(retired_.begin());
  }
  retired_.push_back(image.storage);
}

bool Device::can_address(const Image& image, size_t alignment, bool must_be_whole) {
  return !(must_be_whole && image.is_part) &&
         (image.step | image.offset | image.storage->address()) % alignment == 0 &&
         image.offset + image.step * image.shape.rows < INT_MAX;
}

void Device::move(const Image& image, char* on_host, size_t step, bool is_upload) const {
  if (image.shape.bytes() == 0) return;
  const auto queue = [&](char* start, size_t own_step, int first, int end) {
    const Image part = part_of(image, 0, first, image.shape.cols, end - first);
    queue_->transfer(rows_of(part), part.shape, start + first * own_step, own_step, is_upload);
  };
  context_.staging->move(
      {{on_host, step, row_bytes_of(image.shape), image.shape.rows}, is_upload, queue, [&] {
         queue_->finish();
       }});
}

void Device::upload(const HostImage& from, Image& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate(from.shape);
  // A caller's memory stays as it is until the queue is idle, so a table need not be waited for.
  if (from.storage.use_count() == 0 && from.shape.bytes() > 0 &&
      runtime::StagingChoice::is_too_small(from.shape.bytes()))
    return queue_->transfer(rows_of(to), to.shape, row_of(from, 0), from.step, true);
  move(to, row_of(from, 0), from.step, true);
}

void Device::download(const Image& from, HostImage& to) const {
  if (!to.shape.has_shape_of(from.shape)) to = allocate_on_host(from.shape);
  move(from, row_of(to, 0), to.step, false);
}

void Device::upload_bytes(const void* bytes, Image& image) const {
  move(image, static_cast<char*>(const_cast<void*>(bytes)), row_bytes_of(image.shape), true);
}

const void* Device::download_bytes(const Image& image) {
  download(image, downloaded_);
  return row_of(downloaded_, 0);
}

void Device::copy(const Image& from, Image& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate(from.shape);
  if (from.shape.bytes() == 0 || is_same(from, to)) return;
  queue_->copy(rows_of(from), rows_of(to), from.shape);
}

void Device::copy(const HostImage& from, HostImage& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate_on_host(from.shape);
  for (int y = 0; y < from.shape.rows; ++y)
    std::memmove(row_of(to, y), row_of(from, y), row_bytes_of(from.shape));
}

void Device::zero(Image& image) const { upload_bytes(std::vector<char>(image.shape.bytes()).data(), image); }

void Device::zero(HostImage& image) {
  for (int y = 0; y < image.shape.rows; ++y) std::memset(row_of(image, y), 0, row_bytes_of(image.shape));
}

}  // namespace tapibench::binding
