#include "watch/binding/opencl_device.hpp"

#include <array>
#include <utility>

#include "watch/binding/staging_area.hpp"

namespace tapibench::binding {

namespace {

using Place = std::array<size_t, 3>;
constexpr Place kStart{};

thread_local OpenClDevice* device_in_use = nullptr;

runtime::Layout unpadded(runtime::Layout layout) {
  layout.padding = runtime::Padding::kNone;
  return layout;
}

size_t row_bytes_of(const runtime::Layout& shape) { return static_cast<size_t>(shape.row_bytes()); }
Place region_of(const runtime::Layout& shape) {
  return {row_bytes_of(shape), static_cast<size_t>(shape.rows), 1};
}
Place corner_of(const OpenClDevice::Image& image) {
  return {image.offset % image.step, image.offset / image.step, 0};
}
char* row_of(const OpenClDevice::HostImage& image, int y) {
  return image.storage.get() + image.offset + y * image.step;
}

}  // namespace

OpenClDevice::InUse::InUse(OpenClDevice& device) : earlier_(std::exchange(device_in_use, &device)) {}

OpenClDevice::InUse::~InUse() {
  TAPIBENCH_CL(clFinish)(std::exchange(device_in_use, earlier_)->queue_.get());
}

void OpenClDevice::finish() const {
  require_success(TAPIBENCH_CL(clFinish)(queue_.get()), "finish its work");
}

void OpenClDevice::Kernel::build(runtime::Binaries /*binaries*/) {
  if (kernel_) return;
  Context& context = device_in_use->context_;
  cl_int status = CL_SUCCESS;
  cl_kernel made = TAPIBENCH_CL(clCreateKernel)(context.program_of(source_), name_.c_str(), &status);
  require_success(status, "make a kernel");
  kernel_.reset(made, TAPIBENCH_CL(clReleaseKernel));
  size_t most = group_size_;
  TAPIBENCH_CL(clGetKernelWorkGroupInfo)
  (made, context.device(), CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr);
  while (group_size_ > 1 && group_size_ > most) group_size_ /= 2;
}

void OpenClDevice::Kernel::launch(size_t groups, const std::vector<runtime::ImageArgument<Image>>& images,
                                  const std::vector<runtime::NumberArgument>& numbers) {
  build(runtime::Binaries::kNotKept);
  cl_uint next = 0;
  const auto set = [&](auto value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    require_success(TAPIBENCH_CL(clSetKernelArg)(kernel_.get(), next++, sizeof value, &value),
                    "set an argument");
  };
  for (const runtime::ImageArgument<Image>& argument : images) {
    set(argument.image->storage->handle());
    if (!argument.has_place) continue;
    set(static_cast<int>(argument.image->step));
    set(static_cast<int>(argument.image->offset));
  }
  for (const runtime::NumberArgument& number : numbers) {
    if (number.type == runtime::Type::kDouble) {
      set(number.value);
    } else if (number.type == runtime::Type::kFloat) {
      set(static_cast<float>(number.value));
    } else {
      set(static_cast<int>(number.value));
    }
  }
  // A smaller work-group gives the same result, and may fit where the planned one does not.
  cl_int status = CL_SUCCESS;
  for (size_t group_size = group_size_; group_size > 0; group_size /= 2) {
    const size_t items = groups * group_size;
    status = TAPIBENCH_CL(clEnqueueNDRangeKernel)(device_in_use->queue_.get(), kernel_.get(), 1, nullptr,
                                                  &items, &group_size, 0, nullptr, nullptr);
    if (status != CL_SUCCESS) continue;
    group_size_ = group_size;
    return;
  }
  require_success(status, "launch a kernel");
}

OpenClDevice::Image OpenClDevice::allocate(const Layout& layout) {
  Image image{nullptr, 0, row_bytes_of(layout), unpadded(layout)};
  const size_t bytes = layout.bytes();
  const auto fits = [&](const std::shared_ptr<Buffer>& buffer) {
    return buffer.use_count() == 1 && buffer->bytes() >= bytes && buffer->bytes() / 4 <= bytes;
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

OpenClDevice::HostImage OpenClDevice::allocate_on_host(const Layout& layout) {
  const Layout shape = unpadded(layout);
  const auto bytes = std::make_shared<std::vector<char>>(shape.bytes());
  return {{bytes, bytes->data()}, 0, row_bytes_of(shape), shape};
}

void OpenClDevice::retire(const Image& image) {
  constexpr size_t kMostRetired = 8;
  if (!image.storage || std::count(retired_.begin(), retired_.end(), image.storage) > 0) return;
  if (retired_.size() == kMostRetired) retired_.erase(retired_.begin());
  retired_.push_back(image.storage);
}

bool OpenClDevice::can_address(const Image& image, size_t alignment, bool must_be_whole) {
  return !(must_be_whole && image.is_part) && (image.step | image.offset) % alignment == 0 &&
         image.offset + image.step * image.shape.rows < INT_MAX;
}

/// It does not block, since NVIDIA's driver would serve no other thread meanwhile.
void OpenClDevice::queue_transfer(const Image& image, char* on_host, size_t step, bool is_upload) const {
  const auto move_bytes = [&](auto function) {
    return function(queue_.get(), image.storage->handle(), CL_FALSE, image.offset, image.shape.bytes(),
                    on_host, 0, nullptr, nullptr);
  };
  const auto move_rows = [&](auto function) {
    return function(queue_.get(), image.storage->handle(), CL_FALSE, corner_of(image).data(), kStart.data(),
                    region_of(image.shape).data(), image.step, 0, step, 0, on_host, 0, nullptr, nullptr);
  };
  const bool is_dense = step == row_bytes_of(image.shape) && step == image.step;
  if (is_upload) {
    require_success(is_dense ? move_bytes(TAPIBENCH_CL(clEnqueueWriteBuffer))
                             : move_rows(TAPIBENCH_CL(clEnqueueWriteBufferRect)),
                    "upload an image");
  } else {
    require_success(is_dense ? move_bytes(TAPIBENCH_CL(clEnqueueReadBuffer))
                             : move_rows(TAPIBENCH_CL(clEnqueueReadBufferRect)),
                    "download an image");
  }
  require_success(TAPIBENCH_CL(clFlush)(queue_.get()), "start a transfer");
}

void OpenClDevice::move(const Image& image, char* on_host, size_t step, bool is_upload) const {
  if (image.shape.bytes() == 0) return;
  const auto queue = [&](char* start, size_t own_step, int first, int end) {
    queue_transfer(part_of(image, 0, first, image.shape.cols, end - first), start + first * own_step,
                   own_step, is_upload);
  };
  context_.staging().move(
      {{on_host, step, row_bytes_of(image.shape), image.shape.rows}, is_upload, queue, [&] { finish(); }});
}

void OpenClDevice::upload(const HostImage& from, Image& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate(from.shape);
  // A caller's memory stays as it is until the queue is idle, so a table need not be waited for.
  if (from.storage.use_count() == 0 && from.shape.bytes() > 0 &&
      runtime::StagingChoice::is_too_small(from.shape.bytes()))
    return queue_transfer(to, row_of(from, 0), from.step, true);
  move(to, row_of(from, 0), from.step, true);
}

void OpenClDevice::download(const Image& from, HostImage& to) const {
  if (!to.shape.has_shape_of(from.shape)) to = allocate_on_host(from.shape);
  move(from, row_of(to, 0), to.step, false);
}

void OpenClDevice::upload_bytes(const void* bytes, Image& image) const {
  move(image, static_cast<char*>(const_cast<void*>(bytes)), row_bytes_of(image.shape), true);
}

const void* OpenClDevice::download_bytes(const Image& image) {
  download(image, downloaded_);
  return row_of(downloaded_, 0);
}

void OpenClDevice::copy(const Image& from, Image& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate(from.shape);
  if (from.shape.bytes() == 0 || is_same(from, to)) return;
  require_success(TAPIBENCH_CL(clEnqueueCopyBufferRect)(queue_.get(), from.storage->handle(),
                                                        to.storage->handle(), corner_of(from).data(),
                                                        corner_of(to).data(), region_of(from.shape).data(),
                                                        from.step, 0, to.step, 0, 0, nullptr, nullptr),
                  "copy an image");
}

void OpenClDevice::copy(const HostImage& from, HostImage& to) {
  if (!to.shape.has_shape_of(from.shape)) to = allocate_on_host(from.shape);
  for (int y = 0; y < from.shape.rows; ++y)
    std::memmove(row_of(to, y), row_of(from, y), row_bytes_of(from.shape));
}

void OpenClDevice::zero(Image& image) const {
  upload_bytes(std::vector<char>(image.shape.bytes()).data(), image);
}

void OpenClDevice::zero(HostImage& image) {
  for (int y = 0; y < image.shape.rows; ++y) std::memset(row_of(image, y), 0, row_bytes_of(image.shape));
}

}  // namespace tapibench::binding
