// Reads, writes, mappings, and copies and fills on the device.
#include "watch/tap/recorder.hpp"

using namespace tapibench::tap;

namespace {

auto moving(cl_mem buffer, size_t bytes, cl_bool blocking, cl_mem source = nullptr) {
  return [=](Record& record) {
    record.buffers = {handle_of(buffer), handle_of(source)};
    record.bytes = bytes;
    record.blocking = blocking != CL_FALSE;
  };
}

size_t volume(const size_t* region) { return region != nullptr ? region[0] * region[1] * region[2] : 0; }

}  // namespace

/// The call itself, with the place for its event left open.
#define PASS_ON(name, ...) \
  [&](cl_event* slot) { return TAPIBENCH_REAL(name)(queue, __VA_ARGS__, waits, wait_list, slot); }

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  return enqueue(Kind::kRead, event, PASS_ON(clEnqueueReadBuffer, buffer, blocking, offset, size, host),
                 moving(buffer, size, blocking));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* host, cl_uint waits, const cl_event* wait_list,
                            cl_event* event) {
  return enqueue(Kind::kWrite, event, PASS_ON(clEnqueueWriteBuffer, buffer, blocking, offset, size, host),
                 moving(buffer, size, blocking));
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row, size_t slice,
                               size_t host_row, size_t host_slice, void* host, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
  return enqueue(Kind::kRead, event,
                 PASS_ON(clEnqueueReadBufferRect, buffer, blocking, origin, host_origin, region, row, slice,
                         host_row, host_slice, host),
                 moving(buffer, volume(region), blocking));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row, size_t slice,
                                size_t host_row, size_t host_slice, const void* host, cl_uint waits,
                                const cl_event* wait_list, cl_event* event) {
  return enqueue(Kind::kWrite, event,
                 PASS_ON(clEnqueueWriteBufferRect, buffer, blocking, origin, host_origin, region, row, slice,
                         host_row, host_slice, host),
                 moving(buffer, volume(region), blocking));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  return enqueue(Kind::kCopy, event, PASS_ON(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size),
                 moving(to, size, CL_FALSE, from));
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                               const size_t* to_origin, const size_t* region, size_t from_row,
                               size_t from_slice, size_t to_row, size_t to_slice, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
  return enqueue(Kind::kCopy, event,
                 PASS_ON(clEnqueueCopyBufferRect, from, to, from_origin, to_origin, region, from_row,
                         from_slice, to_row, to_slice),
                 moving(to, volume(region), CL_FALSE, from));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem from, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* region, cl_uint waits,
                                  const cl_event* wait_list, cl_event* event) {
  return enqueue(Kind::kCopy, event, PASS_ON(clEnqueueCopyBufferToImage, from, image, offset, origin, region),
                 [&](Record& record) {
                   size_t element = 0;
                   clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, nullptr);
                   moving(image, volume(region) * element, CL_FALSE, from)(record);
                 });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                           cl_event* event) {
  return enqueue(Kind::kFill, event,
                 PASS_ON(clEnqueueFillBuffer, buffer, pattern, pattern_size, offset, size),
                 moving(buffer, size, CL_FALSE));
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                         cl_event* event, cl_int* status_out) {
  void* host = nullptr;
  const auto call = [&](cl_event* slot) {
    cl_int status = CL_SUCCESS;
    host = TAPIBENCH_REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, waits, wait_list,
                                              slot, &status);
    return status;
  };
  const cl_int status = enqueue(Kind::kMap, event, call, [&](Record& record) {
    moving(buffer, size, blocking)(record);
    Recorder::get().ledger().map(record, flags != CL_MAP_READ);
  });
  if (status_out != nullptr) *status_out = status;
  return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* host, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
  return enqueue(Kind::kUnmap, event, PASS_ON(clEnqueueUnmapMemObject, buffer, host), [&](Record& record) {
    record.buffers[0] = handle_of(buffer);
    Recorder::get().ledger().unmap(record);
  });
}
