#include "watch/observe/stage_watch.hpp"

#include <gtest/gtest.h>

#include "watch/observe/describe.hpp"

namespace tapibench::observe {
namespace {

using result::RanOn;
using tap::Kind;
using tap::Record;

enum Buffer : uint64_t { kIn = 1, kOut, kTemporary };
constexpr uint64_t kImage = 1000000;

Record call(Kind kind, uint64_t first, uint64_t second, uint64_t bytes) {
  Record record;
  record.kind = kind;
  record.buffers = {first, second};
  record.bytes = bytes;
  return record;
}
Record kernel(Buffer from, Buffer to) { return call(Kind::kKernel, from, to, 0); }
Record read(Buffer buffer, uint64_t bytes = kImage) { return call(Kind::kRead, buffer, 0, bytes); }
Record write(Buffer buffer, uint64_t bytes = kImage) { return call(Kind::kWrite, buffer, 0, bytes); }
StageTrace image(std::vector<Record> records) { return {std::move(records), {kIn}, {kOut}, kImage}; }
StageTrace scalars(std::vector<Record> records) { return {std::move(records), {kIn}, {}, kImage}; }

TEST(Place, ATransferIsNoFallback) {
  EXPECT_EQ(place_of(image({read(kIn), write(kIn), kernel(kIn, kOut)})), RanOn::kDevice);
  EXPECT_EQ(place_of(image({write(kTemporary, 100), kernel(kTemporary, kOut)})), RanOn::kDevice);
  EXPECT_EQ(place_of(scalars({kernel(kIn, kTemporary), read(kTemporary, 64)})), RanOn::kDevice);
}

TEST(Times, ATransferAfterAKernelOfUnknownLengthIsUnknownToo) {
  EXPECT_FALSE(summarise({scalars({kernel(kIn, kTemporary), read(kTemporary, 64)})}).transfer_ms);
  EXPECT_TRUE(summarise({image({read(kIn), kernel(kIn, kOut)})}).transfer_ms);
}

TEST(Place, ALaunchIsNoProofOfTheDevice) {
  EXPECT_EQ(place_of(image({kernel(kIn, kTemporary), read(kIn), write(kOut)})), RanOn::kCpu);
  EXPECT_EQ(place_of(scalars({kernel(kIn, kTemporary), read(kIn)})), RanOn::kCpu);
}

TEST(Place, ARealPartOnTheHostIsMixed) {
  EXPECT_EQ(place_of(image({kernel(kIn, kTemporary), read(kTemporary), write(kOut)})), RanOn::kMixed);
  EXPECT_EQ(place_of(image({read(kIn), write(kTemporary), kernel(kTemporary, kOut)})), RanOn::kMixed);
  EXPECT_EQ(summarise({image({kernel(kIn, kOut)}), image({read(kIn), write(kOut)})}).ran_on, RanOn::kMixed);
}

Record timed(Record record, uint64_t id, int64_t start_ms, int64_t end_ms, bool on_device) {
  record.id = id;
  record.start_ns = start_ms * 1000000;
  record.end_ns = end_ms * 1000000;
  record.on_device = on_device;
  return record;
}

/// A read of 2 ms, which first waits for a kernel of 7.
StageTrace reduction() {
  StageTrace trace =
      scalars({timed(kernel(kIn, kTemporary), 1, 0, 1, false), timed(read(kTemporary, 64), 2, 1, 10, false),
               timed(kernel(kIn, kTemporary), 1, 1, 8, true)});
  trace.wall_ms = 11;
  return trace;
}

TEST(TimesWithoutTransfers, HoldTheKernelThatATransferWaitsFor) {
  EXPECT_EQ(times_without_transfers({reduction(), reduction()}), std::vector<double>({9, 9}));
}

TEST(TimesWithoutTransfers, AreNotGivenWithoutTransfersOrWithoutProfiling) {
  StageTrace no_transfer = reduction();
  no_transfer.records.erase(no_transfer.records.begin() + 1);
  StageTrace no_profiling = reduction();
  no_profiling.records.pop_back();
  EXPECT_TRUE(times_without_transfers({no_transfer, no_profiling}).empty());
}

TEST(Summary, ATransferIsNotBilledForTheKernelThatItWaitsFor) {
  const result::Observation seen = summarise({reduction()});
  EXPECT_EQ(seen.device_ms, 7);
  EXPECT_EQ(seen.transfer_ms, 2);
  EXPECT_EQ(seen.bytes_to_host, 64);
  EXPECT_EQ(seen.image_bytes_to_host, 0);
}

TEST(Summary, WithoutProfilingTheDeviceTimeIsUnknown) {
  EXPECT_FALSE(summarise({image({kernel(kIn, kOut)})}).device_ms);
}

TEST(Errors, HaveTheStandardsNames) {
  EXPECT_EQ(error_name(-5), "CL_OUT_OF_RESOURCES");
  EXPECT_EQ(error_name(-11), "CL_BUILD_PROGRAM_FAILURE");
  EXPECT_EQ(error_name(-54), "CL_INVALID_WORK_GROUP_SIZE");
  EXPECT_EQ(error_name(-61), "CL_INVALID_BUFFER_SIZE");
  EXPECT_EQ(error_name(-9999), "OpenCL error -9999");
}

}  // namespace
}  // namespace tapibench::observe
