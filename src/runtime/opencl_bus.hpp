#pragma once

// Moves pixels between pinned memory and a UMat, on the calling thread's queue.
//
// OpenCV's own transfers are blocking calls. NVIDIA's driver serves no other thread during one, so nothing
// would overlap them. Where OpenCV's pointers to the driver can be had, a transfer is only queued here, and
// the caller finishes the queue.

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

namespace tapibench {
namespace runtime {

#if defined(__ELF__) && !defined(TAPIBENCH_PORTABLE_LAUNCH)
using MoveBytes = int (*)(void*, void*, unsigned, size_t, size_t, void*, unsigned, const void*, void*);
using MoveRows = int (*)(void*, void*, unsigned, const size_t*, const size_t*, const size_t*, size_t, size_t,
                         size_t, size_t, void*, unsigned, const void*, void*);
extern MoveBytes write_bytes __asm__("clEnqueueWriteBuffer_pfn") __attribute__((weak));
extern MoveBytes read_bytes __asm__("clEnqueueReadBuffer_pfn") __attribute__((weak));
extern MoveRows write_rows __asm__("clEnqueueWriteBufferRect_pfn") __attribute__((weak));
extern MoveRows read_rows __asm__("clEnqueueReadBufferRect_pfn") __attribute__((weak));
extern int (*flush_queue)(void*) __asm__("clFlush_pfn") __attribute__((weak));

// Returns false if OpenCV must make the transfer, as it must while it has the pixels on the host.
inline bool queue_transfer(const cv::UMat& image, const cv::Mat& pinned, bool is_upload, bool blocks) {
  if (&flush_queue == nullptr || image.u->handle == nullptr || image.u->refcount > 0 ||
      image.u->deviceCopyObsolete() || image.u->tempUMat())
    return false;
  void* const queue = cv::ocl::Queue::getDefault().ptr();
  void* const memory = image.handle(is_upload ? cv::ACCESS_WRITE : cv::ACCESS_READ);
  const size_t corner[] = {image.offset % image.step[0], image.offset / image.step[0], 0};
  const size_t start[] = {0, 0, 0};
  const size_t region[] = {image.cols * image.elemSize(), static_cast<size_t>(image.rows), 1};
  const int status =
      image.isContinuous() && pinned.isContinuous()
          ? (is_upload ? write_bytes : read_bytes)(queue, memory, blocks, image.offset, region[0] * region[1],
                                                   pinned.data, 0, nullptr, nullptr)
          : (is_upload ? write_rows : read_rows)(queue, memory, blocks, corner, start, region, image.step[0],
                                                 0, pinned.step[0], 0, pinned.data, 0, nullptr, nullptr);
  return status == 0 && (blocks || flush_queue(queue) == 0);
}
#else
inline bool queue_transfer(const cv::UMat&, const cv::Mat&, bool, bool) { return false; }
#endif

}  // namespace runtime
}  // namespace tapibench
