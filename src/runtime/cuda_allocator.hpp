#pragma once

// On CUDA a UMat is only a handle: this allocator gives it CUDA's memory, and makes its copies. So OpenCV
// needs no OpenCL, and no CUDA module.

#include "runtime/cuda_queue.hpp"

namespace tapibench {
namespace runtime {

// A UMatData's `handle` is the address. Its `userdata` is the cuda::Memory, unless that is a caller's.
class CudaAllocator : public cv::MatAllocator {
 public:
  static CudaAllocator& instance() {
    static CudaAllocator* const made = new CudaAllocator();
    return *made;
  }
  static bool has_made(const cv::UMat& image) {
    return image.u != nullptr && image.u->currAllocator == &instance();
  }

  // OpenCV falls back to the host's memory when an allocator throws, so a failed allocation is found here.
  static char* memory_of(const cv::UMat& image) {
    if (!has_made(image)) CV_Error(cv::Error::StsNoMem, "the CUDA device has no memory for an image");
    return static_cast<char*>(image.u->handle);
  }

  // A UMat of memory that stays its owner's.
  static cv::UMat borrow(void* start, cv::Size size, int type, size_t step) {
    const size_t row_bytes = size.width * static_cast<size_t>(CV_ELEM_SIZE(type));
    // OpenCV has no constructor for this.
    cv::UMat image(0, 0, type);
    image.flags = cv::Mat(size, type, start, size.height > 1 ? step : row_bytes).flags;
    image.dims = 2;
    image.rows = image.size[0] = size.height;
    image.cols = image.size[1] = size.width;
    image.step[0] = size.height > 1 ? step : row_bytes;
    image.step[1] = CV_ELEM_SIZE(type);
    image.allocator = &instance();
    image.u = instance().data_at(start, image.step[0] * (size.height - 1) + row_bytes);
    image.u->flags = cv::UMatData::USER_ALLOCATED;
    image.addref();
    return image;
  }

  cv::UMatData* allocate(int dims, const int* sizes, int type, void* /*data*/, size_t* step,
                         cv::AccessFlag /*flags*/, cv::UMatUsageFlags /*usage*/) const override {
    size_t bytes = CV_ELEM_SIZE(type);
    for (int axis = dims - 1; axis >= 0; --axis) {
      step[axis] = bytes;
      bytes *= sizes[axis];
    }
    cuda::Memory* const memory =
        with_opencv_errors([&] { return new cuda::Memory(bytes, cuda::Side::kDevice); });
    cv::UMatData* const data = data_at(memory->start(), bytes);
    data->userdata = memory;
    return data;
  }
  bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                cv::UMatUsageFlags /*usage*/) const override {
    return true;
  }
  void deallocate(cv::UMatData* data) const override {
    if (data->userdata != nullptr) CudaQueue::finish_bound();  // It may be holding launches back.
    delete static_cast<cuda::Memory*>(data->userdata);
    delete data;
  }
  void map(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/) const override {
    CV_Error(cv::Error::StsNotImplemented, "an image in CUDA's memory cannot be mapped");
  }

  void upload(cv::UMatData* to, const void* from, int dims, const size_t* sizes, const size_t* offsets,
              const size_t* steps, const size_t* from_steps) const override {
    move(rows_in(to, dims, offsets, steps), {static_cast<char*>(const_cast<void*>(from)), from_steps[0]},
         dims, sizes, true);
  }
  void download(cv::UMatData* from, void* to, int dims, const size_t* sizes, const size_t* offsets,
                const size_t* steps, const size_t* to_steps) const override {
    move({static_cast<char*>(to), to_steps[0]}, rows_in(from, dims, offsets, steps), dims, sizes, true);
  }
  void copy(cv::UMatData* from, cv::UMatData* to, int dims, const size_t* sizes, const size_t* from_offsets,
            const size_t* from_steps, const size_t* to_offsets, const size_t* to_steps,
            bool waits) const override {
    move(rows_in(to, dims, to_offsets, to_steps), rows_in(from, dims, from_offsets, from_steps), dims, sizes,
         waits);
  }

 private:
  cv::UMatData* data_at(void* start, size_t bytes) const {
    cv::UMatData* const data = new cv::UMatData(this);
    data->handle = start;
    data->size = bytes;
    return data;
  }
  // OpenCV gives the last axis in bytes. OpenCV 5's histograms have no other.
  static cuda::Rows rows_in(const cv::UMatData* data, int dims, const size_t* offsets, const size_t* steps) {
    CV_Assert(dims == 1 || dims == 2);
    const size_t rows_above = dims == 2 ? offsets[0] : 0;
    return {static_cast<char*>(data->handle) + rows_above * steps[0] + offsets[dims - 1], steps[0]};
  }
  static void move(const cuda::Rows& to, const cuda::Rows& from, int dims, const size_t* sizes, bool waits) {
    with_opencv_errors([&] {
      CudaQueue::current_stream().copy(to, from, sizes[dims - 1], dims == 2 ? sizes[0] : 1);
      if (waits) CudaQueue::current_stream().finish();
    });
  }
};

}  // namespace runtime
}  // namespace tapibench
