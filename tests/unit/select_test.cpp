#include "harness/device/select.hpp"

#include <gtest/gtest.h>

#include "core/base/error.hpp"

namespace tapibench::device {

TEST(Select, PrefersAGpuAndFindsDevicesByIndexTypeOrName) {
  const Survey survey{{{0, "pthread", Type::kCpu}, {1, "Mali-G72", Type::kGpu}}, {}};
  for (const char* word : {"auto", "GPU", "1", "mali"}) EXPECT_EQ(select(survey, word)->index, 1) << word;
  for (const char* word : {"opencl-cpu", "0", "thread"}) EXPECT_EQ(select(survey, word)->index, 0) << word;
  EXPECT_FALSE(select(survey, "cpu"));
  EXPECT_THROW(select(survey, "2"), DeviceMissing);
}

TEST(Select, GpuNeverSettlesForACpuOrAnUnusableDevice) {
  Survey survey{{{0, "pthread", Type::kCpu}, {1, "Vivante", Type::kGpu}}, {}};
  survey.devices[1].problem = "no compiler";
  EXPECT_THROW(select(survey, "gpu"), DeviceMissing);
  EXPECT_EQ(select(survey, "auto")->index, 0);
  EXPECT_FALSE(select({}, "auto"));
}

}  // namespace tapibench::device
