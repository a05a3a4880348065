#include "harness/lanes/dual_buffer.hpp"

#include <algorithm>
#include <array>

namespace tapibench::lanes {

DualBuffer::DualBuffer(spec::Usage wanted) {
  constexpr std::array kFlags = {cv::USAGE_DEFAULT, cv::USAGE_ALLOCATE_DEVICE_MEMORY,
                                 cv::USAGE_ALLOCATE_HOST_MEMORY, cv::USAGE_ALLOCATE_SHARED_MEMORY};
  usage = kFlags.at(static_cast<size_t>(wanted));
  drop_device();
}

void DualBuffer::transfer(Side side) {
  const bool borrowed = device.u != nullptr && device.u->tempUMat();
  if (side == Side::kDevice && borrows) {
    device.release();
    device = host.getUMat(cv::ACCESS_RW, usage);
  } else if (side == Side::kDevice) {
    host.copyTo(device);
  } else if (borrowed) {
    device.getMat(cv::ACCESS_READ)
        .copyTo(host);  // Mapping updates the borrowed Mat, so nothing is copied again.
  } else {
    device.copyTo(host);
  }
  on_host = on_device = true;
}

void DualBuffer::drop_device() {
  device = cv::UMat(usage);
  on_device = false;
}

void DualBuffer::copy_from(const DualBuffer& other) {
  if (other.on_device) {
    other.device.copyTo(device);
  } else {
    other.host.copyTo(host);
  }
  scalar = other.scalar;
  lists = other.lists;
  written(other.on_device ? Side::kDevice : Side::kHost);
}

void DualBuffer::mirror_scalar() {
  scalar = {};
  std::copy_n(host.ptr<double>(), std::min<size_t>(host.total(), 4), scalar.val);
  if (one_number) scalar = cv::Scalar::all(scalar[0]);
}

void DualBuffer::mirror_if_numbers(const spec::Buffer& input) {
  if (input.holds != ops::Holds::kScalars) return;
  one_number = input.writer->one_number;
  mirror_scalar();
}

uint64_t DualBuffer::bytes() const {
  return (host.empty() || host.isSubmatrix() ? 0 : host.total() * host.elemSize()) +
         (device.empty() || device.isSubmatrix() ? 0 : device.total() * device.elemSize());
}

}  // namespace tapibench::lanes
