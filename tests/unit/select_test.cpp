#include "harness/device/select.hpp"

#include <gtest/gtest.h>

#include <map>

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

TEST(Select, FollowsOpenCvsSetting) {
  Survey survey{{{0, "pthread", Type::kCpu}, {1, "GeForce", Type::kGpu}, {2, "Iris", Type::kGpu}}, {}};
  survey.devices[2].unified_memory = true;
  for (const auto& [setting, index] : std::map<std::string, int>{
           {"", 1}, {":IGPU:", 2}, {":dGPU:", 1}, {":CPU|GPU:", 0}, {":GPU:1", 2}, {"::0", 0}, {"::Iris", 2}})
    EXPECT_EQ(select_as_opencv(survey, setting)->index, index) << setting;
  EXPECT_FALSE(select_as_opencv(survey, "disabled"));
  EXPECT_THROW(select_as_opencv(survey, ":ACCELERATOR:"), DeviceMissing);
}

}  // namespace tapibench::device
