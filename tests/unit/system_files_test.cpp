#include "harness/device/system_files.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace tapibench::device {
namespace {

SystemFiles system_with(const std::map<std::string, std::string>& files) {
  const std::string root = testing::TempDir() + "tapibench-system";
  std::filesystem::remove_all(root);
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path, std::ios::binary) << text;
  }
  return {root};
}

TEST(SystemFiles, LimitsComeFromTheOwnGroupAndThoseAbove) {
  const SystemFiles two =
      system_with({{"/proc/self/cgroup", "0::/ci.slice/job.service\n"},
                   {"/sys/fs/cgroup/ci.slice/memory.max", "1000\n"},
                   {"/sys/fs/cgroup/other.slice/memory.max", "10\n"},
                   {"/sys/fs/cgroup/ci.slice/job.service/memory.max", "max\n"},
                   {"/sys/fs/cgroup/ci.slice/job.service/cpu.stat", "usage_usec 9\nthrottled_usec 5000\n"}});
  EXPECT_EQ(two.memory_limit(), 1000);
  EXPECT_EQ(two.quota_stall_ms(), 5);
  const SystemFiles one = system_with({{"/proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n"},
                                       {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "9000"},
                                       {"/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "2000"},
                                       {"/sys/fs/cgroup/cpu/job/cpu.stat", "throttled_time 7000000"}});
  EXPECT_EQ(one.memory_limit(), 2000);
  EXPECT_EQ(one.quota_stall_ms(), 7);
  EXPECT_FALSE(system_with({}).memory_limit());
}

TEST(SystemFiles, DevfreqGivesEachClocksGovernorAndLimits) {
  const auto clocks = system_with({{"/sys/class/devfreq/fb000000.gpu/governor", "simple_ondemand\n"},
                                   {"/sys/class/devfreq/fb000000.gpu/min_freq", "300000000\n"},
                                   {"/sys/class/devfreq/dmc/governor", "performance\n"}})
                          .devfreq();
  ASSERT_EQ(clocks.size(), 2U);
  EXPECT_EQ(clocks[1].name + " " + clocks[1].governor, "fb000000.gpu simple_ondemand");
  EXPECT_EQ(clocks[1].min_hz, 3e8);
  EXPECT_FALSE(clocks[1].max_hz);
}

TEST(SystemFiles, AGenericArmNameGetsItsBoard) {
  const std::string cpuinfo =
      "model name\t: ARMv7 Processor rev 10 (v7l)\nHardware\t: Generic DT based system\n";
  EXPECT_EQ(
      system_with({{"/proc/cpuinfo", cpuinfo}, {"/proc/device-tree/model", std::string("Wandboard\0", 10)}})
          .cpu_name(),
      "Wandboard, ARMv7 Processor rev 10 (v7l)");
  EXPECT_EQ(
      system_with({{"/proc/cpuinfo", "model name : Xeon\n"}, {"/proc/device-tree/model", "x"}}).cpu_name(),
      "Xeon");
}

}  // namespace
}  // namespace tapibench::device
