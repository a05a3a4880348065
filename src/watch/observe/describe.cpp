#include "watch/observe/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tapibench::observe {
namespace {

using tap::Kind;

const char* kind_name(Kind kind) {
  constexpr std::array kNames = {"kernel",   "copy",    "fill", "read",  "write", "map",     "unmap",
                                 "allocate", "release", "wait", "build", "queue", "start-up"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace

std::string error_name(int status) {
  // The standard numbers its run-time errors from -1, and its errors of usage from -30.
  static const Names run_time = split(
      "DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE "
      "OUT_OF_RESOURCES "
      "OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH "
      "IMAGE_FORMAT_NOT_SUPPORTED "
      "BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET "
      "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST "
      "COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE DEVICE_PARTITION_FAILED "
      "KERNEL_ARG_INFO_NOT_AVAILABLE",
      ' ');
  static const Names invalid = split(
      "VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT "
      "IMAGE_FORMAT_DESCRIPTOR "
      "IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME KERNEL_DEFINITION "
      "KERNEL ARG_INDEX "
      "ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE WORK_ITEM_SIZE GLOBAL_OFFSET "
      "EVENT_WAIT_LIST EVENT "
      "OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL GLOBAL_WORK_SIZE PROPERTY IMAGE_DESCRIPTOR COMPILER_OPTIONS "
      "LINKER_OPTIONS",
      ' ');
  if (const auto index = static_cast<size_t>(-1 - status); index < run_time.size())
    return "CL_" + run_time[index];
  if (const auto index = static_cast<size_t>(-30 - status); index < invalid.size())
    return "CL_INVALID_" + invalid[index];
  return fmt::format("OpenCL error {}", status);
}

std::vector<uint64_t> work_size(const std::array<uint64_t, 3>& sizes) {
  return {sizes.begin(), std::find(sizes.begin(), sizes.end(), 0)};
}

result::Failure failure_of(const tap::Record& record, std::string_view log) {
  using Call = result::Failure::Call;
  result::Failure failure;
  failure.call = record.kind == Kind::kBuild      ? Call::kBuild
                 : record.kind == Kind::kKernel   ? Call::kLaunch
                 : record.kind == Kind::kAllocate ? Call::kAllocation
                 : record.kind == Kind::kWait     ? Call::kWait
                                                  : Call::kTransfer;
  failure.error = error_name(record.status);
  if (failure.call == Call::kBuild || failure.call == Call::kLaunch) failure.kernel = record.name.data();
  if (failure.call == Call::kBuild) failure.log = trim(log);
  if (record.bytes > 0) failure.bytes = record.bytes;
  if (record.work_group_limit > 0) failure.work_group_limit = record.work_group_limit;
  failure.local_size = work_size(record.local);
  return failure;
}

std::optional<double> waited_ms(const tap::Record& call, const tap::Record* run) {
  if (!call.blocking) return 0;
  if (call.kind == Kind::kWait) return call.ms();
  if (run == nullptr) return std::nullopt;
  return std::clamp(static_cast<double>(run->start_ns - call.start_ns) / 1e6, 0.0, call.ms());
}

result::Span span_of(const tap::Record& record) {
  result::Span span;
  const std::string name = record.name.data();
  span.category = kind_name(record.kind);
  span.name = record.kind != Kind::kKernel ? trim(span.category + " " + name)
              : record.on_device           ? name
                                           : "launch " + name;
  span.track = !record.on_device   ? fmt::format("driver calls, thread {}", record.thread)
               : record.computes() ? "device: kernels"
                                   : "device: transfers";
  span.is_exclusive = record.on_device;
  span.start_us = static_cast<double>(record.start_ns) / 1e3;
  span.duration_us = record.ms() * 1e3;
  if (record.bytes > 0) span.details["bytes"] = static_cast<double>(record.bytes);
  if (record.global[0] > 0) span.details["global_size"] = result::size_text(work_size(record.global));
  if (record.local[0] > 0) span.details["local_size"] = result::size_text(work_size(record.local));
  if (record.status != 0) span.details["error"] = error_name(record.status);
  if (record.kind == Kind::kBuild && !record.saves_binary)
    span.details["from"] = record.from_binary ? "cache" : "source";
  return span;
}

}  // namespace tapibench::observe
